// Transfers inside one Wasm memory: a kernel call for each regular piece. The sides do not overlap.

import { copyBytes } from "./bytes.js";
import type { Kernels } from "../memory/kernels.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import type { OpCode } from "../memory/types.js";
import { Cursor, runOf } from "./cursor.js";
import { INDEX_WINDOW, SOURCE_INDEX, TARGET_INDEX } from "./scratch.js";

/** A plane narrower than this gains nothing from tiles. */
const TILED = 8;
/** Up to this many entries, a loop copies an index sooner than views of its bytes can be made. */
const SHORT_INDEX = 128;

/** Both sides have one type. */
export function moveWithin(memory: WasmMemory, to: Cursor, from: Cursor, count: number): void {
  const kernels = memory.kernels;
  const indexed = to.index !== null || from.index !== null;
  while (count > 0) {
    Cursor.align(to, from, indexed ? Math.min(count, INDEX_WINDOW) : count);
    if (indexed) {
      const toIndex = loadIndex(memory, TARGET_INDEX, to);
      const fromIndex = loadIndex(memory, SOURCE_INDEX, from);
      kernels.moveIndexed(to.size, to.address, to.stride, toIndex, from.address, from.stride, fromIndex, to.count);
    } else if (to.rows === 1) {
      kernels.move(to.size, to.address, to.stride, from.address, from.stride, to.count);
    } else {
      movePlane(kernels, to, from);
    }
    count -= Cursor.advance(to, from);
    if (to.layout.ends !== null && from.layout.contiguous) count -= moveRuns(memory, to, from, count, false);
    else if (from.layout.ends !== null && to.layout.contiguous) count -= moveRuns(memory, from, to, count, true);
  }
}

/** Neither side is indexed. */
export function convertWithin(memory: WasmMemory, to: Cursor, from: Cursor, count: number): void {
  while (count > 0) {
    Cursor.align(to, from, count);
    for (let row = 0; row < to.rows; row++) {
      memory.kernels.convert(
        to.layout.type,
        to.address + row * to.pitch,
        to.stride,
        from.layout.type,
        from.address + row * from.pitch,
        from.stride,
        to.count,
      );
    }
    count -= Cursor.advance(to, from);
  }
}

/** Both sides have one type, and the source is not indexed. The earlier values are packed at `old`, unless it is 0. */
export function combineWithin(
  memory: WasmMemory,
  op: OpCode,
  to: Cursor,
  from: Cursor,
  old: number,
  count: number,
): void {
  const kernels = memory.kernels;
  const type = to.layout.type;
  while (count > 0) {
    Cursor.align(to, from, to.index === null ? count : Math.min(count, INDEX_WINDOW));
    if (to.rows === 1) {
      const index = loadIndex(memory, TARGET_INDEX, to);
      kernels.combine(op, type, to.address, to.stride, index, from.address, from.stride, old, to.count);
    } else {
      kernels.combinePlane(
        op,
        type,
        to.address,
        to.stride,
        to.pitch,
        from.address,
        from.stride,
        from.pitch,
        old,
        to.count,
        to.rows,
      );
    }
    const done = Cursor.advance(to, from);
    if (old !== 0) old += done * to.size;
    count -= done;
  }
}

function movePlane(kernels: Kernels, to: Cursor, from: Cursor): void {
  const { size, count, rows } = to;
  const along = Math.abs(to.stride);
  const down = Math.abs(to.pitch);
  // The order of the writes is free only if they do not overlap. Then the target's fast axis goes innermost.
  const wide = count >= TILED && rows >= TILED;
  if (wide && down >= size && along >= down * rows) {
    const kernel = isCrosswise(from.pitch, from.stride) ? kernels.transpose : kernels.movePlane;
    kernel(size, to.address, to.pitch, to.stride, from.address, from.pitch, from.stride, rows, count);
  } else if (wide && along >= size && down >= along * count && isCrosswise(from.stride, from.pitch)) {
    kernels.transpose(size, to.address, to.stride, to.pitch, from.address, from.stride, from.pitch, count, rows);
  } else {
    kernels.movePlane(size, to.address, to.stride, to.pitch, from.address, from.stride, from.pitch, count, rows);
  }
}

function isCrosswise(stride: number, pitch: number): boolean {
  return pitch !== 0 && Math.abs(pitch) < Math.abs(stride);
}

/** Follows a piece of `runs` with as many whole runs as one call can take. Returns the number of elements moved. */
function moveRuns(memory: WasmMemory, runs: Cursor, packed: Cursor, limit: number, pack: boolean): number {
  const { base, layout, position, size } = runs;
  const first = runs.run + 1;
  const count = Math.min(runOf(layout.ends!, position + limit, first) - first, INDEX_WINDOW);
  if (count === 0) return 0;
  const index = loadWindow(memory, TARGET_INDEX, layout.index!, first, count);
  const ends = loadWindow(memory, SOURCE_INDEX, layout.ends!, first, count);
  memory.kernels.moveRuns(size, base + layout.offset, index, ends, count, position, packed.low(1), pack ? 1 : 0);
  const done = layout.ends![first + count - 1] - position;
  runs.position += done;
  packed.position += done;
  return done;
}

/** The address at which the kernels can read the offsets of the cursor's piece, or 0 if it has none. */
function loadIndex(memory: WasmMemory, window: number, { index, position, count }: Cursor): number {
  return index === null ? 0 : loadWindow(memory, window, index, position, count);
}

function loadWindow(memory: WasmMemory, window: number, list: Uint32Array, first: number, count: number): number {
  const address = memory.scratch + window;
  if (count <= SHORT_INDEX) {
    const words = memory.words;
    for (let k = 0, at = address >>> 2; k < count; k++) words[at + k] = list[first + k];
  } else if (list.buffer === memory.buffer) {
    return list.byteOffset + 4 * first;
  } else {
    copyBytes(memory.bytes, address, new Uint8Array(list.buffer, list.byteOffset + 4 * first, 4 * count), 0, 4 * count);
  }
  return address;
}
