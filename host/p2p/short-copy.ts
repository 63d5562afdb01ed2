// Copies between a program's short typed array and the runtime's memory, for which the mover's checks would cost most.

import { TypeCode, type TypedArray } from "../../transport/memory/types.js";

/** Up to this many bytes, a typed array's own methods are quicker than making a view for `copyBytes`. */
export const SHORT_BYTES = 1024;
/** Up to this many elements, a loop is quicker still. */
const FEW_ELEMENTS = 16;

/** Keeps every bit. Both arrays have the elements of `type`, which is not complex, and they do not overlap. */
export function copyShort(
  type: TypeCode,
  target: TypedArray,
  to: number,
  source: TypedArray,
  from: number,
  count: number,
): void {
  // V8 slows a loop that sees many kinds of array, so doubles have their own.
  if (count <= FEW_ELEMENTS && type === TypeCode.F64) copyDoubles(target, to, source, from, count);
  else if (count <= FEW_ELEMENTS && type <= TypeCode.U32) copyIntegers(target, to, source, from, count);
  else target.set((count === source.length ? source : source.subarray(from, from + count)) as never, to);
}

function copyDoubles(target: TypedArray, to: number, source: TypedArray, from: number, count: number): void {
  for (let k = 0; k < count; k++) target[to + k] = source[from + k];
}

function copyIntegers(target: TypedArray, to: number, source: TypedArray, from: number, count: number): void {
  for (let k = 0; k < count; k++) target[to + k] = source[from + k];
}
