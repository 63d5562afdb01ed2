// Copies of one type between two stores that no kernel sees at once, or within a JavaScript array.
// The sides do not overlap. Elements travel as integers, which keeps the bits of a NaN.

import { copyBytes } from "./bytes.js";
import { Cursor } from "./cursor.js";
import { startOf, type Store } from "./store.js";
import { advance } from "./within.js";

/** Up to this many contiguous bytes, a loop over words is quicker than `copyBytes`. */
const SHORT_BYTES = 192;

export function moveAcross(to: Cursor, from: Cursor, count: number): void {
  while (count > 0) {
    Cursor.align(to, from, count);
    if (to.index !== null || from.index !== null) {
      moveIndexed(to, from);
    } else {
      for (let row = 0; row < to.rows; row++) {
        moveRowAcross(
          to.size,
          to.store,
          to.address + row * to.pitch,
          to.stride,
          from.store,
          from.address + row * from.pitch,
          from.stride,
          to.count,
        );
      }
    }
    count -= advance(to, from);
  }
}

export function moveRowAcross(
  size: number,
  target: Store,
  to: number,
  toStride: number,
  source: Store,
  from: number,
  fromStride: number,
  count: number,
): void {
  const bridge = target.kernels !== null && source.kernels !== null ? target.bridgeFrom(source) : null;
  const contiguous = toStride === size && fromStride === size;
  if (contiguous) {
    size *= count;
    count = 1;
  }
  if (bridge !== null && contiguous) {
    bridge.moveBytes(to, from, size);
  } else if (bridge !== null && (size === 8 || size === 4)) {
    bridge.moveRow(size, to, toStride, from, fromStride, count);
  } else if (size <= SHORT_BYTES && areWords(target, source, size | to | toStride | from | fromStride)) {
    moveWords(size >> 2, target.words, to / 4, toStride / 4, source.words, from / 4, fromStride / 4, count);
  } else {
    const toBytes = target.bytes;
    const fromBytes = source.bytes;
    for (let k = 0; k < count; k++) copyBytes(toBytes, to + k * toStride, fromBytes, from + k * fromStride, size);
  }
}

function moveIndexed(to: Cursor, from: Cursor): void {
  const { size, store: target } = to;
  const source = from.store;
  for (let k = 0; k < to.count; k++) {
    const at = to.address + (to.index === null ? k * to.stride : to.index[to.position + k]);
    const origin = from.address + (from.index === null ? k * from.stride : from.index[from.position + k]);
    if (areWords(target, source, size | at | origin)) {
      moveWords(size >> 2, target.words, at / 4, 0, source.words, origin / 4, 0, 1);
    } else {
      copyBytes(target.bytes, at, source.bytes, origin, size);
    }
  }
}

/** Whether both stores start on a word, and every number that was or-ed into `bits` is a multiple of 4. */
function areWords(target: Store, source: Store, bits: number): boolean {
  return ((startOf(target) | startOf(source) | bits) & 3) === 0;
}

function moveWords(
  width: number,
  target: Int32Array,
  to: number,
  toStep: number,
  source: Int32Array,
  from: number,
  fromStep: number,
  count: number,
): void {
  for (; count > 0; count--, to += toStep, from += fromStep) {
    for (let k = 0; k < width; k++) target[to + k] = source[from + k];
  }
}
