import { Layout } from "./layout.js";
import { moveRowAcross } from "./across.js";
import { Cursor } from "./cursor.js";
import { coincide, isDistinct, mayOverlap, rowsMayMeet } from "./overlap.js";
import { OLD, PACKED, SNAPSHOT, SNAPSHOT_BYTES, STAGE_BYTES } from "./scratch.js";
import { copyElement, copyFew, FEW } from "./element.js";
import * as staged from "./staged.js";
import { areShifted, BufferOrigins, mayShareBytes } from "./origins.js";
import { Views } from "../memory/views.js";
import { isWasm, type WasmMemory } from "../memory/wasm-memory.js";
import { LocalBuffer } from "./local-buffer.js";
import { ARRAY, isBigInt, isComplex, OpCode, SIZE, supports, type TypeCode, type TypedArray } from "../memory/types.js";

const UNLOCKED = -1;

/**
 * Moves elements between any two buffers, for one thread. Elements are numbered in each layout's own order, and the
 * result is as if all of the source were read before anything is written. The caller has checked the bounds.
 *
 * Rows of one type are dealt with here, and allocate nothing. All else takes cursors through staged.ts.
 */
export class Mover {
  private readonly origins: BufferOrigins;

  constructor(
    private readonly home: WasmMemory,
    memoryHolding: (buffer: ArrayBufferLike) => WasmMemory | undefined,
  ) {
    this.origins = new BufferOrigins(memoryHolding);
  }

  /** Converts as a typed array's `set` does. Where the target names a position twice, the last value stays. */
  copy(target: LocalBuffer, targetFirst: number, source: LocalBuffer, sourceFirst: number, count: number): void {
    if (count === 0) return;
    if (areRows(target.layout, source.layout) && this.copyRow(target, targetFirst, source, sourceFirst, count)) return;
    this.transfer(OpCode.Replace, UNLOCKED, target, targetFirst, source, sourceFirst, null, count);
  }

  /** target = target op source, with no lock. The source is first converted to the target's type. */
  combine(
    op: OpCode,
    target: LocalBuffer,
    targetFirst: number,
    source: LocalBuffer,
    sourceFirst: number,
    count: number,
  ): void {
    this.update(op, UNLOCKED, target, targetFirst, source, sourceFirst, null, count);
  }

  /** Combines all of `source` under the stripe locks at `locks`, and puts the earlier values in `fetched`. */
  accumulate(
    op: OpCode,
    locks: number,
    target: LocalBuffer,
    first: number,
    source: LocalBuffer,
    fetched: LocalBuffer | null,
  ): void {
    this.update(op, locks, target, first, source, 0, fetched, source.layout.length);
  }

  /** Returns false if the general way is needed, or better. */
  private copyRow(
    target: LocalBuffer,
    targetFirst: number,
    source: LocalBuffer,
    sourceFirst: number,
    count: number,
  ): boolean {
    const { type } = target.layout;
    const size = SIZE[type];
    const toStride = target.layout.strides[0];
    const fromStride = source.layout.strides[0];
    let to = target.layout.offset + targetFirst * toStride;
    let from = source.layout.offset + sourceFirst * fromStride;
    if (target.array !== source.array && count <= FEW) {
      const into = numbersOf(target, type);
      const values = into && numbersOf(source, type);
      if (values && copyFew(type, into, target.base + to, toStride, values, source.base + from, fromStride, count))
        return true;
    }
    const { memory: toStore, base: toBase } = this.origins.of(target);
    const { memory: fromStore, base: fromBase } = this.origins.of(source);
    to += toBase;
    from += fromBase;
    const contiguous = toStride === size && fromStride === size;
    if (toStore === fromStore && toStore.kernels !== null) {
      if (!contiguous && rowsMayMeet(size, to, toStride, from, fromStride, count)) return false;
      toStore.kernels.move(size, to, toStride, from, fromStride, count);
      return true;
    }
    if (fromStride === 0 && isWasm(toStore)) {
      copyElement(size, toStore, toStore.scratch + PACKED, fromStore, from);
      toStore.kernels.move(size, to, toStride, toStore.scratch + PACKED, 0, count);
      return true;
    }
    if (!contiguous && count >= staged.WORTH_STAGING) {
      if (!isWasm(toStore) || !isWasm(fromStore) || !toStore.bridgeFrom(fromStore)) return false;
    }
    if (areShifted(toStore, fromStore)) return false;
    if (rowsMayMeet(size, to, toStride, from, fromStride, count) && mayShareBytes(toStore, fromStore)) return false;
    moveRowAcross(size, toStore, to, toStride, fromStore, from, fromStride, count);
    return true;
  }

