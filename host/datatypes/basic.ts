// The datatypes that have a name: the element types, and complex numbers.

import { partOf, type TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { TYPE_NAMES, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { Datatype } from "./datatype.js";
import { ELEMENTS } from "./define.js";

/** Two f32, or two f64. The real part comes first. */
export type ComplexType = "c64" | "c128";

/** What an array can hold, and a datatype can be made of. */
export type ItemType = Type | ComplexType | Datatype;

/** @internal */
export class Basic extends Datatype {
  /** The type of each part of a complex number; otherwise, the type itself. */
  readonly part: TypeCode;

  constructor(code: TypeCode) {
    super(ELEMENTS[code]);
    this.part = partOf(code);
    this.plain = this.part === code;
  }
}

/** By type code. */
const BASICS = TYPE_NAMES.map((_, code) => new Basic(code));

/** @internal `holder` is what can hold no other. */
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
