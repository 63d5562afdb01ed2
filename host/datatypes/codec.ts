// Items as JavaScript values, to and from packed data, where elements follow one another with no gaps.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { fail, reentrant } from "../base/call.js";
import { checkScalar, readComplex } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { packedCodec } from "./compiled-codec.js";
import type { TypeDefinition } from "./definition.js";

interface PackedCursor {
  readonly view: DataView;
  at: number;
}

/** From this many items, compiling a codec for their type repays its cost. */
const WORTH_COMPILING = 16;

/** By type code. V8 does not inline a method of DataView that is called by a computed name. */
const GETTERS: readonly ((view: DataView, at: number) => number | bigint)[] = [
  (view, at) => view.getInt8(at),
  (view, at) => view.getUint8(at),
  (view, at) => view.getInt16(at, true),
  (view, at) => view.getUint16(at, true),
  (view, at) => view.getInt32(at, true),
  (view, at) => view.getUint32(at, true),
  (view, at) => view.getBigInt64(at, true),
  (view, at) => view.getBigUint64(at, true),
  (view, at) => view.getFloat32(at, true),
  (view, at) => view.getFloat64(at, true),
];

/** The elements of these values, packed. */
export function encodeItems(type: TypeDefinition, values: readonly unknown[]): Uint8Array {
  const bytes = new Uint8Array(values.length * type.size);
  const view = new DataView(bytes.buffer);
  const codec = values.length >= WORTH_COMPILING ? packedCodec(type) : null;
  reentrant(() => {
    for (let k = 0, at = 0; k < values.length; k++, at += type.size) {
      if (!codec?.write(view, at, values[k])) write(type, { view, at }, values[k]);
    }
  });
  return bytes;
}

export function decodeItems(type: TypeDefinition, bytes: ArrayBufferLike, count: number): unknown[] {
  const view = new DataView(bytes);
  const codec = count >= WORTH_COMPILING ? packedCodec(type) : null;
  if (codec === null) return readMany(type, { view, at: 0 }, count);
  const values = new Array<unknown>(count);
  for (let k = 0; k < count; k++) values[k] = codec.read(view, k * type.size);
  return values;
}

function readMany(type: TypeDefinition, from: PackedCursor, count: number): unknown[] {
  const values = new Array<unknown>(count);
  for (let k = 0; k < count; k++) values[k] = read(type, from);
  return values;
}

function read({ structure }: TypeDefinition, from: PackedCursor): unknown {
  if (structure.kind === "copies") return readMany(structure.type, from, structure.count);
  if (structure.kind === "real") {
    const value = GETTERS[structure.code](from.view, from.at);
    from.at += SIZE[structure.code];
    return value;
  }
  const record: Record<string, unknown> = {};
  for (const { name, type } of structure.fields) record[name] = read(type, from);
  return record;
}

/** Packs one item, and throws the error for a value that does not fit. */
function write({ structure, name }: TypeDefinition, to: PackedCursor, value: unknown): void {
  if (structure.kind === "real") {
    setElement(to.view, to.at, structure.code, checkScalar(value, structure.code));
    to.at += SIZE[structure.code];
  } else if (structure.kind === "copies") {
    if (!Array.isArray(value) && !ArrayBuffer.isView(value)) {
      fail("INVALID_ARGUMENT", `${name} takes an array, not ${show(value)}`);
    }
    const { type, count } = structure;
    const values = value as ArrayLike<unknown>;
    if (values.length !== count) fail("SHAPE_MISMATCH", `${name} takes ${count} values, not ${values.length}`);
    for (let k = 0; k < count; k++) write(type, to, values[k]);
  } else if (structure.kind === "complex") {
    const parts = readComplex(value) ?? fail("INVALID_ARGUMENT", `${name} takes { re, im }, not ${show(value)}`);
    for (const part of parts) write(structure.fields[0].type, to, part);
  } else {
    if (typeof value !== "object" || value === null) {
      fail("INVALID_ARGUMENT", `${name} takes an object, not ${show(value)}`);
    }
    for (const field of structure.fields) {
      const part = (value as Record<string, unknown>)[field.name];
      if (part === undefined) fail("INVALID_ARGUMENT", `the record lacks its field ${show(field.name)}`);
      write(field.type, to, part);
    }
  }
}

function setElement(view: DataView, at: number, code: TypeCode, value: number | bigint): void {
  if (typeof value === "bigint") view.setBigInt64(at, value, true);
  else if (code === TypeCode.F64) view.setFloat64(at, value, true);
  else if (code === TypeCode.F32) view.setFloat32(at, value, true);
  else if (SIZE[code] === 4) view.setInt32(at, value, true);
  else if (SIZE[code] === 2) view.setInt16(at, value, true);
  else view.setInt8(at, value);
}
