// Element types and operators, as JavaScript sees them.

import { AtomicOp, OpCode, TypeCode } from "../../assembly/code-table.js";

export { AtomicOp, OpCode, TypeCode };

/** Bytes in one element, by type code. A complex number is two floats, the real part first. */
export const SIZE: readonly number[] = [1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16];

export type NumberArray =
  Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array;
export type TypedArray = NumberArray | BigInt64Array | BigUint64Array;

export interface TypedArrayClass {
  new (lengthOrElements: number | TypedArray): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

/** The typed array that holds each type; for a complex type, its parts. */
export const ARRAY = [
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
  Float32Array,
  Float64Array,
  Float32Array,
  Float64Array,
] as readonly TypedArrayClass[];

/** The index of the element at address `at`. A shift is far quicker than a division. */
export function indexOf(type: TypeCode, at: number): number {
  return at >>> (31 - Math.clz32(SIZE[type]));
}

export function isBigInt(type: TypeCode): boolean {
  return type === TypeCode.I64 || type === TypeCode.U64;
}

export function isInteger(type: TypeCode): boolean {
  return type <= TypeCode.U64;
}

export function isComplex(type: TypeCode): boolean {
  return type >= TypeCode.C64;
}

/** The type of each part of a complex number; otherwise, the type itself. */
export function partOf(type: TypeCode): TypeCode {
  return type === TypeCode.C64 ? TypeCode.F32 : type === TypeCode.C128 ? TypeCode.F64 : type;
}

/** Whether `op` is defined for `type`: bitwise operators need integers, and complex numbers have no order. */
export function supports(type: TypeCode, op: OpCode): boolean {
  if (op === OpCode.Min || op === OpCode.Max) return !isComplex(type);
  return op < OpCode.And || op === OpCode.Keep || isInteger(type);
}