  /** Both `combine` and `accumulate`. */
  private update(
    op: OpCode,
    locks: number,
    target: LocalBuffer,
    targetFirst: number,
    source: LocalBuffer,
    sourceFirst: number,
    fetched: LocalBuffer | null,
    count: number,
  ): void {
    const { layout } = target;
    const { type } = layout;
    if (!supports(type, op)) throw new TypeError(`operator ${op} is not defined for type ${type}`);
    if (count === 0 || (op === OpCode.Keep && fetched === null)) return;
    const { memory, base: toBase } = this.origins.of(target);
    const size = SIZE[type];
    const rows = areRows(layout, source.layout) && (fetched === null || areRows(layout, fetched.layout));
    if (!rows || !isWasm(memory) || layout.strides[0] < 0 || count * size > STAGE_BYTES) {
      return this.transfer(op, locks, target, targetFirst, source, sourceFirst, fetched, count);
    }
    const toStride = layout.strides[0];
    const to = toBase + layout.offset + targetFirst * toStride;
    const { memory: store, base: fromBase } = this.origins.of(source);
    let fromStride = source.layout.strides[0];
    let from = fromBase + source.layout.offset + sourceFirst * fromStride;
    if (op !== OpCode.Keep && (store !== memory || rowsMayMeet(size, to, toStride, from, fromStride, count))) {
      const stage = memory.scratch + PACKED;
      const distinct = fromStride === 0 ? 1 : count;
      if (store === memory) memory.kernels.move(size, stage, size, from, fromStride, distinct);
      else moveRowAcross(size, memory, stage, size, store, from, fromStride, distinct);
      from = stage;
      if (fromStride !== 0) fromStride = size;
    }
    const old = fetched === null ? 0 : memory.scratch + OLD;
    if (locks === UNLOCKED) memory.kernels.combine(op, type, to, toStride, 0, from, fromStride, old, count);
    else memory.kernels.accumulate(op, type, locks, to, toStride, from, fromStride, old, count);
    if (fetched === null) return;
    this.copy(fetched, 0, LocalBuffer.inMemory(memory, old, Layout.contiguous(type, 0, count)), 0, count);
  }

  /** The general way, for any layouts and types. A copy is `Replace` with no locks. */
  private transfer(
    op: OpCode,
    locks: number,
    target: LocalBuffer,
    targetFirst: number,
    source: LocalBuffer,
    sourceFirst: number,
    fetched: LocalBuffer | null,
    count: number,
  ): void {
    const { type } = target.layout;
    if (op !== OpCode.Keep) checkConversion(type, source.layout.type);
    if (fetched !== null) checkConversion(fetched.layout.type, type);
    const to = this.cursor(target, targetFirst, count);
    const into = fetched && this.cursor(fetched, 0, count);
    let from = this.cursor(source, sourceFirst, count);
    const isCopy = op === OpCode.Replace && locks === UNLOCKED;
    if (isCopy && coincide(to, from)) return;
    if (op !== OpCode.Keep && (mustSnapshot(to, from, count) || (into !== null && mustSnapshot(into, from, count)))) {
      from = this.snapshot(from, count);
    }
    if (isCopy) return staged.copy(this.home, to, from, count);
    if (locks === UNLOCKED) return staged.combine(this.home, op, to, from, count);
    const old = into !== null && mayOverlap(into, to, count) ? temporary(type, count) : null;
    staged.accumulate(to.memory!, op, locks, to, from, old?.clone() ?? into, count);
    if (old !== null) staged.copy(this.home, into!, old, count);
  }

  private cursor(buffer: LocalBuffer, first: number, count: number): Cursor {
    const { layout } = buffer;
    if (first < 0 || first + count > layout.length) {
      throw new RangeError(`elements ${first}..${first + count} do not fit a layout of ${layout.length}`);
    }
    const { memory, base } = this.origins.of(buffer);
    return new Cursor(memory, base, layout, first);
  }

  private snapshot(from: Cursor, count: number): Cursor {
    const { type } = from.layout;
    const distinct = from.repeats ? 1 : count;
    const small = distinct * from.size <= SNAPSHOT_BYTES;
    const copy = small ? Cursor.scratch(from.memory ?? this.home, SNAPSHOT, type, distinct) : temporary(type, count);
    staged.copy(this.home, copy.clone(), from, distinct);
    return distinct === count ? copy : new Cursor(copy.store, copy.base, Layout.row(type, SNAPSHOT, count, 0), 0);
  }
}

/** A typed array in which a few elements of `type` are numbers, if there is one to be had at no cost. */
function numbersOf({ memory, array, layout }: LocalBuffer, type: TypeCode): TypedArray | null {
  if (isBigInt(type) || isComplex(type)) return null;
  if (memory !== null) return memory.of(type);
  return array!.constructor === ARRAY[type] && layout.high <= 2 ** 31 ? array : null;
}

function areRows(a: Layout, b: Layout): boolean {
  return a.type === b.type && a.counts.length === 1 && b.counts.length === 1;
}

/** An element may be combined with itself in place, unless it comes twice. */
function mustSnapshot(to: Cursor, from: Cursor, count: number): boolean {
  return mayOverlap(to, from, count) && !(coincide(to, from) && isDistinct(to.layout));
}

function temporary(type: TypeCode, count: number): Cursor {
  return new Cursor(new Views(new ArrayBuffer(count * SIZE[type])), 0, Layout.contiguous(type, 0, count), 0);
}

function checkConversion(to: TypeCode, from: TypeCode): void {
  if (isComplex(to) !== isComplex(from)) throw new TypeError("real and complex numbers do not convert to each other");
}
