// An aligned element of up to 8 bytes is loaded and stored whole, so that no image ever sees half of one. Outside the
// kernels, only this file may move elements: DataView, `set` and `copyBytes` may all work a byte at a time.

import { isBigInt, SIZE, TypeCode, type TypedArray } from "../memory/types.js";
import type { Views } from "../memory/views.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { copyBytes, LONG, memcpy } from "./bytes.js";

/** By size: the type as which bits travel. */
const CARRIERS = [-1, TypeCode.I8, TypeCode.I16, -1, TypeCode.I32, -1, -1, -1, TypeCode.I64];

/** The most elements for which `copyFew` is the quickest way. */
export const FEW = 16;
const held = new Float64Array(FEW);

// V8 keeps an access fast for up to four kinds of array, so the kinds are spread over branches that look alike.

export function storeElement(view: TypedArray, type: TypeCode, index: number, value: number | bigint): void {
  if (type === TypeCode.F64) view[index] = value;
  else if (isBigInt(type)) view[index] = value;
  else if (type >= TypeCode.I32) view[index] = value;
  else view[index] = value;
}

export function loadElement(view: TypedArray, type: TypeCode, index: number): number | bigint {
  return isBigInt(type) ? view[index] : loadNumber(view, type, index);
}

/** Apart from `loadElement`, so that V8 need not box the result. */
export function loadNumber(view: TypedArray, type: TypeCode, index: number): number {
  if (type === TypeCode.F64) return view[index] as number;
  if (type >= TypeCode.I32) return view[index] as number;
  return view[index] as number;
}

/** Copies the bits of one element. Neither side need be aligned. */
export function copyElement(size: number, target: Views, to: number, source: Views, from: number): void {
  if (size > 8 || (to & (size - 1)) !== 0) return copyElements(size, target, to, source, from, size);
  if (size === 8) {
    const value = load(source, TypeCode.F64, from);
    // A number is cheaper than a bigint, but need not keep the bits of a NaN.
    if (value === value) return storeElement(target.of(TypeCode.F64), TypeCode.F64, to / 8, value);
  }
  const type = CARRIERS[size];
  storeElement(target.of(type), type, to / size, load(source, type, from));
}

/** Copies one element between Wasm memories. Unlike `copyElement`, it is small enough for V8 to inline. */
export function copyVariable(size: number, target: WasmMemory, to: number, source: WasmMemory, from: number): void {
  const aligned = ((to | from) & (size - 1)) === 0;
  if (aligned && size === 8) target.longs[to >>> 3] = source.longs[from >>> 3];
  else if (aligned && size === 4) target.words[to >>> 2] = source.words[from >>> 2];
  else copyElement(size, target, to, source, from);
}

/**
 * Copies `bytes` bytes of contiguous elements of `size` bytes each. The two sides must not overlap.
 *
 * A library's copy may go a byte at a time before the target's first aligned word and after its last, as musl's does.
 * V8's own also does so throughout if the source is aligned in another way. So they get only whole words.
 */
export function copyElements(size: number, target: Views, to: number, source: Views, from: number, bytes: number) {
  const unit = Math.max(widestUnit(to | from | bytes), widestUnit(to | size));
  if (bytes < LONG) return copyUnits(unit, target, to, source, from, bytes);
  if (size === 1) return copyBytes(target.bytes, to, source.bytes, from, bytes);
  const copyWords = ((to ^ from) & 7) === 0 ? copyBytes : memcpy;
  if (copyWords === undefined) return copyUnits(unit, target, to, source, from, bytes);
  const head = -to & 7;
  const end = bytes - ((bytes - head) & 7);
  copyUnits(unit, target, to, source, from, head);
  copyWords(target.bytes, to + head, source.bytes, from + head, end - head);
  copyUnits(unit, target, to + end, source, from + end, bytes - end);
}

function copyUnits(unit: number, target: Views, to: number, source: Views, from: number, bytes: number): void {
  for (let done = 0; done < bytes; done += unit) copyElement(unit, target, to + done, source, from + done);
}

/** The greatest of 1, 2, 4 and 8 that divides every number that was or-ed into `bits`. */
export function widestUnit(bits: number): number {
  return (bits | 8) & -(bits | 8);
}

/** The integer type of that size. */
export function carrierOf(bits: number): TypeCode {
  return CARRIERS[widestUnit(bits)];
}

/**
 * Copies a few numbers between arrays of their type, without asking either for its buffer, which costs more than the
 * copy. All are read before any is written, so the arrays may overlap. Offsets and strides are in bytes. Returns false,
 * having written nothing, for a misaligned element or a NaN.
 */
export function copyFew(
  type: TypeCode,
  target: TypedArray,
  to: number,
  toStride: number,
  source: TypedArray,
  from: number,
  fromStride: number,
  count: number,
): boolean {
  const size = SIZE[type];
  if (((to | toStride | from | fromStride) & (size - 1)) !== 0) return false;
  const shift = 31 - Math.clz32(size);
  // Addresses wrap at 32 bits, as in the kernels, so a stride may be negative or above 2 GiB.
  for (let k = 0, at = from | 0, step = fromStride | 0; k < count; k++, at = (at + step) | 0) {
    if (Number.isNaN((held[k] = loadNumber(source, type, at >>> shift)))) return false;
  }
  for (let k = 0, at = to | 0, step = toStride | 0; k < count; k++, at = (at + step) | 0) {
    storeElement(target, type, at >>> shift, held[k]);
  }
  return true;
}

function load(source: Views, type: TypeCode, at: number): number | bigint {
  const size = SIZE[type];
  if ((at & (size - 1)) === 0) return loadElement(source.of(type), type, at / size);
  if (size === 8) return type === TypeCode.F64 ? source.data.getFloat64(at, true) : source.data.getBigInt64(at, true);
  return size === 4 ? source.data.getInt32(at, true) : source.data.getInt16(at, true);
}
