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

/** `count` pieces of `bytes` each. */
function addRun(boxes: number[], offset: number, bytes: number, count: number, stride: number): void {
  if (count === 1 || stride === 0) boxes.push(0, offset, bytes);
  else if (Math.abs(stride) > bytes) boxes.push(1, offset, bytes, count, stride);
  else boxes.push(0, offset + Math.min(0, (count - 1) * stride), bytes + (count - 1) * Math.abs(stride));
}

/** `count` pieces of `bytes` each, and `rows` such runs. */
export interface BoxRuns {
  offset: number;
  bytes: number;
  count: number;
  stride: number;
  rows: number;
  rowStride: number;
}

/** The first byte of the runs, and the one after their last. */
export function boundsOf({ offset, bytes, count, stride, rows, rowStride }: BoxRuns): [low: number, high: number] {
  const [across, down] = [(count - 1) * stride, (rows - 1) * rowStride];
  return [offset + Math.min(0, across) + Math.min(0, down), offset + bytes + Math.max(0, across) + Math.max(0, down)];
}

/**
 * Adds runs, `shift` bytes further on, to boxes that are all of rank 2, and joins them with the latest ones where it can.
 * So the loads of one line of a stencil, or of a loop that has been unrolled, come to a few long rows.
 */
export function joinRuns(boxes: number[], runs: BoxRuns, shift: number): void {
  let { bytes, count, rows } = runs;
  let [offset, stride, rowStride] = [boundsOf(runs)[0] + shift, Math.abs(runs.stride), Math.abs(runs.rowStride)];
  if (rowStride === 0) rows = 1;
  // A loop may go across an array's rows before it goes along them.
  if (rows > 1 && rowStride < stride && stride > bytes)
    [count, stride, rows, rowStride] = [rows, rowStride, count, stride];
  if (count === 1 || stride <= bytes) [bytes, count, stride] = [bytes + (count - 1) * stride, 1, 0];
  if (count === 1 && rowStride <= bytes) [bytes, rows] = [bytes + (rows - 1) * rowStride, 1];
  if (rows === 1) rowStride = 0;
  for (let at = boxes.length - RUNS; at >= 0 && at >= boxes.length - LOOK_BACK * RUNS; at -= RUNS) {
    const low = boxes[at + 1];
    const high = low + boxes[at + 2];
    if (offset > high || offset + bytes < low || boxes[at + 3] !== rows || boxes[at + 4] !== rowStride) continue;
    if (boxes[at + 5] !== count || boxes[at + 6] !== stride) continue;
    bytes = Math.max(offset + bytes, high) - Math.min(offset, low);
    offset = Math.min(offset, low);
    // The last box takes its place, and the search begins again with the longer run.
    boxes.copyWithin(at, -RUNS);
    at = boxes.length -= RUNS;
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
    addRun(boxes, cursor.addressOf(0), size, length, cursor.stride);
    cursor.position += length;
  }
}

export function forEachRow(boxes: readonly number[], visit: (low: number, high: number) => void): void {
  const walk = (offset: number, bytes: number, axis: number, end: number): void => {
    if (axis === end) return visit(offset, offset + bytes);
    const stride = boxes[axis + 1];
    if (axis + 2 === end && stride >= 0 && stride <= bytes)
      return visit(offset, offset + (boxes[axis] - 1) * stride + bytes);
    for (let left = stride === 0 ? 1 : boxes[axis]; left > 0; left--, offset += stride) {
      if (axis + 2 === end) visit(offset, offset + bytes);
      else walk(offset, bytes, axis + 2, end);
    }
  };
  for (let at = 0; at < boxes.length; at += 3 + 2 * boxes[at])
    walk(boxes[at + 1], boxes[at + 2], at + 3, at + 3 + 2 * boxes[at]);
}
