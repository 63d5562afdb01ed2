// Copies of one type between two stores that no kernel sees at once, or within a JavaScript array.
// The sides do not overlap. Elements travel as integers, which keeps the bits of a NaN.

import { copyBytes } from "../bytes.js";
import { Cursor } from "./cursor.js";
import type { Store } from "./store.js";
import { advance } from "./within.js";

/** Up to this many contiguous bytes, a loop over words is quicker than `copyBytes`. */
export const SHORT_BYTES = 384;

export function moveAcross(to: Cursor, from: Cursor, count: number): void {
  while (count > 0) {
    Cursor.align(to, from, count);
    if (to.index !== null || from.index !== null) {
      moveIndexed(to, from);
    } else {
      for (let row = 0; row < to.rows; row++) {
        moveRowAcross(
          to.size, to.store, to.address + row * to.pitch, to.stride,
          from.store, from.address + row * from.pitch, from.stride, to.count,
        );
      }
    }
    count -= advance(to, from);
  }
}

export function moveRowAcross(
  size: number, target: Store, to: number, toStride: number, source: Store, from: number, fromStride: number,
  count: number,
): void {
  const bridge = target.kernels !== null && source.kernels !== null ? target.bridgeFrom(source) : null;
  if (toStride === size && fromStride === size) {
    const bytes = size * count;
    if (bridge !== null) bridge.moveBytes(to, from, bytes);
    else if (bytes > SHORT_BYTES) copyBytes(target.bytes, to, source.bytes, from, bytes);
    else moveShort(target.data, to, source.data, from, bytes);
  } else if (bridge !== null && (size === 8 || size === 4)) {
    bridge.moveRow(size, to, toStride, from, fromStride, count);
  } else {
    const toData = target.data;
    const fromData = source.data;
    for (let k = 0; k < count; k++) moveElement(size, toData, to + k * toStride, fromData, from + k * fromStride);
  }
}

function moveIndexed(to: Cursor, from: Cursor): void {
  const toData = to.store.data;
  const fromData = from.store.data;
  for (let k = 0; k < to.count; k++) {
    const target = to.address + (to.index === null ? k * to.stride : to.index[to.position + k]);
    const source = from.address + (from.index === null ? k * from.stride : from.index[from.position + k]);
    moveElement(to.size, toData, target, fromData, source);
  }
}

function moveElement(size: number, target: DataView, to: number, source: DataView, from: number): void {
  if (size >= 4) {
    target.setInt32(to, source.getInt32(from, true), true);
    if (size >= 8) target.setInt32(to + 4, source.getInt32(from + 4, true), true);
    if (size === 16) moveShort(target, to + 8, source, from + 8, 8);
  } else if (size === 2) {
    target.setInt16(to, source.getInt16(from, true), true);
  } else {
    target.setInt8(to, source.getInt8(from));
  }
}

function moveShort(target: DataView, to: number, source: DataView, from: number, bytes: number): void {
  let k = 0;
  for (; k + 4 <= bytes; k += 4) target.setInt32(to + k, source.getInt32(from + k, true), true);
  for (; k < bytes; k++) target.setInt8(to + k, source.getInt8(from + k));
}
