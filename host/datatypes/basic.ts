// The datatypes that have a name: the element types, and complex numbers.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { checkScalar, readComplex, TYPE_NAMES, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { Datatype, type Definition } from "./datatype.js";
import { oneRun } from "./type-map.js";
import { TypeSignature } from "./type-signature.js";

/** Two f32, or two f64. The real part comes first. */
export type ComplexType = "c64" | "c128";

/** What an array can hold, and a datatype can be made of. */
export type ItemType = Type | ComplexType | Datatype;

/** As DataView spells them, by type code. */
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

function setElement(view: DataView, at: number, code: TypeCode, value: number | bigint): void {
  if (typeof value === "bigint") view.setBigInt64(at, value, true);
  else if (code === TypeCode.F64) view.setFloat64(at, value, true);
  else if (code === TypeCode.F32) view.setFloat32(at, value, true);
  else if (SIZE[code] === 4) view.setInt32(at, value, true);
  else if (SIZE[code] === 2) view.setInt16(at, value, true);
  else view.setInt8(at, value);
}

/** @internal */
export class Basic extends Datatype {
  /** The type of each part of a complex number; otherwise, the type itself. */
  readonly part: TypeCode;

  constructor(code: TypeCode) {
    const part = code === TypeCode.C64 ? TypeCode.F32 : code === TypeCode.C128 ? TypeCode.F64 : code;
    super(part === code ? defineReal(code) : defineComplex(code, new Basic(part)));
    this.plain = part === code;
    this.part = part;
  }
}

function defineElement(code: TypeCode): Omit<Definition, "read" | "write"> {
  const name = TYPE_NAMES[code];
  const size = SIZE[code];
  return {
    name,
    key: name,
    size,
    signature: TypeSignature.of(code),
    alignment: size,
    bounds: [0, size],
    explicit: false,
    trueBounds: [0, size],
    dense: true,
    makeTypeMap: () => oneRun(0, size),
  };
}

function defineReal(code: TypeCode): Definition {
  const getElement = GETTERS[code];
  return {
    ...defineElement(code),
    read(from) {
      const value = getElement(from.view, from.at);
      from.at += SIZE[code];
      return value;
    },
    write(to, value) {
      setElement(to.view, to.at, code, checkScalar(value, code));
      to.at += SIZE[code];
    },
  };
}

function defineComplex(code: TypeCode, type: Basic): Definition {
  const { read, write, size } = type.definition;
  return {
    ...defineElement(code),
    alignment: size,
    fields: ["re", "im"].map((name, k) => ({ name, type, offset: k * size })),
    read: (from) => ({ re: read(from), im: read(from) }),
    write(to, value) {
      const parts =
        readComplex(value) ?? fail("INVALID_ARGUMENT", `${TYPE_NAMES[code]} takes { re, im }, not ${show(value)}`);
      for (const part of parts) write(to, part);
    },
  };
}

/** By type code. */
const BASICS = TYPE_NAMES.map((_, code) => new Basic(code));

/** @internal */
/** `holder` is what can hold no other. */
export function checkRealType(type: unknown, holder: string): Datatype {
  const item = checkItemType(type);
  return item.plain ? item : fail("INVALID_ARGUMENT", `${holder} holds real numbers, not ${item.describe()}`);
}

export function checkItemType(type: unknown): Datatype {
  if (type instanceof Datatype) return type;
  return (
    BASICS[TYPE_NAMES.indexOf(type as Type)] ??
    fail("INVALID_ARGUMENT", `there is no type ${show(type)}; there are datatypes, and: ${TYPE_NAMES.join(", ")}`)
  );
}
