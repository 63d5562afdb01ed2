// MPI's type constructors, for any front end. Strides and offsets are in bytes, and each argument has been checked by
// itself.

import { sameNumbers } from "../../transport/copy/conform.js";
import { partOf, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { fail } from "../base/call.js";
import { product, rowMajorStrides, TYPE_NAMES } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { Hull, shift, spread, type Bounds } from "./bounds.js";
import { TypeDefinition, type StridedArray, type StructField, type TypeTraits } from "./definition.js";
import { joined, oneRun, repeated, shifted } from "./type-map.js";
import { TypeSignature } from "./type-signature.js";

export type Integers = readonly number[];

const LONGEST_NAME = 120;

/** The element types, by type code. */
export const ELEMENTS: TypeDefinition[] = [];
for (const code of TYPE_NAMES.keys()) ELEMENTS.push(defineElement(code));

function defineElement(code: TypeCode): TypeDefinition {
  const [name, size, part] = [TYPE_NAMES[code], SIZE[code], partOf(code)];
  const fields = ["re", "im"].map((name, k) => ({ name, type: ELEMENTS[part], offset: k * SIZE[part] }));
  return new TypeDefinition({
    size,
    signature: TypeSignature.of(code),
    structure: part === code ? { kind: "real", code } : { kind: "complex", fields },
    alignment: SIZE[part],
    bounds: [0, size],
    explicit: false,
    trueBounds: [0, size],
    dense: true,
    array: undefined,
    makeName: () => name,
    makeKey: () => name,
    makeTypeMap: () => oneRun(0, size),
  });
}

/** A row-major array with no gaps. */
export function defineContiguous(counts: Integers, type: TypeDefinition): TypeDefinition {
  const array = { type, offset: 0, counts, strides: rowMajorStrides(counts, type.extent) };
  const traits = strided(() => show(counts), array);
  traits.dense = type.dense;
  return new TypeDefinition(traits);
}

/** `count` blocks of `blockLength` items, whose starts lie `stride` apart. */
export function defineVector(count: number, blockLength: number, stride: number, type: TypeDefinition): TypeDefinition {
  const counts = [count, blockLength];
  return new TypeDefinition(
    strided(() => `vector ${show(counts)}`, { type, offset: 0, counts, strides: [stride, type.extent] }),
  );
}

/** A block of `lengths[k]` items at each of `offsets`, in that order. */
export function defineIndexed(lengths: Integers, offsets: Integers, type: TypeDefinition): TypeDefinition {
  if (lengths.includes(0)) {
    const isFilled = (_: number, k: number): boolean => lengths[k] > 0;
    return defineIndexed(lengths.filter(isFilled), offsets.filter(isFilled), type);
  }
  const itemStarts = new Hull();
  let count = 0;
  for (let k = 0; k < lengths.length; k++) {
    const reach = (lengths[k] - 1) * type.extent;
    itemStarts.add(offsets[k] + Math.min(0, reach), offsets[k] + Math.max(0, reach));
    count += lengths[k];
  }
  const [first, last] = itemStarts.bounds;
  return new TypeDefinition(
    copies(type, count, {
      label: () => `indexed ${count}`,
      positions: () => `${lengths} ${offsets}`,
      cover: ([low, high]) => (count === 0 ? [0, 0] : [low + first, high + last]),
      makeTypeMap: () => joined(offsets, () => type, lengths),
    }),
  );
}

/** The block of shape `part`, from `starts` on, in a row-major array of shape `whole`. Its extent is the whole's. */
export function defineSubarray(
  whole: Integers,
  part: Integers,
  starts: Integers,
  type: TypeDefinition,
): TypeDefinition {
  const what = (): string => `a block of shape ${show(part)} at ${show(starts)}`;
  if (part.length !== whole.length || starts.length !== whole.length) {
    fail("SHAPE_MISMATCH", `${what()} has not the rank of shape ${show(whole)}`);
  }
  if (whole.some((extent, axis) => starts[axis] < 0 || starts[axis] + part[axis] > extent)) {
    fail("OUT_OF_BOUNDS", `${what()} does not fit shape ${show(whole)}`);
  }
  const strides = rowMajorStrides(whole, type.extent);
  const offset = starts.reduce((sum, start, axis) => sum + start * strides[axis], 0);
  const block = strided(() => `subarray ${show(part)}`, { type, offset, counts: part, strides });
  return new TypeDefinition(withBounds(block, [0, product(whole) * type.extent]));
}

/** The same elements, in an item that takes `extent` bytes from `lowerBound` on. */
export function defineResized(type: TypeDefinition, lowerBound: number, extent: number): TypeDefinition {
  const traits = withBounds({ ...type.traits }, [lowerBound, lowerBound + extent]);
  traits.array = type.asArray(0);
  return new TypeDefinition(traits);
}

/** `natural` says that the fields lie at `naturalOffsets`, so that the gaps between them are padding. */
export function defineStruct(fields: readonly StructField[], natural: boolean): TypeDefinition {
  const [all, bounded, filled] = [new Hull(), new Hull(), new Hull()];
  let [size, alignment, signature] = [0, 1, TypeSignature.empty];
  for (const { type, offset } of fields) {
    alignment = Math.max(alignment, type.alignment);
    all.add(offset + type.bounds[0], offset + type.bounds[1]);
    if (type.explicit) bounded.add(offset + type.bounds[0], offset + type.bounds[1]);
    if (type.size === 0) continue;
    filled.add(offset + type.trueBounds[0], offset + type.trueBounds[1]);
    size += type.size;
    signature = signature.concat(type.signature);
  }
  const [low, high] = all.bounds;
  // Where the fields with explicit bounds do not span the whole struct, Open MPI leaves the others outside the item, so
  // that items overlap. MPICH keeps them inside, and so does this.
  const explicit = !bounded.empty && sameNumbers(bounded.bounds, all.bounds);
  return new TypeDefinition({
    size,
    signature,
    structure: { kind: "struct", fields },
    alignment,
    bounds: [low, explicit ? high : low + roundUp(high - low, alignment)],
    explicit,
    trueBounds: filled.bounds,
    dense: natural && fields.every(({ type }) => type.dense),
    array: undefined,
    makeName() {
      const name = `struct { ${fields.map(({ name, type }) => `${name}: ${type.name}`).join(", ")} }`;
      return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 6)} ... }` : name;
    },
    makeKey: () => `struct ${JSON.stringify(fields.map(({ name, offset, type }) => [name, offset, type.fingerprint]))}`,
    makeTypeMap: () =>
      joined(
        fields.map(({ offset }) => offset),
        (k) => fields[k].type,
      ),
  });
}

/** Places fields as C does: in order, each at the next multiple of its alignment. */
export function naturalOffsets(types: readonly TypeDefinition[]): number[] {
  if (types.slice(0, -1).some((type) => type.extent < 0)) {
    fail("INVALID_ARGUMENT", "no field has a natural place after one with a negative extent; give the offsets");
  }
  let end = 0;
  return types.map((type) => {
    const start = roundUp(end, type.alignment);
    end = start + type.extent;
    return start - type.bounds[0];
  });
}

function strided(label: () => string, { type, offset, counts, strides }: StridedArray): TypeTraits {
  const traits = copies(type, product(counts), {
    label,
    positions: () => `${offset} ${strides}`,
    cover: (bounds) => spread(shift(bounds, offset), counts, strides),
    makeTypeMap: () => shifted(repeated(type.typeMap, counts, strides), offset),
  });
  const inner = type.asArray(offset);
  traits.array = {
    type: inner.type,
    offset: inner.offset,
    counts: [...counts, ...inner.counts],
    strides: [...strides, ...inner.strides],
  };
  return traits;
}

/** How copies of one type lie. */
interface Arrangement extends Pick<TypeTraits, "makeTypeMap"> {
  /** Its part of the datatype's name, and what more its key needs. */
  label: () => string;
  positions: () => string;
  /** Gives the bounds of all the copies from those of one. */
  cover: (bounds: Bounds) => Bounds;
}

function copies(
  type: TypeDefinition,
  count: number,
  { label, positions, cover, makeTypeMap }: Arrangement,
): TypeTraits {
  return {
    size: count * type.size,
    signature: type.signature.repeat(count),
    structure: { kind: "copies", type, count },
    alignment: type.alignment,
    bounds: cover(type.bounds),
    explicit: count > 0 && type.explicit,
    trueBounds: count * type.size === 0 ? [0, 0] : cover(type.trueBounds),
    dense: false,
    array: undefined,
    makeName: () => `${label()} of ${type.name}`,
    makeKey: () => `${label()} ${positions()} ${type.fingerprint}`,
    makeTypeMap,
  };
}

/** Changes `traits`, which no datatype may have yet. */
function withBounds(traits: TypeTraits, bounds: Bounds): TypeTraits {
  const { makeKey } = traits;
  traits.makeKey = () => `resized ${bounds} ${makeKey()}`;
  traits.bounds = bounds;
  traits.explicit = true;
  traits.dense = false;
  return traits;
}
