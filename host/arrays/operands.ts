// The other side of a transfer, checked against a section's items and made into what host/rma takes.

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, isBigInt, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { checkScalar, squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { decode, encode } from "../datatypes/values.js";
import { scalarSource } from "../rma/element.js";
import { newBuffer, type Source } from "../rma/transfer.js";
import { Items } from "./items.js";

/** A section, a typed array, a list of elements or of the items' values, or one element or value that fills. */
export function sourceFor(items: Items, source: unknown): Source {
  if (source instanceof Items) return checkPair(items, source);
  if (ArrayBuffer.isView(source)) return arrayFor(items, source);
  const { item, code, plain, layout } = items;
  const { real } = item.signature;
  if (real && (typeof source !== "object" || source === null)) {
    return scalarSource(code, checkScalar(source, code), layout.length);
  }
  if (!plain && !Array.isArray(source)) return packed(items, encode(item, [source]), true);
  const length = reentrant(() => (source as ArrayLike<unknown>).length);
  if (typeof length !== "number") {
    fail("INVALID_ARGUMENT", `the source must be a section, an array or a scalar, not ${show(source)}`);
  }
  if (plain) checkCount(length, items.length);
  const list = listOf(source as ArrayLike<unknown>, length);
  if (!plain && !(real && length > 0 && typeof list[0] !== "object")) {
    checkCount(length, items.length);
    return packed(items, encode(item, list));
  }
  checkCount(length, layout.length);
  const array = new ARRAY[code](length);
  for (let k = 0; k < length; k++) array[k] = checkScalar(list[k], code);
  return LocalBuffer.whole(array, code);
}

/** Where the elements of `items` go: the typed array `into`, or a new array. */
export function resultFor(items: Items, into: unknown): LocalBuffer {
  const { code, layout } = items;
  if (into instanceof Uint8ClampedArray)
    fail("INVALID_ARGUMENT", `the result needs a ${ARRAY[code].name}, not ${show(into)}`);
  if (into !== undefined) return arrayFor(items, into);
  // Before the array is made, which may be vast.
  items.target.check();
  return items.plain ? LocalBuffer.whole(new ARRAY[code](items.length), code) : newBuffer(code, layout.length);
}

/** What a call gives that was given no `into`, once `result` holds the elements. */
export function valuesOf({ plain, item, length }: Items, result: LocalBuffer): unknown {
  return plain ? result.array : decode(item, result.array!.buffer, length);
}

/** The items' elements, packed in `bytes`; or with `fill`, one item's, which stand for all. */
export function packed({ item, length }: Pick<Items, "item" | "length">, bytes: Uint8Array, fill = false): LocalBuffer {
  const code = item.unit;
  const layout = Layout.strided(code, 0, [length, item.size / SIZE[code]], [fill ? 0 : item.size, SIZE[code]]);
  return LocalBuffer.inArray(bytes, layout);
}

/** Elements of one type convert to another. Mixed ones must agree one by one. Returns `other`. */
export function checkPair(items: Items, other: Items): Items {
  const mine = items.item.signature;
  const theirs = other.item.signature;
  if (items.item === other.item) {
    checkCount(other.length, items.length);
  } else if (items.plain || other.plain || items.packedSize + other.packedSize > 0) {
    const agree =
      mine.mixed || theirs.mixed
        ? mine.repeat(items.length).equals(theirs.repeat(other.length))
        : mine.real === theirs.real;
    if (!agree)
      failSignature(`${items.length} of ${items.item.describe()}`, `${other.length} of ${other.item.describe()}`);
    checkKin(other.code, items.code);
    checkCount(other.layout.length, items.layout.length);
  }
  const a = items.extents;
  const b = other.extents;
  // Shapes count only where both sides count the same things.
  const shaped = a.length > 1 && b.length > 1 && items.plain === other.plain && items.length === other.length;
  if (shaped && !sameExtents(a, b) && !sameExtents(squeeze(a), squeeze(b))) {
    fail("SHAPE_MISMATCH", `a source of shape ${show(b)} does not fit shape ${show(a)}`);
  }
  return other;
}

/** A typed array's elements pair off with the items'; for complex numbers, two floats with each. */
function arrayFor({ item, code, layout }: Items, value: unknown): LocalBuffer {
  const array = value as TypedArray;
  let type = typeOfArray(array) ?? fail("INVALID_ARGUMENT", `expected a typed array or a section, not ${show(array)}`);
  let { length } = array;
  if (!item.signature.real) {
    if (item.signature.mixed || type < TypeCode.F32) failSignature(item.describe(), TYPE_NAMES[type]);
    if (length % 2 !== 0) fail("SHAPE_MISMATCH", `${length} floats do not make whole complex numbers`);
    type = type === TypeCode.F32 ? TypeCode.C64 : TypeCode.C128;
    length /= 2;
  }
  checkKin(type, code);
  checkCount(length, layout.length);
  return LocalBuffer.inArray(array, Layout.contiguous(type, 0, length));
}

function checkKin(a: TypeCode, b: TypeCode): void {
  if (isBigInt(a) !== isBigInt(b)) {
    fail("INVALID_ARGUMENT", `${TYPE_NAMES[a]} and ${TYPE_NAMES[b]} do not mix: one holds bigints, the other numbers`);
  }
}

function checkCount(given: number, needed: number): void {
  if (given !== needed) fail("SHAPE_MISMATCH", `got ${given} element${given === 1 ? "" : "s"} for ${needed}`);
}

function failSignature(a: string, b: string): never {
  return fail("SHAPE_MISMATCH", `the type signatures differ: ${a} against ${b}`);
}

function sameExtents(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}
