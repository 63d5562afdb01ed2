// Copies of one type between two buffers that no kernel sees at once, or within a JavaScript array.
// The sides do not overlap.

import type { Views } from "../memory/views.js";
import { isWasm, type WasmMemory } from "../memory/wasm-memory.js";
import { Cursor } from "./cursor.js";
import { copyElement, copyElements, copyVariable, FEW, widestUnit } from "./element.js";

/** Up to this many bytes, the bridge's loop over elements is quicker than a call of a library's copy. */
const LONGEST_BRIDGED_ROW = 512;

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

/** Copies bytes between two memories, or within one, where they may overlap. */
export function moveBlock(target: WasmMemory, to: number, source: WasmMemory, from: number, bytes: number): void {
  const size = widestUnit(to | bytes);
  if (size === bytes) copyVariable(size, target, to, source, from);
  else moveMany(size, target, to, source, from, bytes);
}

function moveMany(size: number, target: WasmMemory, to: number, source: WasmMemory, from: number, bytes: number): void {
  if (target === source) target.kernels.move(size, to, size, from, size, bytes / size);
  else if (bytes > FEW * size) moveRowAcross(size, target, to, size, source, from, size, bytes / size);
  else for (let done = 0; done < bytes; done += size) copyVariable(size, target, to + done, source, from + done);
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
  const contiguous = toStride === size && fromStride === size;
  const bytes = size * count;
  // `memory.copy` is sure to keep elements whole only where they fill aligned words.
  if (bridge !== null && contiguous && (size === 1 || ((to | from | bytes) & 7) === 0)) {
    bridge.moveBytes(to, from, bytes);
  } else if (bridge !== null && (size === 8 || size === 4) && (!contiguous || bytes <= LONGEST_BRIDGED_ROW)) {
    bridge.moveRow(size, to, toStride, from, fromStride, count);
  } else if (contiguous) {
    copyElements(size, target, to, source, from, bytes);
  } else {
    for (let k = 0; k < count; k++) copyElement(size, target, to + k * toStride, source, from + k * fromStride);
  }
}
