// Laying items of some type over bytes that are already there.

import { SIZE, type TypedArray } from "../../transport/memory/types.js";
import { checkInteger } from "../base/arguments.js";
import { fail } from "../base/call.js";
import { bytesOf, checkShape, rowMajorStrides, typeOfArray, type Shape, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { checkItemType, type ItemType } from "../datatypes/basic.js";
import { placeItems, type Measures } from "../datatypes/place.js";
import { beginGlobal } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { ArrayTarget } from "./array-target.js";
import { Section } from "./section.js";
import type { Section as PublicSection, SectionOf } from "./types.js";

/** @internal */
export function layOut(
  target: Target,
  measures: Measures,
  type: unknown,
  displacement: unknown,
  shape: unknown,
): unknown {
  const item = checkItemType(type);
  const extents = checkShape(shape);
  const start = placeItems(target, measures, item.definition, checkInteger(displacement, "the displacement"), extents);
  return new Section(target, item, start, extents, rowMajorStrides(extents, item.extent));
}

/**
 * Sees a typed array, or a section with no gaps, as an array of `type`. `displacement` counts elements of `memory`.
 * The bytes are neither copied nor converted.
 */
export function overlay<E extends ItemType>(
  memory: ArrayBufferView | Pick<PublicSection<Type>, "type" | "shape" | "length">,
  type: E,
  displacement: number,
  shape: Shape,
): SectionOf<E> {
  beginGlobal("overlay", arguments[4]);
  if (memory instanceof Section && memory.plain) {
    const { target, layout, code } = memory;
    if (!layout.contiguous) {
      fail("INVALID_ARGUMENT", `the elements of this section of ${target.describe()} do not lie side by side`);
    }
    const measures = { size: layout.length * SIZE[code], dispUnit: SIZE[code], skew: layout.offset };
    return layOut(target, measures, type, displacement, shape) as SectionOf<E>;
  }
  if (!ArrayBuffer.isView(memory)) {
    fail("INVALID_ARGUMENT", `the memory must be a typed array, a DataView or a section, not ${show(memory)}`);
  }
  const array = typeOfArray(memory) === undefined ? bytesOf(memory) : (memory as TypedArray);
  const measures = { size: array.byteLength, dispUnit: array.BYTES_PER_ELEMENT, skew: 0 };
  return layOut(new ArrayTarget(array), measures, type, displacement, shape) as SectionOf<E>;
}
