// Laying items of some type over bytes that are already there.

import { SIZE, type TypedArray } from "../../transport/memory/types.js";
import { checkInteger } from "../base/arguments.js";
import { fail } from "../base/call.js";
import { bytesOf, checkShape, product, rowMajorStrides, typeOfArray, type Shape, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { checkItemType, type ItemType } from "../datatypes/basic.js";
import { spread } from "../datatypes/bounds.js";
import { beginGlobal } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { ArrayTarget } from "./array-target.js";
import { Section } from "./section.js";
import type { Section as PublicSection, SectionOf } from "./types.js";

/** `size` bytes of a target, from `skew` on, in which a displacement counts `dispUnit` bytes. */
export interface Measures {
  readonly size: number;
  readonly dispUnit: number;
  readonly skew: number;
}

/** A layout's offsets and counts have 32 bits. A vast typed array, or a type that repeats bytes, could need more. */
const MAX_BYTES = 2 ** 32 - 1;

/** @internal */
export function layOut(
  target: Target,
  { size, dispUnit, skew }: Measures,
  type: unknown,
  displacement: unknown,
  shape: unknown,
): unknown {
  const item = checkItemType(type);
  const extents = checkShape(shape);
  const strides = rowMajorStrides(extents, item.extent);
  const start = checkInteger(displacement, "the displacement") * dispUnit;
  const [low, high] = spread(item.definition.trueBounds, extents, strides);
  if (start + low < 0 || start + high > size) {
    const what = `${show(extents)} of ${item.describe()} at displacement ${displacement as number}`;
    fail("OUT_OF_BOUNDS", `${what} takes bytes ${start + low}..${start + high}, and ${target.describe()} has ${size}`);
  }
  if (Math.max(product(extents) * item.size, high - low) > MAX_BYTES) {
    fail("INVALID_ARGUMENT", "the items hold or span 4 GiB or more; move them in parts");
  }
  return new Section(target, item, skew + start, extents, strides);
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
