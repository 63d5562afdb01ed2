// The arithmetic of subscripts: from indices and ranges to byte offsets, with every one checked.

import { show } from "../base/phrases.js";
import { fail, reentrant } from "../base/call.js";

/** An index drops its axis, null keeps it whole, and a range stops before `stop`: [3, -1, -1] is 3, 2, 1, 0. */
export type Subscript = number | null | readonly [start: number, stop: number, step?: number];

const NO_RANGE = readRange([]);

export function checkIndexCount(count: number, extents: readonly number[]): void {
  if (count === extents.length) return;
  fail("SHAPE_MISMATCH", `shape ${show(extents)} needs ${extents.length} indices, not ${Math.max(0, count)}`);
}

export function checkSubscriptCount(count: number, extents: readonly number[]): void {
  if (count <= extents.length) return;
  fail("SHAPE_MISMATCH", `shape ${show(extents)} takes at most ${extents.length} subscripts, not ${count}`);
}

export function checkIndex(index: unknown, axis: number, extents: readonly number[]): number {
  if (typeof index === "number" && index >>> 0 === index && index < extents[axis]) return index;
  return checkOtherIndex(index, axis, extents);
}

/** Only an axis of a distributed array can be longer than 2^32. */
function checkOtherIndex(index: unknown, axis: number, extents: readonly number[]): number {
  if (!Number.isInteger(index)) fail("INVALID_ARGUMENT", `an index must be an integer, not ${show(index)}`);
  if ((index as number) >= 0 && (index as number) < extents[axis]) return index as number;
  return fail(
    "OUT_OF_BOUNDS",
    `${axisName(axis, extents, false)} ${index as number} does not fit shape ${show(extents)}`,
  );
}

/** A range, as its first index and the number of them. */
export function checkRange(given: unknown, axis: number, extents: readonly number[]) {
  const { length, start, stop, step } = Array.isArray(given) ? reentrant(() => readRange(given)) : NO_RANGE;
  if (length < 2 || length > 3) {
    fail("INVALID_ARGUMENT", `a subscript is an index, null or [start, stop, step], not ${show(given)}`);
  }
  if (!Number.isInteger(start) || !Number.isInteger(stop) || !Number.isInteger(step) || step === 0) {
    fail("INVALID_ARGUMENT", `a range takes integers, and a step other than 0, not ${show(given)}`);
  }
  const extent = extents[axis];
  const empty = start === stop && start >= 0 && start <= extent;
  const fits =
    step > 0
      ? start >= 0 && start <= extent && stop >= 0 && stop <= extent
      : start >= -1 && start < extent && stop >= -1 && stop < extent;
  if (!empty && (!fits || (start < 0 && extent > 0))) {
    const by = step === 1 ? "" : ` by ${step}`;
    fail("OUT_OF_BOUNDS", `${axisName(axis, extents, true)} ${start}..${stop}${by} do not fit shape ${show(extents)}`);
  }
  return { first: start, step, count: Math.max(0, step === 1 ? stop - start : Math.ceil((stop - start) / step)) };
}

function readRange(range: number[]) {
  const { length } = range;
  const step = length > 2 ? range[2] : 1;
  return { length, start: range[0], stop: range[1], step: step === undefined ? 1 : step };
}

export function checkAxes(axes: readonly unknown[], rank: number): readonly number[] {
  if (axes.length === 0) return Array.from({ length: rank }, (_, axis) => rank - 1 - axis);
  for (let axis = 0; axis < Math.max(rank, axes.length); axis++) {
    if (axis >= rank || !axes.includes(axis)) {
      fail("INVALID_ARGUMENT", `${show(axes)} does not name each of the ${rank} axes once`);
    }
  }
  return axes as readonly number[];
}

function axisName(axis: number, extents: readonly number[], plural: boolean): string {
  if (extents.length === 2) return `${axis === 0 ? "row" : "column"}${plural ? "s" : ""}`;
  return `${extents.length === 1 ? "" : `on axis ${axis}, `}${plural ? "indices" : "index"}`;
}
