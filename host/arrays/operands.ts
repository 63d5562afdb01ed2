// The other side of a transfer, where that is not a section: arrays and scalars, checked and made into spans.

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, isBigInt, SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { checkScalar, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";

const cells: (TypedArray | undefined)[] = [];

/** One element of `type`, to carry a scalar through a call. */
export function cellOf(type: TypeCode): TypedArray {
  return (cells[type] ??= new ARRAY[type](new ArrayBuffer(SIZE[type]), 0, SIZE[type] / ARRAY[type].BYTES_PER_ELEMENT));
}

/** A source of `length` elements for a target of `type`. */
export function sourceSpan(source: unknown, type: TypeCode, length: number): LocalBuffer {
  if (typeof source !== "object" || source === null) {
    const cell = cellOf(type);
    cell[0] = checkScalar(source, type);
    return LocalBuffer.inArray(cell, Layout.row(type, 0, length, 0));
  }
  const own = typeOfArray(source);
  if (own !== undefined) return arraySpan(source as TypedArray, own, type, length);
  const items = source as ArrayLike<unknown>;
  if (typeof items.length !== "number") {
    fail("INVALID_ARGUMENT", `the source must be a section, an array or a scalar, not ${show(source)}`);
  }
  checkCount(items.length, length);
  const array = new ARRAY[type](length);
  for (let k = 0; k < length; k++) array[k] = checkScalar(items[k], type);
  return LocalBuffer.whole(array, type);
}

/** Where `length` elements of `type` go: `into`, or a new array. */
export function resultSpan(into: unknown, type: TypeCode, length: number): LocalBuffer {
  if (into === undefined)
    return LocalBuffer.whole(new ARRAY[type]((length * SIZE[type]) / ARRAY[type].BYTES_PER_ELEMENT), type);
  const own = typeOfArray(into);
  if (own === undefined || into instanceof Uint8ClampedArray) {
    fail("INVALID_ARGUMENT", `the result needs a ${ARRAY[type].name}, not ${show(into)}`);
  }
  return arraySpan(into as TypedArray, own, type, length);
}

export function checkKin(a: TypeCode, b: TypeCode): void {
  if (isBigInt(a) !== isBigInt(b)) {
    fail("INVALID_ARGUMENT", `${TYPE_NAMES[a]} and ${TYPE_NAMES[b]} do not mix: one holds bigints, the other numbers`);
  }
}

export function checkCount(given: number, needed: number): void {
  if (given !== needed) fail("SHAPE_MISMATCH", `got ${given} element${given === 1 ? "" : "s"} for ${needed}`);
}

function arraySpan(array: TypedArray, own: TypeCode, type: TypeCode, length: number): LocalBuffer {
  checkKin(own, type);
  checkCount(array.length, length);
  return LocalBuffer.inArray(array, Layout.contiguous(own, 0, length));
}
