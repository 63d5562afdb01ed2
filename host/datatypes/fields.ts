import { isComplex, SIZE } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import { Basic, BASICS } from "./basic.js";
import type { Datatype } from "./datatype.js";
import { Regular, Resized } from "./repeats.js";
import { Struct } from "./struct.js";

/** @internal Where a field lies in an item. One that is an array has axes, and the type of their items. */
export function findField(item: Datatype, name: unknown) {
  while (item instanceof Resized) item = item.inner;
  const part = item instanceof Basic && isComplex(item.unit) ? item.part : null;
  const parts =
    part === null ? [] : ["re", "im"].map((name, k) => ({ name, type: BASICS[part], offset: k * SIZE[part] }));
  const field = (item instanceof Struct ? item.members : parts).find((member) => member.name === name);
  let { type, offset }: { type: Datatype; offset: number } =
    field ?? fail("INVALID_ARGUMENT", `${item.describe()} has no field ${show(name)}`);
  const counts: number[] = [];
  const strides: number[] = [];
  for (; type instanceof Regular || type instanceof Resized; type = type.inner) {
    if (type instanceof Resized) continue;
    offset += type.steps.offset;
    counts.push(...type.steps.counts);
    strides.push(...type.steps.strides);
  }
  return { type, offset, counts, strides };
}
