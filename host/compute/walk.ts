// What a nest of loops goes through: for each operand, a start, and a stride for each axis of the loops.

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { mayShareBytes } from "../../transport/copy/origins.js";
import { isDistinct, mayMeet } from "../../transport/copy/overlap.js";
import { sameNumbers } from "../../transport/copy/conform.js";
import { SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";

/** In the place of an element type: the walk's values are its own places, as the indices of a loop are. */
export const INDEX = 15 as TypeCode;

/** Elements that this thread can address. A stride of 0 broadcasts. */
export class Walk {
  constructor(
    readonly type: TypeCode,
    /** In bytes, from the start of `array`, or else of this image's memory. */
    readonly start: number,
    readonly strides: readonly number[],
    readonly array: TypedArray | null = null,
    /** What holds the elements, where the program could free it. */
    readonly target: Target | null = null,
  ) {}

  along(strides: readonly number[]): Walk {
    return new Walk(this.type, this.start, strides, this.array, this.target);
  }

  /** The place of the element at these indices. */
  placeOf(index: readonly number[]): number {
    let place = this.start;
    for (let axis = 0; axis < index.length; axis++) place += index[axis] * this.strides[axis];
    return place;
  }

  from(index: readonly number[]): Walk {
    return new Walk(this.type, this.placeOf(index), this.strides, this.array, this.target);
  }

  /** The counts without the repetitions of a broadcast. */
  distinct(counts: readonly number[]): number[] {
    return counts.map((count, axis) => (this.strides[axis] === 0 ? 1 : count));
  }

  layout(counts: readonly number[]): Layout {
    return Layout.strided(this.type, this.start, counts, this.strides);
  }

  buffer(counts: readonly number[]): LocalBuffer {
    const layout = this.layout(counts);
    return this.array === null ? LocalBuffer.inMemory(self.memory, 0, layout) : LocalBuffer.inArray(this.array, layout);
  }
}

/** An operand of the loops: a walk, or one number for every element. */
export type Input = Walk | number;

export function inputFrom(input: Input, index: readonly number[]): Input {
  return typeof input === "number" ? input : input.from(index);
}

/** Row-major strides, and 0 along an axis that has one element. */
export function broadcastStrides(counts: readonly number[], size: number): number[] {
  const strides = counts.slice();
  for (let axis = counts.length - 1; axis >= 0; axis--) {
    strides[axis] = counts[axis] === 1 ? 0 : size;
    size *= counts[axis];
  }
  return strides;
}

/** Gives the fewest axes, at least one, that visit the same elements in the same order, and renews `inputs` for them. */
export function mergeAxes(counts: readonly number[], inputs: Input[]): readonly number[] {
  if (counts.length === 1 && counts[0] > 1) return counts;
  const merged: number[] = [];
  const innermost: number[] = [];
  for (let axis = 0; axis < counts.length; axis++) {
    const count = counts[axis];
    if (count === 1) continue;
    const last = merged.length - 1;
    const joins = last >= 0 && continues(inputs, innermost[last], axis, count);
    merged[joins ? last : last + 1] = joins ? merged[last] * count : count;
    innermost[joins ? last : last + 1] = axis;
  }
  if (merged.length === counts.length && merged.length > 0) return counts;
  for (let k = 0; k < inputs.length; k++) {
    const input = inputs[k];
    if (typeof input !== "number") inputs[k] = input.along(merged.length > 0 ? pick(input.strides, innermost) : [0]);
  }
  return merged.length > 0 ? merged : [1];
}

function continues(inputs: readonly Input[], outer: number, inner: number, count: number): boolean {
  for (let k = 0; k < inputs.length; k++) {
    const input = inputs[k];
    if (typeof input !== "number" && input.strides[outer] !== input.strides[inner] * count) return false;
  }
  return true;
}

export function pick(values: readonly number[], axes: readonly number[]): number[] {
  const picked = axes.slice();
  for (let k = 0; k < axes.length; k++) picked[k] = values[axes[k]];
  return picked;
}

/** Cuts a box into boxes of at most `most` elements, each of which is the next stretch of its row-major order. */
export function forEachPiece(
  counts: readonly number[],
  most: number,
  visit: (firsts: readonly number[], counts: readonly number[]) => void,
): void {
  const firsts = counts.map(() => 0);
  const piece = counts.slice();
  const cut = (axis: number, inner: number): void => {
    if (inner <= most) return visit(firsts, piece);
    const row = inner / counts[axis];
    const step = Math.max(1, Math.floor(most / row));
    for (firsts[axis] = 0; firsts[axis] < counts[axis]; firsts[axis] += step) {
      piece[axis] = Math.min(step, counts[axis] - firsts[axis]);
      cut(axis + 1, row);
    }
  };
  if (product(counts) > 0) cut(0, product(counts));
}

/** Whether two walks, each over its own counts, may have a byte in common. */
export function mayOverlap(a: Walk, aCounts: readonly number[], b: Walk, bCounts: readonly number[]): boolean {
  if (a.type === INDEX) return false;
  if (a.array !== b.array && !mayShareBytes(a.array ?? self.memory, b.array ?? self.memory)) return false;
  const aBase = a.array?.byteOffset ?? 0;
  const bBase = b.array?.byteOffset ?? 0;
  if (aBase + end(a, aCounts, 1) <= bBase + end(b, bCounts, -1)) return false;
  if (bBase + end(b, bCounts, 1) <= aBase + end(a, aCounts, -1)) return false;
  return mayMeet(a.layout(aCounts), aBase, b.layout(bCounts), bBase);
}

/** Whether a store could change an element of `input` before it is read. The target's own element is read first. */
export function isHazard(input: Input, target: Walk, counts: readonly number[]): boolean {
  if (typeof input === "number") return false;
  const same = input.start === target.start && input.type === target.type && input.array === target.array;
  if (same && sameNumbers(input.strides, target.strides)) return !isDistinct(target.layout(counts));
  return mayOverlap(input, counts, target, counts);
}

/** Where a walk's bytes end in the direction of `sign`. */
function end({ type, start, strides }: Walk, counts: readonly number[], sign: number): number {
  let place = sign > 0 ? start + SIZE[type] : start;
  for (let axis = 0; axis < counts.length; axis++) {
    if (strides[axis] * sign > 0) place += strides[axis] * (counts[axis] - 1);
  }
  return place;
}
