// The constructors of datatypes. They take their arguments in MPI's order, and mean by them what MPI does.

import { checkShape, product, rowMajorStrides, type Shape } from "../base/elements.js";
import { checkChoice, checkInteger, checkOptions } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { checkItemType, type ItemType } from "./basic.js";
import type { Datatype } from "./datatype.js";
import { Indexed, Regular, Resized } from "./repeats.js";
import { naturalOffsets, Struct, type Fields } from "./struct.js";

interface UnitOptions {
  /** Counts strides and displacements in bytes, and not in extents of the inner type. */
  bytes?: boolean;
}

/** An array of `type` with no gaps. */
function contiguous<E extends ItemType>(shape: Shape, type: E): Regular<E> {
  begin("datatype.contiguous");
  const counts = checkShape(shape);
  const inner = checkItemType(type);
  const steps = { offset: 0, counts, strides: rowMajorStrides(counts, inner.extent) };
  return new Regular(show(counts), inner, steps, { gapless: true });
}

/** `count` blocks of `blockLength` items, whose starts lie `stride` apart. */
function vector<E extends ItemType>(
  count: number,
  blockLength: number,
  stride: number,
  type: E,
  options?: UnitOptions,
): Regular<E> {
  begin("datatype.vector");
  const counts = [checkInteger(count, "the count", 0), checkInteger(blockLength, "the block length", 0)];
  const inner = checkItemType(type);
  const strides = [checkInteger(stride, "the stride") * unitOf(inner, options), inner.extent];
  return new Regular(`vector ${show(counts)}`, inner, { offset: 0, counts, strides });
}

/** A block at each displacement, in that order. One number gives all blocks that length. */
function indexed<E extends ItemType>(
  blockLengths: number | ArrayLike<number>,
  displacements: ArrayLike<number>,
  type: E,
  options?: UnitOptions,
): Indexed<E> {
  begin("datatype.indexed");
  const inner = checkItemType(type);
  const unit = unitOf(inner, options);
  const places = checkIntegers(displacements, "displacement");
  const lengths =
    typeof blockLengths === "number"
      ? new Array<number>(places.length).fill(checkInteger(blockLengths, "the block length", 0))
      : checkIntegers(blockLengths, "block length", 0);
  if (lengths.length !== places.length) {
    fail("SHAPE_MISMATCH", `got ${lengths.length} block lengths for ${places.length} displacements`);
  }
  const offsets = places.filter((_, k) => lengths[k] > 0).map((place) => place * unit);
  return new Indexed(
    inner,
    lengths.filter((length) => length > 0),
    offsets,
  );
}

/** The block of shape `part`, from `starts` on, in a row-major array of shape `whole`. Its extent is the whole's. */
function subarray<E extends ItemType>(whole: Shape, part: Shape, starts: Shape, type: E): Regular<E> {
  begin("datatype.subarray");
  const [extents, counts] = [checkShape(whole), checkShape(part)];
  const first = checkIntegers(typeof starts === "number" ? [starts] : starts, "start");
  const inner = checkItemType(type);
  const what = `a block of shape ${show(counts)} at ${show(first)}`;
  if (counts.length !== extents.length || first.length !== extents.length) {
    fail("SHAPE_MISMATCH", `${what} has not the rank of shape ${show(extents)}`);
  }
  if (extents.some((extent, axis) => first[axis] < 0 || first[axis] + counts[axis] > extent)) {
    fail("OUT_OF_BOUNDS", `${what} does not fit shape ${show(extents)}`);
  }
  const strides = rowMajorStrides(extents, inner.extent);
  const offset = first.reduce((sum, start, axis) => sum + start * strides[axis], 0);
  const room = [0, product(extents) * inner.extent] as const;
  return new Regular(`subarray ${show(counts)}`, inner, { offset, counts, strides }, { room });
}

/** A record. Its fields lie as C would place them, or at the byte `offsets` that are given. */
function struct<const F extends Fields>(
  fields: F,
  options?: { offsets?: { readonly [Name in keyof F]: number } },
): Struct<F> {
  begin("datatype.struct");
  if (typeof fields !== "object" || fields === null || Array.isArray(fields) || fields instanceof Handle) {
    fail("INVALID_ARGUMENT", `the fields must be an object of types, not ${show(fields)}`);
  }
  const names = Object.keys(fields);
  // JavaScript lists such keys first, whatever the order in which they were written.
  const numeric = names.find((name) => /^\d+$/.test(name));
  if (numeric !== undefined) {
    fail("INVALID_ARGUMENT", `a field cannot have a number for its name, as ${show(numeric)} has`);
  }
  const types = names.map((name) => checkItemType(fields[name]));
  const given = checkOptions(options, ["offsets"]).offsets as Record<string, number> | undefined;
  const places = checkOptions(given, names);
  const offsets =
    given === undefined
      ? naturalOffsets(types)
      : names.map((name) => checkInteger(places[name], `the offset of ${name}`));
  return new Struct(
    names.map((name, k) => ({ name, type: types[k], offset: offsets[k] })),
    given === undefined,
  );
}

/** The same elements, in an item that takes `extent` bytes from `lowerBound` on. The extent can be negative. */
function resized<E extends ItemType>(type: E, lowerBound: number, extent: number): Resized<E> {
  begin("datatype.resized");
  const low = checkInteger(lowerBound, "the lower bound");
  return new Resized(checkItemType(type), [low, low + checkInteger(extent, "the extent")]);
}

/** Makes datatypes. None of these is collective, or needs `init`. */
export const datatype = Object.freeze({ contiguous, vector, indexed, subarray, struct, resized });

function unitOf(inner: Datatype, options: UnitOptions | undefined): number {
  return checkChoice(checkOptions(options, ["bytes"]).bytes, "bytes", [false, true]) ? 1 : inner.extent;
}

function checkIntegers(values: unknown, what: string, least?: number): number[] {
  if (!Array.isArray(values) && !(ArrayBuffer.isView(values) && "length" in values)) {
    fail("INVALID_ARGUMENT", `the ${what}s must be an array of integers, not ${show(values)}`);
  }
  const each = `a ${what}`;
  return Array.from(values as ArrayLike<unknown>, (value) => checkInteger(value, each, least));
}
