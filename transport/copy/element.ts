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

/** As `copyElement`, and small enough for V8 to inline. */
export function copyVariable(size: number, target: WasmMemory, to: number, source: WasmMemory, from: number): void {
  const aligned = ((to | from) & (size - 1)) === 0;
  if (aligned && size === 8) target.longs[to >>> 3] = source.longs[from >>> 3];
  else if (aligned && size === 4) target.words[to >>> 2] = source.words[from >>> 2];
  else copyElement(size, target, to, source, from);
}

/** Copies `bytes` bytes of contiguous elements of `size` bytes each. The two sides must not overlap. */
export function copyElements(size: number, target: Views, to: number, source: Views, from: number, bytes: number) {
  let done = 0;
  if (bytes >= LONG) {
    // Engines copy whole words where both sides are aligned to them, and memcpy does wherever the target is.
    if (size === 1) done = bytes;
    else if (((to | from) & 7) === 0) done = bytes - (bytes % 8);
    else if (memcpy !== undefined) return memcpy(target.bytes, to, source.bytes, from, bytes);
    copyBytes(target.bytes, to, source.bytes, from, done);
  }
  const unit = Math.max(widestUnit(to | from | bytes), widestUnit(to | size));
  for (; done < bytes; done += unit) copyElement(unit, target, to + done, source, from + done);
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
  for (let k = 0, at = from >>> shift, step = fromStride >> shift; k < count; k++, at += step) {
    if (Number.isNaN((held[k] = loadNumber(source, type, at)))) return false;
  }
  for (let k = 0, at = to >>> shift, step = toStride >> shift; k < count; k++, at += step) {
    storeElement(target, type, at, held[k]);
  }
  return true;
}

function load(source: Views, type: TypeCode, at: number): number | bigint {
  const size = SIZE[type];
  if ((at & (size - 1)) === 0) return loadElement(source.of(type), type, at / size);
  if (size === 8) return type === TypeCode.F64 ? source.data.getFloat64(at, true) : source.data.getBigInt64(at, true);
  return size === 4 ? source.data.getInt32(at, true) : source.data.getInt16(at, true);
}
