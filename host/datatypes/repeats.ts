// The datatypes that repeat one other, at regular strides or in listed blocks. Their values are flat arrays.

import { product } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { shift, spread, union, type Bounds } from "./bounds.js";
import { readValues, type Datatype, type Definition, type StridedArray } from "./datatype.js";
import { joined, repeated, shifted } from "./type-map.js";

/** `contiguous`, `vector` and `subarray`. */
export function defineStrided(label: string, { type, offset, counts, strides }: StridedArray): Definition {
  const cover = (bounds: Bounds): Bounds => spread(shift(bounds, offset), counts, strides);
  const inner = type.asArray(offset);
  return {
    ...defineCopies(label, `${offset} ${strides}`, type, product(counts), cover),
    array: { ...inner, counts: [...counts, ...inner.counts], strides: [...strides, ...inner.strides] },
    makeTypeMap: () => shifted(repeated(type.typeMap, counts, strides), offset),
  };
}

/** `indexed`. The offsets are in bytes, and no block is empty. */
export function defineBlocks(type: Datatype, lengths: readonly number[], offsets: readonly number[]): Definition {
  const count = lengths.reduce((a, b) => a + b, 0);
  const cover = (bounds: Bounds): Bounds =>
    union(offsets.map((offset, k) => spread(shift(bounds, offset), [lengths[k]], [type.extent])));
  return {
    ...defineCopies(`indexed ${count}`, `${lengths} ${offsets}`, type, count, cover),
    makeTypeMap: () => joined(offsets, (k) => repeated(type.typeMap, [lengths[k]], [type.extent])),
  };
}

/** `cover` gives the bounds of all `count` copies of `type` from those of one. */
function defineCopies(
  label: string,
  positions: string,
  type: Datatype,
  count: number,
  cover: (bounds: Bounds) => Bounds,
): Omit<Definition, "makeTypeMap"> {
  const inner = type.definition;
  const name = `${label} of ${inner.name}`;
  return {
    name,
    key: `${label} ${positions} ${type.fingerprint}`,
    size: count * inner.size,
    signature: inner.signature.repeat(count),
    alignment: inner.alignment,
    bounds: cover(inner.bounds),
    explicit: count > 0 && inner.explicit,
    trueBounds: count * inner.size === 0 ? [0, 0] : cover(inner.trueBounds),
    dense: false,
    read: (from) => readValues(inner, from, count),
    write(to, value) {
      if (!Array.isArray(value) && !ArrayBuffer.isView(value)) {
        fail("INVALID_ARGUMENT", `${name} takes an array, not ${show(value)}`);
      }
      const values = value as ArrayLike<unknown>;
      if (values.length !== count) fail("SHAPE_MISMATCH", `${name} takes ${count} values, not ${values.length}`);
      for (let k = 0; k < count; k++) inner.write(to, values[k]);
    },
  };
}
