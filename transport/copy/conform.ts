// Strided layouts with equally many elements, seen with the same axes, so that one nest of loops serves them all.

import type { Layout } from "./layout.js";

/** The strides with which `layout` has these extents, none of them 0; null if it has none. */
export function stridesAs(layout: Layout, extents: readonly number[]): readonly number[] | null {
  const { counts, strides } = layout;
  if (layout.index !== null) return null;
  if (sameNumbers(counts, extents)) return strides;
  const result = new Array<number>(extents.length);
  let own = counts.length - 1;
  // How many of the elements of axis `own` the inner extents span.
  let span = 1;
  for (let axis = extents.length - 1; axis >= 0; axis--) {
    if (span === counts[own] && own > 0) [own, span] = [own - 1, 1];
    result[axis] = strides[own] * span;
    span *= extents[axis];
    if (counts[own] % span !== 0) return null;
  }
  return result;
}

export function sameNumbers(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}
