// Transfers between any two cursors that do not overlap. What one kernel call cannot do goes through the scratch
// area, a stage at a time.

import { Layout } from "./layout.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { OpCode, SIZE, type TypeCode } from "../memory/types.js";
import { moveAcross } from "./across.js";
import { Cursor } from "./cursor.js";
import { isDistinct } from "./overlap.js";
import { CONVERTED, OLD, PACKED, STAGE_BYTES } from "./scratch.js";
import { combineWithin, convertWithin, moveWithin } from "./within.js";

/** From this many scattered elements, a block copy and a kernel beat a loop in JavaScript. */
export const WORTH_STAGING = 128;
/** Rows of this many bytes are blocks already. */
const LONG_ROW_BYTES = 4096;

/** `home` lends its scratch area when neither side is in a Wasm memory. */
export function copy(home: WasmMemory, to: Cursor, from: Cursor, count: number): void {
  const type = to.layout.type;
  if (type === from.layout.type) {
    move(to, from, count);
    return;
  }
  const memory = to.memory ?? from.memory ?? home;
  if (isAtHand(memory, to) && isAtHand(memory, from) && !from.repeats) {
    convertWithin(memory, to, from, count);
    return;
  }
  for (let piece; count > 0; count -= piece) {
    piece = from.repeats ? count : pieceOf(to, from, count);
    move(to, bring(memory, type, from, piece), piece);
  }
}

export function combine(home: WasmMemory, op: OpCode, to: Cursor, from: Cursor, count: number): void {
  const type = to.layout.type;
  const memory = to.memory ?? from.memory ?? home;
  // An array is combined in a copy, where an element that comes twice would miss its first update.
  const most = to.memory !== null || isDistinct(to.layout) ? Infinity : 1;
  for (let piece; count > 0; count -= piece) {
    piece = Math.min(pieceOf(to, from, count), most);
    const operand = bring(memory, type, from, piece);
    if (to.memory !== null) {
      combineWithin(memory, op, to, operand, 0, piece);
    } else {
      const stage = Cursor.scratch(memory, OLD, type, piece);
      moveAcross(stage.clone(), to.clone(), piece);
      combineWithin(memory, op, stage.clone(), operand, 0, piece);
      moveAcross(to, stage, piece);
    }
  }
}

export function accumulate(
  memory: WasmMemory,
  op: OpCode,
  locks: number,
  to: Cursor,
  from: Cursor,
  fetched: Cursor | null,
  count: number,
): void {
  const type = to.layout.type;
  for (let piece; count > 0; count -= piece) {
    piece = pieceOf(to, from, count);
    const operand = op === OpCode.Keep ? null : bring(memory, type, from, piece);
    const low = to.low(piece);
    const last = to.high(piece) - 1;
    memory.kernels.lockRange(locks, low, last);
    try {
      if (operand === null) moveWithin(memory, Cursor.scratch(memory, OLD, type, piece), to, piece);
      else combineWithin(memory, op, to, operand, fetched === null ? 0 : memory.scratch + OLD, piece);
    } finally {
      memory.kernels.unlockRange(locks, low, last);
    }
    if (fetched !== null) copy(memory, fetched, Cursor.scratch(memory, OLD, type, piece), piece);
  }
}

/** Both sides have one type. */
function move(to: Cursor, from: Cursor, count: number): void {
  if (to.memory !== null && to.memory === from.memory) {
    if (count >= WORTH_STAGING && (isRagged(to, from) || isRagged(from, to))) relay(to.memory, to, from, count);
    else moveWithin(to.memory, to, from, count);
  } else if (to.memory !== null && from.repeats) {
    moveWithin(to.memory, to, bring(to.memory, to.layout.type, from, count), count);
  } else if (count >= WORTH_STAGING && from.layout.contiguous && isScattered(to)) {
    relay(to.memory!, to, from, count);
  } else if (count >= WORTH_STAGING && to.layout.contiguous && isScattered(from)) {
    relay(from.memory!, to, from, count);
  } else {
    moveAcross(to, from, count);
  }
}

/** Packs into the scratch area of `memory`, and unpacks from there. */
function relay(memory: WasmMemory, to: Cursor, from: Cursor, count: number): void {
  for (let piece; count > 0; count -= piece) {
    piece = pieceOf(to, from, count);
    const stage = Cursor.scratch(memory, PACKED, to.layout.type, piece);
    move(stage.clone(), from, piece);
    move(to, stage, piece);
  }
}

/** The next `count` elements of `from` as the kernels of `memory` can read them: there, of `type`, and not indexed. */
function bring(memory: WasmMemory, type: TypeCode, from: Cursor, count: number): Cursor {
  const own = from.layout.type;
  if (own === type && isAtHand(memory, from)) return from;
  const distinct = from.repeats ? 1 : count;
  let stage = from;
  if (!isAtHand(memory, from)) {
    stage = Cursor.scratch(memory, PACKED, own, distinct);
    if (distinct === 1) moveAcross(stage.clone(), from, 1);
    else move(stage.clone(), from, count);
  }
  if (own !== type) convertWithin(memory, Cursor.scratch(memory, CONVERTED, type, distinct), stage, distinct);
  from.position += count - distinct;
  const row = Layout.row(type, own === type ? PACKED : CONVERTED, count, distinct === 1 ? 0 : SIZE[type]);
  return new Cursor(memory, memory.scratch, row, 0);
}

function pieceOf(to: Cursor, from: Cursor, count: number): number {
  return Math.min(count, STAGE_BYTES / Math.max(to.size, from.size));
}

function isAtHand(memory: WasmMemory, cursor: Cursor): boolean {
  return cursor.memory === memory && cursor.index === null;
}

/** Short runs have a kernel only against a contiguous side. Against any other, each would take a call. */
function isRagged(runs: Cursor, other: Cursor): boolean {
  return runs.layout.ends !== null && !other.layout.contiguous && !other.repeats && isScattered(runs);
}

/** Whether the cursor is in a Wasm memory, and goes through it in small pieces. */
function isScattered({ memory, layout, size }: Cursor): boolean {
  if (memory === null || layout.contiguous) return false;
  if (layout.index !== null) return (layout.length / layout.index.length) * size < LONG_ROW_BYTES;
  const last = layout.counts.length - 1;
  return layout.strides[last] !== size || layout.counts[last] * size < LONG_ROW_BYTES;
}
