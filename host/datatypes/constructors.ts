// The constructors of datatypes. They take their arguments in MPI's order, and mean by them what MPI does.

import { checkShape, type Shape } from "../base/elements.js";
import { checkChoice, checkInteger, checkOptions, listOf } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { begin, fail, reentrant } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { checkItemType, type ItemType } from "./basic.js";
import { Derived } from "./datatype.js";
import {
  defineContiguous,
  defineIndexed,
  defineResized,
  defineStruct,
  defineSubarray,
  defineVector,
  naturalOffsets,
} from "./define.js";
import type { TypeDefinition } from "./definition.js";

/** What `contiguous`, `vector` and `subarray` make. As a field, it adds its axes to the section. */
export type Regular<E> = Derived<"regular", E>;
export type Indexed<E> = Derived<"indexed", E>;
export type Resized<E> = Derived<"resized", E>;

export interface Struct<F> extends Derived<"struct", F> {
  /** Where each field lies, in bytes. */
  readonly offsets: { readonly [Name in keyof F]: number };
}

interface UnitOptions {
  /** Counts strides and displacements in bytes, and not in extents of the inner type. */
  bytes?: boolean;
}

/** An array of `type` with no gaps. */
function contiguous<E extends ItemType>(shape: Shape, type: E): Regular<E> {
  begin("datatype.contiguous", null, arguments[2]);
  return new Derived("regular", defineContiguous(checkShape(shape), definitionOf(type)));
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
  checkInteger(count, "the count", 0);
  checkInteger(blockLength, "the block length", 0);
  const inner = definitionOf(type);
  const bytes = checkInteger(stride, "the stride") * unitOf(inner, options);
  return new Derived("regular", defineVector(count, blockLength, bytes, inner));
}

/** A block at each displacement, in that order. One number gives all blocks that length. */
function indexed<E extends ItemType>(
  blockLengths: number | ArrayLike<number>,
  displacements: ArrayLike<number>,
  type: E,
  options?: UnitOptions,
): Indexed<E> {
  begin("datatype.indexed");
  const inner = definitionOf(type);
  const unit = unitOf(inner, options);
  const starts = checkIntegers(displacements, "displacement");
  const lengths =
    typeof blockLengths === "number"
      ? new Array<number>(starts.length).fill(checkInteger(blockLengths, "the block length", 0))
      : checkIntegers(blockLengths, "block length", 0);
  if (lengths.length !== starts.length) {
    fail("SHAPE_MISMATCH", `got ${lengths.length} block lengths for ${starts.length} displacements`);
  }
  const offsets = starts.map((start) => start * unit);
  return new Derived("indexed", defineIndexed(lengths, offsets, inner));
}

/** The block of shape `part`, from `starts` on, in a row-major array of shape `whole`. Its extent is the whole's. */
function subarray<E extends ItemType>(whole: Shape, part: Shape, starts: Shape, type: E): Regular<E> {
  begin("datatype.subarray", null, arguments[4]);
  const [extents, counts] = [checkShape(whole), checkShape(part)];
  const first = checkIntegers(typeof starts === "number" ? [starts] : starts, "start");
  return new Derived("regular", defineSubarray(extents, counts, first, definitionOf(type)));
}

/** A record. Its fields lie as C would place them, or at the byte `offsets` that are given. */
function struct<const F extends Readonly<Record<string, ItemType>>>(
  fields: F,
  options?: { offsets?: { readonly [Name in keyof F]: number } },
): Struct<F> {
  begin("datatype.struct");
  if (typeof fields !== "object" || fields === null || Array.isArray(fields) || fields instanceof Handle) {
    fail("INVALID_ARGUMENT", `the fields must be an object of types, not ${show(fields)}`);
  }
  const entries = reentrant(() => Object.entries(fields));
  const names = entries.map(([name]) => name);
  // JavaScript lists such keys first, whatever the order in which they were written.
  const numeric = names.find((name) => /^\d+$/.test(name));
  if (numeric !== undefined) {
    fail("INVALID_ARGUMENT", `a field cannot have a number for its name, as ${show(numeric)} has`);
  }
  if (names.includes("__proto__")) fail("INVALID_ARGUMENT", 'a field cannot be named "__proto__"');
  const types = entries.map(([, type]) => definitionOf(type));
  const given = checkOptions(options, ["offsets"]).offsets as Record<string, number> | undefined;
  const chosen = checkOptions(given, names);
  const offsets =
    given === undefined
      ? naturalOffsets(types)
      : names.map((name) => checkInteger(chosen[name], `the offset of ${name}`));
  const placed = names.map((name, k) => ({ name, type: types[k], offset: offsets[k] }));
  const byName = Object.freeze(Object.fromEntries(placed.map(({ name, offset }) => [name, offset])));
  const record = new Derived<"struct", F>("struct", defineStruct(placed, given === undefined));
  return Object.assign(record, { offsets: byName as Struct<F>["offsets"] });
}

/** The same elements, in an item that takes `extent` bytes from `lowerBound` on. The extent can be negative. */
function resized<E extends ItemType>(type: E, lowerBound: number, extent: number): Resized<E> {
  begin("datatype.resized", null, arguments[3]);
  const low = checkInteger(lowerBound, "the lower bound");
  return new Derived("resized", defineResized(definitionOf(type), low, checkInteger(extent, "the extent")));
}

/** Makes datatypes. None of these is collective, or needs `init`. */
export const datatype = Object.freeze({ contiguous, vector, indexed, subarray, struct, resized });

function definitionOf(type: unknown): TypeDefinition {
  return checkItemType(type).definition;
}

function unitOf(inner: TypeDefinition, options: UnitOptions | undefined): number {
  return checkChoice(checkOptions(options, ["bytes"]).bytes, "bytes", [false, true]) ? 1 : inner.extent;
}

function checkIntegers(values: unknown, what: string, least?: number): number[] {
  if (!Array.isArray(values) && !(ArrayBuffer.isView(values) && "length" in values)) {
    fail("INVALID_ARGUMENT", `the ${what}s must be an array of integers, not ${show(values)}`);
  }
  const each = `a ${what}`;
  return listOf(values as ArrayLike<unknown>).map((value) => checkInteger(value, each, least));
}
