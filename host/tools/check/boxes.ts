// The bytes of accesses, as one list of numbers. A box is its rank, its offset, the length of each of its rows in bytes,
// and a count and a stride for each axis. So a strided access is a few numbers, however many elements it has.

import { Cursor } from "../../../transport/copy/cursor.js";
import type { Layout } from "../../../transport/copy/layout.js";
import { SIZE } from "../../../transport/memory/types.js";
import { Views } from "../../../transport/memory/views.js";

/** For a cursor that only counts. */
const NOWHERE = new Views(new ArrayBuffer(0));

/** The numbers in a box of rank 2, and how many such boxes a new one may join. */
const [RUNS, LOOK_BACK] = [7, 8];

/** `count` pieces of `bytes` each, and `rows` such runs. */
export interface BoxRuns {
  offset: number;
  bytes: number;
  count: number;
  stride: number;
  rows: number;
  rowStride: number;
}

/** The first byte of the runs. */
export function lowOf({ offset, count, stride, rows, rowStride }: BoxRuns): number {
  return offset + Math.min(0, (count - 1) * stride) + Math.min(0, (rows - 1) * rowStride);
}

/** The byte after their last. */
export function highOf({ offset, bytes, count, stride, rows, rowStride }: BoxRuns): number {
  return offset + bytes + Math.max(0, (count - 1) * stride) + Math.max(0, (rows - 1) * rowStride);
}

/**
 * Adds runs, `shift` bytes further on, to boxes that are all of rank 2, and joins them with the latest ones where it can.
 * So the loads of one line of a stencil, or of a loop that has been unrolled, come to a few long rows.
 */
export function joinRuns(boxes: number[], runs: BoxRuns, shift: number): void {
  let { bytes } = runs;
  let offset = lowOf(runs) + shift;
  // A loop may go across an array's rows before it goes along them.
  const across = runs.rows > 1 && Math.abs(runs.rowStride) < Math.abs(runs.stride);
  let count = across ? runs.rows : runs.count;
  let stride = Math.abs(across ? runs.rowStride : runs.stride);
  let rows = across ? runs.count : runs.rows;
  let rowStride = Math.abs(across ? runs.stride : runs.rowStride);
  // Pieces that touch are one piece, and the rows are then the pieces.
  while (count === 1 ? rows > 1 : stride <= bytes) {
    bytes += (count - 1) * stride;
    count = rows;
    stride = rowStride;
    rows = 1;
  }
  if (count === 1) stride = 0;
  if (rows === 1) rowStride = 0;
  let end = boxes.length;
  for (let at = end - RUNS; at >= 0 && at >= end - LOOK_BACK * RUNS; at -= RUNS) {
    const low = boxes[at + 1];
    const high = low + boxes[at + 2];
    if (offset > high || offset + bytes < low || boxes[at + 3] !== rows || boxes[at + 4] !== rowStride) continue;
    if (boxes[at + 5] !== count || boxes[at + 6] !== stride) continue;
    bytes = Math.max(offset + bytes, high) - Math.min(offset, low);
    offset = Math.min(offset, low);
    // The last box takes its place, and the search begins again with the longer run.
    for (let k = RUNS - 1; k >= 0; k--) boxes[at + k] = boxes[end - RUNS + k];
    for (let k = 0; k < RUNS; k++) boxes.pop();
    at = end -= RUNS;
  }
  boxes.push(2, offset, bytes, rows, rowStride, count, stride);
}

/** Adds `count` elements of a layout from `first` on, `shift` bytes further on. */
export function addElements(boxes: number[], layout: Layout, first: number, count: number, shift = 0): void {
  const size = SIZE[layout.type];
  if (count === 0) return;
  if (layout.index === null && count === layout.length) {
    const { counts, strides } = layout;
    const rank = strides[counts.length - 1] === size ? counts.length - 1 : counts.length;
    boxes.push(rank, layout.offset + shift, size * (counts[rank] ?? 1));
    for (let axis = 0; axis < rank; axis++) boxes.push(counts[axis], strides[axis]);
    return;
  }
  const cursor = new Cursor(NOWHERE, shift, layout, first);
  for (const stop = first + count; cursor.position < stop;) {
    cursor.seek();
    const isRun = layout.index === null || layout.ends !== null;
    const length = isRun ? Math.min(cursor.count, stop - cursor.position) : 1;
    if (length === 1) boxes.push(0, cursor.addressOf(0), size);
    else boxes.push(1, cursor.addressOf(0), size, length, cursor.stride);
    cursor.position += length;
  }
}

/** `count` pieces of `bytes` each, in rising order. `stride` is positive. */
export interface ByteRun {
  readonly offset: number;
  readonly bytes: number;
  readonly count: number;
  readonly stride: number;
}

export function runOf(offset: number, bytes: number, count = 1, stride = 0): ByteRun {
  const step = Math.abs(stride);
  offset += Math.min(0, (count - 1) * stride);
  if (count > 1 && step > bytes) return { offset, bytes, count, stride: step };
  bytes += (count - 1) * step;
  return { offset, bytes, count: 1, stride: bytes };
}

/** The first byte of a run that is not below `low`, or Infinity. */
export function firstFrom({ offset, bytes, count, stride }: ByteRun, low: number): number {
  const piece = Math.max(0, Math.floor((low - offset - bytes) / stride) + 1);
  return piece < count ? Math.max(offset + piece * stride, low) : Infinity;
}

/** The byte after the piece that has the byte `at`. */
export function pieceEnd({ offset, bytes, stride }: ByteRun, at: number): number {
  return at - ((at - offset) % stride) + bytes;
}

/** The first byte that two runs share, or Infinity. */
export function firstShared(a: ByteRun, b: ByteRun): number {
  for (let at = a.offset; at < Infinity;) {
    const next = firstFrom(b, at);
    if (next === at || next === Infinity) return next;
    at = firstFrom(a, next);
  }
  return Infinity;
}

export function forEachRun(boxes: readonly number[], visit: (run: ByteRun) => void): void {
  for (let at = 0; at < boxes.length; at += 3 + 2 * boxes[at]) {
    if (boxes[at + 2] > 0) walk(boxes, boxes[at + 1], boxes[at + 2], at + 3, at + 3 + 2 * boxes[at], visit);
  }
}

/** The counts and strides that are left lie in `boxes` from `axis` to `end`. */
function walk(
  boxes: readonly number[],
  offset: number,
  bytes: number,
  axis: number,
  end: number,
  visit: (run: ByteRun) => void,
): void {
  if (axis === end) return visit(runOf(offset, bytes));
  const stride = boxes[axis + 1];
  if (axis + 2 === end) return visit(runOf(offset, bytes, boxes[axis], stride));
  for (let left = stride === 0 ? 1 : boxes[axis]; left > 0; left--, offset += stride)
    walk(boxes, offset, bytes, axis + 2, end, visit);
}
