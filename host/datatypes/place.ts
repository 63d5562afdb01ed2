// MPI's target displacement, count and datatype, for any front end.

import { fail } from "../base/call.js";
import { product, rowMajorStrides } from "../base/elements.js";
import { show } from "../base/phrases.js";
import type { Target } from "../rma/target.js";
import { spread } from "./bounds.js";
import type { TypeDefinition } from "./definition.js";

/** `size` bytes of a target, from `skew` on, in which a displacement counts `dispUnit` bytes. */
export interface Measures {
  readonly size: number;
  readonly dispUnit: number;
  readonly skew: number;
}

/** A layout's offsets and counts have 32 bits. A vast typed array, or a type that repeats bytes, could need more. */
const MAX_BYTES = 2 ** 32 - 1;

/** Where in `target` a row-major array of items starts. Throws unless all its elements lie within the measures. */
export function placeItems(
  target: Target,
  { size, dispUnit, skew }: Measures,
  type: TypeDefinition,
  displacement: number,
  extents: readonly number[],
): number {
  const start = displacement * dispUnit;
  const [low, high] = spread(type.trueBounds, extents, rowMajorStrides(extents, type.extent));
  if (start + low < 0 || start + high > size) {
    const what = `${show(extents)} of ${type.name} at displacement ${displacement}`;
    fail("OUT_OF_BOUNDS", `${what} takes bytes ${start + low}..${start + high}, and ${target.describe()} has ${size}`);
  }
  if (Math.max(product(extents) * type.size, high - low) > MAX_BYTES) {
    fail("INVALID_ARGUMENT", "the items hold or span 4 GiB or more; move them in parts");
  }
  return skew + start;
}
