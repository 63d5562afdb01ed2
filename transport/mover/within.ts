// Transfers inside one Wasm memory: a kernel call for each regular piece. The sides do not overlap.

import { copyBytes } from "../bytes.js";
import type { Kernels } from "../kernels.js";
import type { Space } from "../space.js";
import type { OpCode } from "../types.js";
import { Cursor } from "./cursor.js";
import { INDEX_WINDOW, SOURCE_INDEX, TARGET_INDEX } from "./scratch.js";

/** A plane narrower than this gains nothing from tiles. */
const TILED = 8;
/** Up to this many entries, a loop copies an index sooner than views of its bytes can be made. */
const SHORT_INDEX = 128;

/** Both sides have one type. */
export function moveWithin(space: Space, to: Cursor, from: Cursor, count: number): void {
  const kernels = space.kernels;
  const indexed = to.index !== null || from.index !== null;
  while (count > 0) {
    Cursor.align(to, from, indexed ? Math.min(count, INDEX_WINDOW) : count);
    if (indexed) {
      const toIndex = loadIndex(space, TARGET_INDEX, to);
      const fromIndex = loadIndex(space, SOURCE_INDEX, from);
      kernels.moveIndexed(to.size, to.address, to.stride, toIndex, from.address, from.stride, fromIndex, to.count);
    } else if (to.rows === 1) {
      kernels.move(to.size, to.address, to.stride, from.address, from.stride, to.count);
    } else {
      movePlane(kernels, to, from);
    }
    count -= advance(to, from);
  }
}

/** Neither side is indexed. */
export function convertWithin(space: Space, to: Cursor, from: Cursor, count: number): void {
  while (count > 0) {
    Cursor.align(to, from, count);
    for (let row = 0; row < to.rows; row++) {
      space.kernels.convert(
        to.layout.type, to.address + row * to.pitch, to.stride,
        from.layout.type, from.address + row * from.pitch, from.stride, to.count,
      );
    }
    count -= advance(to, from);
  }
}

/** Both sides have one type, and the source is not indexed. The earlier values are packed at `old`, unless it is 0. */
export function combineWithin(space: Space, op: OpCode, to: Cursor, from: Cursor, old: number, count: number): void {
  const kernels = space.kernels;
  const type = to.layout.type;
  while (count > 0) {
    Cursor.align(to, from, to.index === null ? count : Math.min(count, INDEX_WINDOW));
    if (to.rows === 1) {
      const index = loadIndex(space, TARGET_INDEX, to);
      kernels.combine(op, type, to.address, to.stride, index, from.address, from.stride, old, to.count);
    } else {
      kernels.combinePlane(
        op, type, to.address, to.stride, to.pitch, from.address, from.stride, from.pitch, old, to.count, to.rows,
      );
    }
    const done = advance(to, from);
    if (old !== 0) old += done * to.size;
    count -= done;
  }
}

/** Steps over the piece that the two were aligned on, and returns its length. */
export function advance(to: Cursor, from: Cursor): number {
  const done = to.count * to.rows;
  to.position += done;
  from.position += done;
  return done;
}

function movePlane(kernels: Kernels, to: Cursor, from: Cursor): void {
  const { size, count, rows } = to;
  const along = Math.abs(to.stride);
  const down = Math.abs(to.pitch);
  // The order of the writes is free only if they do not overlap. Then the target's fast axis goes innermost.
  if (count >= TILED && rows >= TILED && down >= size && along >= down * rows) {
    const kernel = isCrosswise(from.pitch, from.stride) ? kernels.transpose : kernels.movePlane;
    kernel(size, to.address, to.pitch, to.stride, from.address, from.pitch, from.stride, rows, count);
  } else if (count >= TILED && rows >= TILED && along >= size && down >= along * count && isCrosswise(from.stride, from.pitch)) {
    kernels.transpose(size, to.address, to.stride, to.pitch, from.address, from.stride, from.pitch, count, rows);
  } else {
    kernels.movePlane(size, to.address, to.stride, to.pitch, from.address, from.stride, from.pitch, count, rows);
  }
}

function isCrosswise(stride: number, pitch: number): boolean {
  return pitch !== 0 && Math.abs(pitch) < Math.abs(stride);
}

/** Puts the offsets of the cursor's piece where the kernels can read them. Returns that address, or 0 if it has none. */
function loadIndex(space: Space, window: number, cursor: Cursor): number {
  const { index, position, count } = cursor;
  if (index === null) return 0;
  const address = space.scratch + window;
  if (count <= SHORT_INDEX) {
    const words = space.words;
    const first = address >>> 2;
    for (let k = 0; k < count; k++) words[first + k] = index[position + k];
  } else {
    const bytes = new Uint8Array(index.buffer, index.byteOffset + 4 * position, 4 * count);
    copyBytes(space.bytes, address, bytes, 0, 4 * count);
  }
  return address;
}
