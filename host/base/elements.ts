// Element types, operators and shapes as programs spell them.

import { ARRAY, isBigInt, OpCode, supports, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { checkInteger, listOf } from "./arguments.js";
import { show } from "./phrases.js";
import { fail } from "./call.js";

/** The typed array of each element type. */
export interface Arrays {
  i8: Int8Array;
  u8: Uint8Array;
  i16: Int16Array;
  u16: Uint16Array;
  i32: Int32Array;
  u32: Uint32Array;
  i64: BigInt64Array;
  u64: BigUint64Array;
  f32: Float32Array;
  f64: Float64Array;
}
export type Type = keyof Arrays;
export type Scalar<T extends Type> = T extends "i64" | "u64" ? bigint : number;
/** Extents, outermost first. A number is one axis. */
export type Shape = number | readonly number[];
export type Op = "sum" | "prod" | "min" | "max" | "and" | "or" | "xor";
/** With "replace" a `getAccumulate` is an atomic swap, and with "keep" an atomic read. */
export type FetchOp = Op | "replace" | "keep";
export interface Complex {
  re: number;
  im: number;
}

export const MAX_RANK = 15;

/** By type code. */
export const TYPE_NAMES = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64", "c64", "c128"] as const;
const REAL_NAMES: readonly string[] = TYPE_NAMES.slice(0, TypeCode.C64);

/** By operator code, from `OpCode.Sum` on. */
export const OP_NAMES: readonly Op[] = ["sum", "prod", "min", "max", "and", "or", "xor"];

export function checkOp(op: unknown, type?: TypeCode): OpCode {
  const index = op === "sum" ? 0 : OP_NAMES.indexOf(op as Op);
  if (index < 0) fail("INVALID_ARGUMENT", `there is no operator ${show(op)}; there are: ${OP_NAMES.join(", ")}`);
  if (type !== undefined && !supports(type, OpCode.Sum + index)) {
    fail("INVALID_ARGUMENT", `${show(op)} is not defined for ${TYPE_NAMES[type]}`);
  }
  return OpCode.Sum + index;
}

export function checkFetchOp(op: unknown, type: TypeCode): OpCode {
  return op === "replace" ? OpCode.Replace : op === "keep" ? OpCode.Keep : checkOp(op, type);
}

/** The parts of a complex number, each read once; null for anything else. */
export function readComplex(value: unknown): [re: number, im: number] | null {
  const { re, im } = (value ?? {}) as Partial<Complex>;
  return typeof re === "number" && typeof im === "number" ? [re, im] : null;
}

/** Returns a copy, which the program cannot change. */
export function checkShape(shape: unknown, what = "shape"): number[] {
  const extents: unknown[] = Array.isArray(shape) ? listOf(shape) : [shape];
  if (extents.length > MAX_RANK)
    fail("INVALID_ARGUMENT", `a ${what} has at most ${MAX_RANK} axes, not ${extents.length}`);
  return extents.map((extent) => checkInteger(extent, `an extent of the ${what}`, 0));
}

export function checkScalar(value: unknown, type: TypeCode): number | bigint {
  return isScalar(value, type) ? value : failScalar(value, type);
}

export function isScalar(value: unknown, type: TypeCode): value is number | bigint {
  return isBigInt(type) ? typeof value === "bigint" : typeof value === "number";
}

function failScalar(value: unknown, type: TypeCode): never {
  return fail(
    "INVALID_ARGUMENT",
    `${TYPE_NAMES[type]} takes a ${isBigInt(type) ? "bigint" : "number"}, not ${show(value)}`,
  );
}

export function product(extents: readonly number[]): number {
  let length = 1;
  for (let axis = 0; axis < extents.length; axis++) length *= extents[axis];
  // An extent of 0 after a product that overflowed.
  return length || 0;
}

export function rowMajorStrides(extents: readonly number[], size: number): number[] {
  const strides = extents.slice();
  for (let axis = extents.length - 1; axis >= 0; axis--) {
    strides[axis] = size;
    size *= Math.max(1, extents[axis]);
  }
  return strides;
}

/** A shape without its axes of length 1, which make no difference to the order of elements. */
export function squeeze(extents: readonly number[]): number[] {
  return extents.filter((extent) => extent !== 1);
}

const CODE_BY_TAG = new Map<unknown, TypeCode>(REAL_NAMES.map((_, code) => [ARRAY[code].name, code]));
CODE_BY_TAG.set("Uint8ClampedArray", TypeCode.U8);

/** The element type of a typed array; undefined for anything else. */
export function typeOfArray(value: unknown): TypeCode | undefined {
  if (value instanceof Float64Array) return TypeCode.F64;
  return ArrayBuffer.isView(value) ? CODE_BY_TAG.get((value as TypedArray)[Symbol.toStringTag]) : undefined;
}

export function bytesOf(array: ArrayBufferView): Uint8Array {
  return attachedBytes(array) ?? fail("USE_AFTER_FREE", "the array's buffer has been transferred or has shrunk");
}

/** Null if the buffer has been transferred, or has shrunk under the view. */
export function attachedBytes(value: ArrayBuffer | ArrayBufferView): Uint8Array | null {
  try {
    if (!ArrayBuffer.isView(value)) return new Uint8Array(value);
    // A typed array that has lost its memory says that it is empty. Only its methods throw.
    if (value.byteLength === 0) (value as Partial<Uint8Array>).at?.(0);
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  } catch (error) {
    if (error instanceof TypeError) return null;
    throw error;
  }
}

/** Whether its buffer is a SharedArrayBuffer, of any realm. */
export function isShared({ buffer }: ArrayBufferView): boolean {
  return buffer[Symbol.toStringTag] !== "ArrayBuffer";
}
