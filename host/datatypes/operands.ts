// The other side of a derived section's transfer, checked against its type signature and made into a plain section.

import { Layout } from "../../transport/copy/layout.js";
import { SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { TYPE_NAMES, typeOfArray, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { checkCount } from "../arrays/operands.js";
import { Section } from "../arrays/section.js";
import { ArrayTarget } from "./array-target.js";
import type { Datatype } from "./datatype.js";

/** `count` items of `type`, packed in `bytes`; or with `fill`, one item that stands for them all. */
export function packedSection(bytes: TypedArray, type: Datatype, count: number, fill = false): Section<Type> {
  const { unit } = type.measure.sequence;
  const layout = Layout.strided(unit, 0, [count, type.size / SIZE[unit]], [fill ? 0 : type.size, SIZE[unit]]);
  return Section.ofLayout(new ArrayTarget(bytes), layout);
}

export function encode(type: Datatype, values: readonly unknown[]): Uint8Array {
  const bytes = new Uint8Array(values.length * type.size);
  const packed = { view: new DataView(bytes.buffer), at: 0 };
  for (let k = 0; k < values.length; k++) type.write(packed, values[k]);
  return bytes;
}

export function decode(type: Datatype, bytes: Uint8Array, count: number): unknown[] {
  const packed = { view: new DataView(bytes.buffer), at: 0 };
  return Array.from({ length: count }, () => type.read(packed));
}

/** What to put, for a source that is no derived section: elements, the items' values, or one value that fills. */
export function sourceFor(type: Datatype, count: number, source: unknown): unknown {
  if (source instanceof Section || ArrayBuffer.isView(source)) return elementsFor(type, source);
  const listed = Array.isArray(source);
  const numbers = listed ? source.length > 0 && typeof source[0] !== "object" : typeof source !== "object";
  if (numbers && type.measure.sequence.real) return source;
  if (listed) checkCount(source.length, count);
  return packedSection(encode(type, listed ? source : [source]), type, count, !listed);
}

/** A plain section or a typed array, whose elements pair off with those of items of `type`. */
export function elementsFor(type: Datatype, other: unknown): unknown {
  const { real, mixed } = type.measure.sequence;
  const code = other instanceof Section ? other.code : typeOfArray(other);
  if (code === undefined) fail("INVALID_ARGUMENT", `expected a typed array or a section, not ${show(other)}`);
  if (real) return other;
  if (mixed || other instanceof Section || code < TypeCode.F32) failSignature(type.describe(), TYPE_NAMES[code]);
  const parts = other as TypedArray;
  if (parts.length % 2 !== 0) fail("SHAPE_MISMATCH", `${parts.length} floats do not make whole complex numbers`);
  const complex = code === TypeCode.F32 ? TypeCode.C64 : TypeCode.C128;
  return Section.ofLayout(new ArrayTarget(parts), Layout.contiguous(complex, 0, parts.length / 2));
}

export function failSignature(a: string, b: string): never {
  return fail("SHAPE_MISMATCH", `the type signatures differ: ${a} against ${b}`);
}
