// The other side of a transfer, checked against a section's items and made into what host/rma takes.

import { sameNumbers } from "../../transport/copy/conform.js";
import { storeElement } from "../../transport/copy/element.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, isBigInt, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { checkScalar, squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { show } from "../base/phrases.js";
import { encodeItems, decodeItems } from "../datatypes/codec.js";
import { scalarSource } from "../rma/element.js";
import { newBuffer } from "../rma/transfer.js";
import type { Items } from "./items.js";

/** By type: what held the latest list, kept for the next, since a new array costs more than filling one. */
const spares: (TypedArray | undefined)[] = ARRAY.map(() => undefined);
const MOST_SPARE_BYTES = 2 ** 23;

/** A typed array, a list of elements or of the items' values, or one element or value that fills. */
export function sourceFor(items: Items, source: unknown): LocalBuffer {
  return ArrayBuffer.isView(source) ? arrayFor(items, source) : valuesFor(items, source);
}

function valuesFor(items: Items, source: unknown): LocalBuffer {
  const { item, code, plain, layout } = items;
  const { real } = item.signature;
  if (real && (typeof source !== "object" || source === null)) {
    return scalarSource(code, checkScalar(source, code), layout.length);
  }
  if (!plain && !Array.isArray(source)) return packed(items, encodeItems(item.definition, [source]), true);
  const length = reentrant(() => (source as ArrayLike<unknown>).length);
  if (typeof length !== "number" || source instanceof Handle) {
    fail("INVALID_ARGUMENT", `the source must be a section, an array or a scalar, not ${show(source)}`);
  }
  const list = plain ? (source as ArrayLike<unknown>) : listOf(source as unknown[], length);
  if (!plain && !(real && length > 0 && typeof list[0] !== "object")) {
    checkCount(length, items.length);
    return packed(items, encodeItems(item.definition, list as unknown[]));
  }
  checkCount(length, layout.length);
  const spare = spares[code];
  const array = spare !== undefined && spare.length >= length ? spare : new ARRAY[code](length);
  // The list's getters may make calls of their own, which must not use this array.
  spares[code] = undefined;
  reentrant(() => readList(list, array, length, code));
  spares[code] = array.byteLength <= MOST_SPARE_BYTES ? array : spare;
  return LocalBuffer.inArray(array, Layout.contiguous(code, 0, length));
}

function readList(list: ArrayLike<unknown>, into: TypedArray, length: number, code: TypeCode): void {
  for (let k = 0; k < length; k++) {
    const value = list[k];
    // Apart, so that V8 need not box a number.
    if (typeof value === "number" && !isBigInt(code)) storeElement(into, code, k, value);
    else storeElement(into, code, k, checkScalar(value, code));
  }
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
  return plain ? result.array : decodeItems(item.definition, result.array!.buffer, length);
}

/** The items' elements, packed in `bytes`; or with `fill`, one item's, which stand for all. */
export function packed({ item, length }: Pick<Items, "item" | "length">, bytes: Uint8Array, fill = false): LocalBuffer {
  const code = item.unit;
  const layout = Layout.strided(code, 0, [length, item.size / SIZE[code]], [fill ? 0 : item.size, SIZE[code]]);
  return LocalBuffer.inArray(bytes, layout);
}

export function checkPair(items: Items, other: Items): void {
  if (items.item === other.item) checkCount(other.length, items.length);
  else checkSignatures(items, other);
  if (items.extents.length > 1 && other.extents.length > 1) checkShapes(items, other);
}

/** Elements of one type convert to another. Mixed ones must agree one by one. */
function checkSignatures(items: Items, other: Items): void {
  const mine = items.item.signature;
  const theirs = other.item.signature;
  if (
    mine.mixed || theirs.mixed
      ? !mine.repeat(items.length).equals(theirs.repeat(other.length))
      : mine.real !== theirs.real
  ) {
    if (items.packedSize + other.packedSize === 0) return;
    failSignature(`${items.length} of ${items.item.describe()}`, `${other.length} of ${other.item.describe()}`);
  }
  const count = items.layout.length;
  if (count > 0 || items.plain || other.plain) checkKin(other.code, items.code);
  checkCount(other.layout.length, count);
}

/** Shapes count only where both sides count the same things. */
function checkShapes({ extents, plain, length }: Items, other: Items): void {
  if (plain !== other.plain || length !== other.length || sameNumbers(extents, other.extents)) return;
  if (sameNumbers(squeeze(extents), squeeze(other.extents))) return;
  fail("SHAPE_MISMATCH", `a source of shape ${show(other.extents)} does not fit shape ${show(extents)}`);
}

/** A typed array's elements pair off with the items'; for complex numbers, two floats with each. */
function arrayFor({ item, code, layout, plain }: Items, value: unknown): LocalBuffer {
  const array = value as TypedArray;
  let type = typeOfArray(array) ?? fail("INVALID_ARGUMENT", `expected a typed array or a section, not ${show(array)}`);
  let { length } = array;
  if (!plain && !item.signature.real) {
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
