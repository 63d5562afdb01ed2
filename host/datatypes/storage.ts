// An array of a derived type is stored as a plain one with a further axis, which runs through each item.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { checkShape, MAX_RANK, type Type } from "../base/elements.js";
import { fail } from "../base/call.js";
import { Section } from "../arrays/section.js";
import { Basic } from "./basic.js";
import type { Datatype } from "./datatype.js";

/** The further axis takes one, and in a local array's header the datatype's fingerprint takes the room of another. */
const MAX_AXES = MAX_RANK - 2;

/** The element type and shape of the plain array. */
export function storageFor(item: Datatype, shape: unknown): { code: TypeCode; extents: number[] } {
  const extents = checkShape(shape);
  if (extents.length > MAX_AXES) {
    fail("INVALID_ARGUMENT", `an array of ${item.describe()} has at most ${MAX_AXES} axes`);
  }
  const [low, high] = item.measure.reach;
  if (low < 0 || high > item.extent) {
    const cause = `${item.describe()} takes bytes ${low}..${high}, outside its extent of ${item.extent}; resize it`;
    fail("INVALID_ARGUMENT", cause);
  }
  const code = storageCode(item);
  return { code, extents: [...extents, item.extent / SIZE[code]] };
}

export function storageCode(item: Datatype): TypeCode {
  return item instanceof Basic ? item.part : TypeCode.U8;
}

/** The places of the items in a plain array. */
export function frameOf({ target, start, extents, strides }: Section<Type>): Section<Type> {
  return new Section(target, TypeCode.U8, start, extents.slice(0, -1), strides.slice(0, -1));
}
