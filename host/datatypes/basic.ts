// The datatypes that have a name: the element types, and complex numbers.

import { isComplex, SIZE, TypeCode } from "../../transport/memory/types.js";
import { checkScalar, readComplex, TYPE_NAMES, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { Datatype, type Packed } from "./datatype.js";
import { oneRun, type TypeMap } from "./type-map.js";
import { TypeSignature } from "./type-signature.js";

/** Two f32, or two f64. The real part comes first. */
export type ComplexType = "c64" | "c128";

/** What an array can hold, and a datatype can be made of. */
export type ItemType = Type | ComplexType | Datatype;

/** As DataView spells them, by type code. */
const ACCESSORS = [
  "Int8",
  "Uint8",
  "Int16",
  "Uint16",
  "Int32",
  "Uint32",
  "BigInt64",
  "BigUint64",
  "Float32",
  "Float64",
] as const;

/** @internal */
export class Basic extends Datatype {
  private readonly getter: `get${(typeof ACCESSORS)[number]}`;
  private readonly setter: `set${(typeof ACCESSORS)[number]}`;
  /** The type of each part of a complex number; otherwise, the type itself. */
  readonly part: TypeCode;

  constructor(code: TypeCode) {
    const part = code === TypeCode.C64 ? TypeCode.F32 : code === TypeCode.C128 ? TypeCode.F64 : code;
    const name = TYPE_NAMES[code];
    const size = SIZE[code];
    super({
      name,
      definition: name,
      size,
      signature: TypeSignature.of(code),
      alignment: SIZE[part],
      room: [0, size],
      explicit: false,
      reach: [0, size],
      solid: true,
    });
    this.plain = part === code;
    this.part = part;
    this.getter = `get${ACCESSORS[part]}`;
    this.setter = `set${ACCESSORS[part]}`;
  }

  read(from: Packed): unknown {
    return isComplex(this.unit) ? { re: this.readPart(from), im: this.readPart(from) } : this.readPart(from);
  }

  write(to: Packed, value: unknown): void {
    if (!isComplex(this.unit)) return this.writePart(to, checkScalar(value, this.unit));
    const parts =
      readComplex(value) ?? fail("INVALID_ARGUMENT", `${this.describe()} takes { re, im }, not ${show(value)}`);
    for (const part of parts) this.writePart(to, part);
  }

  protected makeTypeMap(): TypeMap {
    return oneRun(0, this.size);
  }

  private readPart(from: Packed): number | bigint {
    const value = from.view[this.getter](from.at, true);
    from.at += SIZE[this.part];
    return value;
  }

  private writePart(to: Packed, value: number | bigint): void {
    to.view[this.setter](to.at, value as never, true);
    to.at += SIZE[this.part];
  }
}

/** @internal By type code. */
export const BASICS = TYPE_NAMES.map((_, code) => new Basic(code));

/** @internal */
export function checkItemType(type: unknown): Datatype {
  if (type instanceof Datatype) return type;
  return (
    BASICS[TYPE_NAMES.indexOf(type as Type)] ??
    fail("INVALID_ARGUMENT", `there is no type ${show(type)}; there are datatypes, and: ${TYPE_NAMES.join(", ")}`)
  );
}
