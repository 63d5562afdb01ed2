// Copies of one type between two buffers that no kernel sees at once, or within a JavaScript array.
// The sides do not overlap.

import type { Views } from "../memory/views.js";
import { isWasm } from "../memory/wasm-memory.js";
import { Cursor } from "./cursor.js";
import { copyElement, copyElements } from "./element.js";

export function moveAcross(to: Cursor, from: Cursor, count: number): void {
  const { size, store: target } = to;
  const source = from.store;
  for (; count > 0; count -= Cursor.advance(to, from)) {
    Cursor.align(to, from, count);
    if (to.index !== null || from.index !== null) {
      for (let k = 0; k < to.count; k++) copyElement(size, target, to.addressOf(k), source, from.addressOf(k));
      continue;
    }
    for (let row = 0, at = to.address, origin = from.address; row < to.rows; row++) {
      moveRowAcross(
        size,
        target,
        at + row * to.pitch,
        to.stride,
        source,
        origin + row * from.pitch,
        from.stride,
        to.count,
      );
    }
  }
}

export function moveRowAcross(
  size: number,
  target: Views,
  to: number,
  toStride: number,
  source: Views,
  from: number,
  fromStride: number,
  count: number,
): void {
  const bridge = isWasm(target) && isWasm(source) ? target.bridgeFrom(source) : null;
  if (toStride === size && fromStride === size) {
    if (bridge !== null) bridge.moveBytes(to, from, size * count);
    else copyElements(size, target, to, source, from, size * count);
  } else if (bridge !== null && (size === 8 || size === 4)) {
    bridge.moveRow(size, to, toStride, from, fromStride, count);
  } else {
    for (let k = 0; k < count; k++) copyElement(size, target, to + k * toStride, source, from + k * fromStride);
  }
}
