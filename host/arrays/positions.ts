// Vector subscripts: from positions in a section to an indexed layout, with every one checked.

import { copyBytes } from "../../transport/copy/bytes.js";
import { Layout } from "../../transport/copy/layout.js";
import { TypeCode } from "../../transport/memory/types.js";
import { OWN_INDEX, OWN_INDEX_LENGTH } from "../../transport/copy/scratch.js";
import { listOf } from "../base/arguments.js";
import { Basic } from "../datatypes/basic.js";
import { joined, toLayout } from "../datatypes/type-map.js";
import type { Items } from "./items.js";
import { bytesOf } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail, reentrant } from "../base/call.js";
import { self } from "../rma/image.js";

const WORTH_A_KERNEL = 64;

/** The latest index in the scratch area. It is kept, since loops use one length again and again. */
let lastIndex: Uint32Array | undefined;
/** Kept likewise: the latest index that was too long for the scratch area. */
let longIndex: Uint32Array | undefined;
const LONGEST_KEPT = 2 ** 20;

/**
 * The elements of the items at `given`, which count in row-major order. With `inert`, the layout may lie in the
 * thread's scratch area, where the next call replaces it.
 */
export function selectPositions(items: Items, given: unknown, inert: boolean): { count: number; layout: Layout } {
  const positions = readPositions(given);
  const count = positions.length;
  const index = inert ? indexOfLength(count) : new Uint32Array(count);
  const { item } = items;
  if (item instanceof Basic) return { count, layout: locate(items.layout, positions, index) };
  const starts = locate(Layout.strided(TypeCode.U8, items.start, items.extents, items.strides), positions, index);
  const map = joined(index, () => item.definition);
  return { count, layout: toLayout(map, item.unit).shifted(starts.offset) };
}

/** Reading the result runs none of the program's code. */
export function readPositions(given: unknown): ArrayLike<unknown> {
  const typed = ArrayBuffer.isView(given);
  const list = given as ArrayLike<unknown>;
  const count = typed ? list.length : typeof given === "object" && reentrant(() => list?.length);
  if (typeof count !== "number" || count >>> 0 !== count) {
    fail("INVALID_ARGUMENT", `the positions must be an array of numbers, not ${show(given)}`);
  }
  // An array that has lost its memory would pass for no positions.
  if (typed && count === 0) bytesOf(given);
  return typed ? list : listOf(list, count);
}

/** Fills `index` for those elements of a strided layout. */
function locate(layout: Layout, positions: ArrayLike<unknown>, index: Uint32Array): Layout {
  const { length, counts, strides, low, high } = layout;
  const origin = layout.offset - low;
  const outer = strides[0];
  const flat = counts.length === 1;
  const done = flat && scaleInKernel(positions, index, length, origin, outer);
  for (let k = 0; !done && k < index.length; k++) {
    const position = checkPosition(positions[k], k, length);
    index[k] = origin + (flat ? position * outer : offsetOf(position, counts, strides));
  }
  return Layout.indexed(layout.type, low, index, low, high);
}

function indexOfLength(count: number): Uint32Array {
  if (count > LONGEST_KEPT) return new Uint32Array(count);
  if (count > OWN_INDEX_LENGTH) return longIndex?.length === count ? longIndex : (longIndex = new Uint32Array(count));
  const { buffer, scratch } = self.memory;
  return lastIndex?.length === count ? lastIndex : (lastIndex = new Uint32Array(buffer, scratch + OWN_INDEX, count));
}

/** Returns false if the kernel does not apply, or if a position is out of bounds. */
function scaleInKernel(
  positions: unknown,
  index: Uint32Array,
  length: number,
  origin: number,
  stride: number,
): boolean {
  // The kernel reads a negative position as one above 2^31.
  const applies = positions instanceof Uint32Array || (positions instanceof Int32Array && length <= 2 ** 31);
  if (!applies || index.length < WORTH_A_KERNEL) return false;
  const { bytes, kernels, scratch } = self.memory;
  const given = bytesOf(positions);
  // An index that lies elsewhere passes through the scratch area, a part at a time.
  const elsewhere = index === lastIndex ? null : bytesOf(index);
  for (let first = 0; first < index.length; first += OWN_INDEX_LENGTH) {
    const count = Math.min(OWN_INDEX_LENGTH, index.length - first);
    copyBytes(bytes, scratch + OWN_INDEX, given, 4 * first, 4 * count);
    if (kernels.scalePositions(scratch + OWN_INDEX, count, length, origin, stride) === 0) return false;
    if (elsewhere !== null) copyBytes(elsewhere, 4 * first, bytes, scratch + OWN_INDEX, 4 * count);
  }
  return true;
}

function offsetOf(position: number, counts: readonly number[], strides: readonly number[]): number {
  let offset = 0;
  for (let axis = counts.length - 1; axis > 0; axis--) {
    const above = Math.floor(position / counts[axis]);
    offset += (position - above * counts[axis]) * strides[axis];
    position = above;
  }
  return offset + position * strides[0];
}

export function checkPosition(position: unknown, k: number, length: number): number {
  const fits = typeof position === "number" && position >= 0 && position < length && Math.floor(position) === position;
  return fits ? position : failPosition(position, k, length);
}

function failPosition(position: unknown, k: number, length: number): never {
  if (!Number.isInteger(position))
    fail("INVALID_ARGUMENT", `positions[${k}] must be an integer, not ${show(position)}`);
  return fail("OUT_OF_BOUNDS", `positions[${k}] is ${position as number}, and the section has ${length} elements`);
}
