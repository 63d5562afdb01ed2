// MPI's type constructors, for any front end. Strides and offsets are in bytes, and each argument has been checked by
// itself.

import { partOf, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { fail } from "../base/call.js";
import { product, rowMajorStrides, TYPE_NAMES } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { shift, spread, union, type Bounds } from "./bounds.js";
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
  return new TypeDefinition(
    Object.assign(
      strided(() => show(counts), array),
      { dense: type.dense },
    ),
  );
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
  const starts = offsets.filter((_, k) => lengths[k] > 0);
  const filled = lengths.filter((length) => length > 0);
  const count = filled.reduce((a, b) => a + b, 0);
  const cover = (bounds: Bounds): Bounds =>
    union(starts.map((start, k) => spread(shift(bounds, start), [filled[k]], [type.extent])));
  const makeTypeMap = () => joined(starts, (k) => repeated(type.typeMap, [filled[k]], [type.extent]));
  return new TypeDefinition(
    copies(type, count, {
      label: () => `indexed ${count}`,
      positions: () => `${filled} ${starts}`,
      cover,
      makeTypeMap,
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
  return new TypeDefinition(Object.assign(traits, { array: type.asArray(0) }));
}

/** `natural` says that the fields lie at `naturalOffsets`, so that the gaps between them are padding. */
export function defineStruct(fields: readonly StructField[], natural: boolean): TypeDefinition {
  const filled = fields.filter(({ type }) => type.size > 0);
  const offsets = fields.map(({ offset }) => offset);
  const alignment = fields.reduce((most, { type }) => Math.max(most, type.alignment), 1);
  const [low, high] = boundsOf(fields);
  const explicit = setsBounds(fields, low, high);
  return new TypeDefinition({
    size: filled.reduce((sum, { type }) => sum + type.size, 0),
    signature: filled.reduce((signature, { type }) => signature.concat(type.signature), TypeSignature.empty),
    structure: { kind: "struct", fields },
    alignment,
    bounds: [low, explicit ? high : low + roundUp(high - low, alignment)],
    explicit,
    trueBounds: union(filled.map(({ type, offset }) => shift(type.trueBounds, offset))),
    dense: natural && fields.every(({ type }) => type.dense),
    array: undefined,
    makeName() {
      const name = `struct { ${fields.map(({ name, type }) => `${name}: ${type.name}`).join(", ")} }`;
      return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 6)} ... }` : name;
    },
    makeKey: () => `struct ${JSON.stringify(fields.map(({ name, offset, type }) => [name, offset, type.fingerprint]))}`,
    makeTypeMap: () => joined(offsets, (k) => fields[k].type.typeMap),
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

function boundsOf(fields: readonly StructField[]): Bounds {
  return union(fields.map(({ type, offset }) => shift(type.bounds, offset)));
}

/**
 * Whether the fields with explicit bounds span the whole struct. Where they do not, Open MPI leaves the others outside
 * the item, so that items overlap; MPICH keeps them inside, and so does this.
 */
function setsBounds(fields: readonly StructField[], low: number, high: number): boolean {
  const bounded = fields.filter(({ type }) => type.explicit);
  const bounds = boundsOf(bounded);
  return bounded.length > 0 && bounds[0] === low && bounds[1] === high;
}
