// The common transfers, each as one kernel call: a row of numbers in reach, or some of its positions, against a typed
// array, a number or another row, all of one type. Each method gives false for any other case, having changed nothing.
// host/rma/transfer.ts then makes the call, and has the rules and the errors.

import { storeElement } from "../../transport/copy/element.js";
import { rowsMayMeet } from "../../transport/copy/overlap.js";
import { OLD, OWN_INDEX, PACKED, STAGE_BYTES } from "../../transport/copy/scratch.js";
import { copyIn, copyOut, SHORT_BYTES } from "../../transport/copy/short.js";
import { ARRAY, indexOf, isBigInt, OpCode, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { health } from "../base/call.js";
import { isShared } from "../base/elements.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import type { Items } from "./items.js";

/** In the place of an address: an array of the program's own, which must pass through the scratch area. */
const PRIVATE = -1;
const UNFIT = -2;

/** The latest operand that was such an array. An array is slow to tell where it lies. */
let latestPrivate: unknown = null;

export class DirectRow {
  private readonly size: number;
  /** Every byte of the row lies in [low, high). */
  private readonly low: number;
  private readonly high: number;
  /** The latest operand that was a view of the memory, and its address. */
  private view: unknown = null;
  private viewAddress = 0;

  private constructor(
    private readonly target: Target,
    private readonly memory: WasmMemory,
    private readonly type: TypeCode,
    private readonly length: number,
    private readonly address: number,
    private readonly stride: number,
  ) {
    const reach = (length - 1) * stride;
    this.size = SIZE[type];
    this.low = reach < 0 ? address + reach : address;
    this.high = (reach < 0 ? address : address + reach) + this.size;
  }

  /** Null unless the items are a row of numbers that this thread may load and store. An observed segment shows no memory. */
  static of(items: Items): DirectRow | null {
    const { target, length, code } = items;
    const { memory, address } = target.segment;
    if (memory === null || !items.plain || length === 0) return null;
    // A section of one axis is spared the making of its layout.
    const layout = items.strides.length === 1 && length > 1 ? null : items.layout;
    const { strides } = layout ?? items;
    if (strides.length !== 1) return null;
    const row = new DirectRow(target, memory, code, length, address + (layout?.offset ?? items.start), strides[0]);
    return row.low >= address && row.high <= address + target.bytes ? row : null;
  }

  /** A put of a number or a typed array, or with `op` an accumulate. */
  write(source: unknown, op: OpCode | null): boolean {
    const from = this.bring(source, this.length);
    return from >= 0 && this.update(op, from, typeof source === "number" ? 0 : this.size, 0);
  }

  /** The same for another row, whose shape has been checked. */
  writeRow(source: DirectRow, op: OpCode | null): boolean {
    if (source.memory !== this.memory || source.type !== this.type || !source.target.usable) return false;
    if (!this.update(op, source.address, source.stride, 0)) return false;
    source.target.confirmRead();
    return true;
  }

  read(into: unknown): boolean {
    const { memory, size, length } = this;
    const place = this.placeOf(into, length);
    if (place === UNFIT || !this.target.usable || (place >= 0 && this.meets(place, size))) return false;
    memory.kernels.move(size, place < 0 ? memory.scratch + OLD : place, size, this.address, this.stride, length);
    if (place < 0) this.deliver(into, place, length);
    this.target.confirmRead();
    return true;
  }

  getAccumulate(source: unknown, op: OpCode, into: unknown): boolean {
    const { memory, target, size, length } = this;
    const place = op === OpCode.Keep ? UNFIT : this.placeOf(into, length);
    const from = place === UNFIT || !target.usable ? UNFIT : this.bring(source, length);
    // It is an ordering call, so it must follow what is on its way to other hosts.
    if (from < 0 || self.endpoint.busy) return false;
    if (!this.update(op, from, typeof source === "number" ? 0 : size, memory.scratch + OLD)) return false;
    this.deliver(into, place, length);
    target.confirmRead();
    return true;
  }

  scatter(positions: unknown, source: unknown, op: OpCode | null): boolean {
    const { memory, size, low, high } = this;
    const count = this.makeIndex(positions);
    const from = count === 0 ? UNFIT : this.bring(source, count);
    if (from < 0 || (from < high && low < from + count * size)) return false;
    const { kernels } = memory;
    const index = memory.scratch + OWN_INDEX;
    const stride = typeof source === "number" ? 0 : size;
    if (op === null) {
      kernels.moveIndexed(size, 0, 0, index, from, stride, 0, count);
      return true;
    }
    const locks = self.process.stripeLocks(this.target.image);
    try {
      kernels.lockRange(locks, low, high - 1);
      kernels.combine(op, this.type, 0, 0, index, from, stride, 0, count);
      kernels.unlockRange(locks, low, high - 1);
      return true;
    } catch (error) {
      throw (health.damage = error);
    }
  }

  gather(positions: unknown, into: unknown): boolean {
    const { memory, size } = this;
    const count = this.makeIndex(positions);
    const place = count === 0 ? UNFIT : this.placeOf(into, count);
    if (place === UNFIT) return false;
    memory.kernels.moveIndexed(size, memory.scratch + OLD, size, 0, 0, 0, memory.scratch + OWN_INDEX, count);
    this.deliver(into, place, count);
    this.target.confirmRead();
    return true;
  }

  /** The earlier values go to `old`, unless that is 0. */
  private update(op: OpCode | null, from: number, stride: number, old: number): boolean {
    if (!this.target.usable || this.meets(from, stride)) return false;
    if (op !== null) return this.accumulate(op, from, stride, old);
    this.memory.kernels.move(this.size, this.address, this.stride, from, stride, this.length);
    return true;
  }

  private accumulate(op: OpCode, from: number, fromStride: number, old: number): boolean {
    const { stride, length } = this;
    // A stripe lock is held for one stage of work at most.
    if (stride < 0 || length * this.size > STAGE_BYTES) return false;
    const locks = self.process.stripeLocks(this.target.image);
    try {
      this.memory.kernels.accumulate(op, this.type, locks, this.address, stride, from, fromStride, old, length);
      return true;
    } catch (error) {
      throw (health.damage = error);
    }
  }

  /** Whether as many elements from `other` on may share a byte with these. */
  private meets(other: number, stride: number): boolean {
    const { size, length } = this;
    if (stride >= 0 && (other >= this.high || other + (length - 1) * stride + size <= this.low)) return false;
    return rowsMayMeet(size, this.address, this.stride, other, stride, length);
  }

  /** The address of a typed array of `count` such elements, if it lies in the memory; or else `PRIVATE` or `UNFIT`. */
  private placeOf(value: unknown, count: number): number {
    const array = value as TypedArray;
    if (!ArrayBuffer.isView(value)) return value instanceof DirectRow ? this.placeOfRow(value, count) : UNFIT;
    if (array.length !== count) return UNFIT;
    if (value === this.view) return this.viewAddress;
    if (array.constructor !== ARRAY[this.type]) return UNFIT;
    // No heap starts at address 0.
    if (value !== latestPrivate && array.byteOffset > 0 && isShared(array)) return this.findView(array);
    if (count * this.size > SHORT_BYTES) return UNFIT;
    if (value !== latestPrivate) latestPrivate = value;
    return PRIVATE;
  }

  /** A row of this image that has no gaps stands for a typed array. */
  private placeOfRow({ target, type, length, address, stride, size }: DirectRow, count: number): number {
    const isAlike = type === this.type && length === count && stride === size;
    return isAlike && target.image === self.image && self.memory === this.memory && target.usable ? address : UNFIT;
  }

  /** A typed array's own copy could tear the elements of any other shared memory. */
  private findView(array: TypedArray): number {
    if (array.buffer !== this.memory.buffer) return UNFIT;
    this.view = array;
    return (this.viewAddress = array.byteOffset);
  }

  /** The address at which the kernels can read a number or `count` elements, or `UNFIT`. */
  private bring(source: unknown, count: number): number {
    const { memory, type } = this;
    const stage = memory.scratch + PACKED;
    if (typeof source === "number") {
      if (isBigInt(type)) return UNFIT;
      storeElement(memory.of(type), type, indexOf(type, stage), source);
      return stage;
    }
    const place = this.placeOf(source, count);
    if (place !== PRIVATE) return place;
    copyIn(type, memory.of(type), indexOf(type, stage), source as TypedArray, 0, count);
    return stage;
  }

  /** Copies a result from `OLD` to the array that has this place. */
  private deliver(into: unknown, place: number, count: number): void {
    const { memory, type, size } = this;
    const old = memory.scratch + OLD;
    if (place === PRIVATE) copyOut(type, into as TypedArray, 0, memory.of(type), indexOf(type, old), count);
    else memory.kernels.move(size, place, size, old, size, count);
  }

  /** Puts the addresses of the positions at `OWN_INDEX`, and gives their number; or 0, also if one is out of bounds. */
  private makeIndex(positions: unknown): number {
    const { memory, length } = this;
    const isSigned = positions instanceof Int32Array;
    const count = isSigned || positions instanceof Uint32Array ? positions.length : 0;
    // The kernel reads a negative position as one above 2^31.
    if (count === 0 || 4 * count > SHORT_BYTES || length > 2 ** 31 || !this.target.usable) return 0;
    const index = memory.scratch + OWN_INDEX;
    const type = isSigned ? TypeCode.I32 : TypeCode.U32;
    copyIn(type, memory.of(type), index >>> 2, positions as TypedArray, 0, count);
    return memory.kernels.scalePositions(index, count, length, this.address, this.stride) === 0 ? 0 : count;
  }
}
