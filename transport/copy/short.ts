// Copies between a program's short typed array and a place in the runtime's memory that no other thread is using. For
// these the mover's checks would cost most.

import { TypeCode, type TypedArray } from "../memory/types.js";

/** Up to this many bytes, a typed array's own methods are quicker than making a view for `copyBytes`. */
export const SHORT_BYTES = 4096;
/** Up to this many elements a loop is quicker still; and up to twice as many, than to make a view. */
const FEW_ELEMENTS = 4;

/** The latest part of the runtime's memory that was read. Loops read one again and again, and a view is slow to make. */
let latest: { memory: TypedArray; from: number; view: TypedArray } | null = null;

// These keep every bit. Both sides have the elements of `type`, which is not complex. Places count elements.

/** Copies `count` elements of `array`, from `from` on, to `to` in the runtime's memory. */
export function copyIn(type: TypeCode, memory: TypedArray, to: number, array: TypedArray, from: number, count: number) {
  if (count <= FEW_ELEMENTS && copyEach(type, memory, to, array, from, count)) return;
  memory.set((count === array.length ? array : array.subarray(from, from + count)) as never, to);
}

/** Copies `count` elements of the runtime's memory, from `from` on, to `to` in `array`. */
export function copyOut(
  type: TypeCode,
  array: TypedArray,
  to: number,
  memory: TypedArray,
  from: number,
  count: number,
) {
  if (count <= 2 * FEW_ELEMENTS && copyEach(type, array, to, memory, from, count)) return;
  if (latest === null || latest.memory !== memory || latest.from !== from || latest.view.length !== count) {
    latest = { memory, from, view: memory.subarray(from, from + count) };
  }
  array.set(latest.view as never, to);
}

/** V8 slows a loop that sees many kinds of array, so doubles have their own. Gives false for a type that has none. */
function copyEach(type: TypeCode, target: TypedArray, to: number, source: TypedArray, from: number, count: number) {
  if (type === TypeCode.F64) for (let k = 0; k < count; k++) target[to + k] = source[from + k];
  else if (type <= TypeCode.U32) for (let k = 0; k < count; k++) target[to + k] = source[from + k];
  else return false;
  return true;
}
