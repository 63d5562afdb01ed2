// The constructors of derived datatypes, over those of host/datatypes.

import { Hull } from "../../datatypes/bounds.js";
import {
  defineContiguous,
  defineIndexed,
  defineResized,
  defineStruct,
  defineSubarray,
  defineVector,
  type Integers,
} from "../../datatypes/define.js";
import type { StructField, TypeDefinition } from "../../datatypes/definition.js";
import { copyAttributes } from "../base/attributes.js";
import { Choice, Combiner, ErrorClass, Sentinel, TypeHandle } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { checkResult, readInts, writeInt } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { MpiDatatype, datatypes, type TypeContents } from "./datatype.js";

const listsOf = (...names: string[]): string[] => names.map((name) => `the array of ${name}`);
const SUBARRAY_LISTS = listsOf("sizes", "subsizes", "starts");
const DARRAY_LISTS = listsOf("sizes", "distributions", "blocks", "process counts");

/** By the numbers that describe them, since each is a predefined type that is made on demand. */
const fortranKinds = new Map<string, number>();

/** Gives the program a handle for a type. */
export function giveType(pointer: number, type: MpiDatatype): MpiDatatype {
  type.handle = datatypes.give(pointer, type);
  return type;
}

/** A type of copies of `old`. Bounds that were fixed in that are fixed in the copies too. */
function derive(
  pointer: number,
  definition: TypeDefinition,
  combiner: Combiner,
  integers: Integers,
  addresses: Integers,
  old: MpiDatatype,
): MpiDatatype {
  const type = new MpiDatatype(definition, { combiner, integers, addresses, types: [old] });
  type.fixed = old.fixed;
  return giveType(pointer, type);
}

function lengthsOf(pointer: number, count: number): number[] {
  const lengths = readInts(pointer, checkCount(count), "the array of block lengths");
  for (const length of lengths) checkLength(length);
  return lengths;
}

const checkLength = (length: number): number => checkCount(length, "a block length", ErrorClass.ERR_ARG);

function placesOf(pointer: number, count: number): number[] {
  return readInts(pointer, checkCount(count), "the array of displacements");
}

/** `head` are the arguments that come before the displacements. With `inBytes` those are addresses. */
function indexed(
  combiner: Combiner,
  head: Integers,
  lengths: Integers,
  places: Integers,
  inBytes: boolean,
  type: number,
  made: number,
): void {
  const old = datatypes.get(type);
  const definition = defineIndexed(
    lengths,
    inBytes ? places : places.map((place) => place * old.extent),
    old.definition,
  );
  derive(made, definition, combiner, inBytes ? head : head.concat(places), inBytes ? places : [], old);
}

function listIndexed(combiner: Combiner, inBytes: boolean): Procedures[string] {
  return (count, lengths, places, type, made) => {
    const all = lengthsOf(lengths, count);
    indexed(combiner, [count].concat(all), all, placesOf(places, count), inBytes, type, made);
  };
}

function blockIndexed(combiner: Combiner, inBytes: boolean): Procedures[string] {
  return (count, length, pointer, type, made) => {
    const places = placesOf(pointer, count);
    indexed(
      combiner,
      [count, length],
      places.map(() => checkLength(length)),
      places,
      inBytes,
      type,
      made,
    );
  };
}

/** Where some blocks have a fixed bound, by MPI_LB, MPI_UB or a resized type, the others do not count for that bound. */
function struct(contents: TypeContents, lengths: Integers): MpiDatatype {
  const fields: StructField[] = [];
  const [lower, upper] = [new Hull(), new Hull()];
  const rowOf = sharedRows();
  contents.types.forEach(({ definition, fixed }, k) => {
    if (lengths[k] === 0) return;
    const type = rowOf(definition, lengths[k]);
    const offset = contents.addresses[k];
    if (type.size > 0) fields.push({ name: "", offset, type });
    if (fixed[0]) lower.add(offset + type.bounds[0], offset + type.bounds[0]);
    if (fixed[1]) upper.add(offset + type.bounds[1], offset + type.bounds[1]);
  });
  let definition = defineStruct(fields, false);
  if (!lower.empty || !upper.empty) {
    const low = lower.empty ? Math.min(definition.bounds[0], upper.bounds[0]) : lower.bounds[0];
    const high = upper.empty ? Math.max(definition.bounds[1], lower.bounds[1]) : upper.bounds[1];
    definition = defineResized(definition, low, high - low);
  }
  const type = new MpiDatatype(definition, contents);
  type.fixed = [!lower.empty, !upper.empty];
  return type;
}

/** Gives a function that defines each row once: a struct can have millions of blocks, of few types and lengths. */
function sharedRows(): (type: TypeDefinition, length: number) => TypeDefinition {
  const byType = new Map<TypeDefinition, Map<number, TypeDefinition>>();
  return (type, length) => {
    if (length === 1) return type;
    const rows = byType.get(type) ?? byType.set(type, new Map()).get(type)!;
    return rows.get(length) ?? rows.set(length, defineContiguous([length], type)).get(length)!;
  };
}

/** A list by axis, with the slowest axis first. */
function inOrder<V>(values: readonly V[], order: number): readonly V[] {
  if (order !== Choice.ORDER_C && order !== Choice.ORDER_FORTRAN)
    failWith(ErrorClass.ERR_ARG, "the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN");
  return order === Choice.ORDER_C ? values : values.toReversed();
}

function readAxes(pointers: readonly number[], names: readonly string[], rank: number): number[][] {
  if (rank < 1) failWith(ErrorClass.ERR_ARG, `an array has at least one dimension, not ${rank}`);
  return pointers.map((pointer, k) => readInts(pointer, rank, names[k]));
}

/** The items of one axis of `extent` that the process at `place`, of so many `processes`, owns. */
function distribute(
  type: TypeDefinition,
  extent: number,
  how: number,
  argument: number,
  processes: number,
  place: number,
): TypeDefinition {
  const known = [Choice.DISTRIBUTE_NONE, Choice.DISTRIBUTE_BLOCK, Choice.DISTRIBUTE_CYCLIC].includes(how);
  if (!known) failWith(ErrorClass.ERR_ARG, `${how} is no kind of distribution`);
  const usual = how === Choice.DISTRIBUTE_CYCLIC ? 1 : Math.ceil(extent / processes);
  const block = how === Choice.DISTRIBUTE_NONE ? extent : argument === Choice.DISTRIBUTE_DFLT_DARG ? usual : argument;
  if (extent < 1 || block < 1 || (how === Choice.DISTRIBUTE_BLOCK && block * processes < extent)) {
    failWith(
      ErrorClass.ERR_ARG,
      `${processes} processes with blocks of ${block} cannot cover a dimension of ${extent}`,
    );
  }
  const starts: number[] = [];
  for (let start = place * block; start < extent; start += block * processes) starts.push(start);
  const owned = defineIndexed(
    starts.map((start) => Math.min(block, extent - start)),
    starts.map((start) => start * type.extent),
    type,
  );
  return defineResized(owned, 0, extent * type.extent);
}

/** The first of `kinds` whose precision and range suffice. */
function fortranKind(
  combiner: Combiner,
  integers: Integers,
  kinds: readonly (readonly [TypeHandle, ...most: number[]])[],
  made: number,
): void {
  const found = kinds.find(([, ...most]) => integers.every((wanted, k) => wanted <= most[k]));
  if (found === undefined || integers.every((wanted) => wanted === Sentinel.UNDEFINED))
    failWith(ErrorClass.ERR_ARG, "no type has that precision and range");
  const key = `${combiner} ${integers}`;
  if (fortranKinds.has(key)) return writeInt(made, fortranKinds.get(key)!, "the place for the new handle");
  const basic = datatypes.get(found[0]);
  const type = new MpiDatatype(basic.definition, { combiner, integers, addresses: [], types: [] });
  fortranKinds.set(key, giveType(made, Object.assign(type, { basic, committed: true })).handle);
}

function floats(four: TypeHandle, eight: TypeHandle, sixteen: TypeHandle): [TypeHandle, number, number][] {
  return [
    [four, 6, 37],
    [eight, 15, 307],
    [sixteen, 33, 4931],
  ];
}

export function constructorProcedures(): Procedures {
  return {
    MPI_Type_contiguous(count, type, made) {
      const old = datatypes.get(type);
      derive(
        made,
        defineContiguous([checkCount(count)], old.definition),
        Combiner.COMBINER_CONTIGUOUS,
        [count],
        [],
        old,
      );
    },
    MPI_Type_vector(count, length, stride, type, made) {
      const old = datatypes.get(type);
      const definition = defineVector(checkCount(count), checkLength(length), stride * old.extent, old.definition);
      derive(made, definition, Combiner.COMBINER_VECTOR, [count, length, stride], [], old);
    },
    MPI_Type_create_hvector(count, length, stride, type, made) {
      const old = datatypes.get(type);
      const definition = defineVector(checkCount(count), checkLength(length), stride, old.definition);
      derive(made, definition, Combiner.COMBINER_HVECTOR, [count, length], [stride], old);
    },
    MPI_Type_indexed: listIndexed(Combiner.COMBINER_INDEXED, false),
    MPI_Type_create_hindexed: listIndexed(Combiner.COMBINER_HINDEXED, true),
    MPI_Type_create_indexed_block: blockIndexed(Combiner.COMBINER_INDEXED_BLOCK, false),
    MPI_Type_create_hindexed_block: blockIndexed(Combiner.COMBINER_HINDEXED_BLOCK, true),
    MPI_Type_create_struct(count, blockLengths, places, handles, made) {
      const lengths = lengthsOf(blockLengths, count);
      const types = readInts(handles, count, "the array of datatypes").map((handle) => datatypes.get(handle));
      giveType(
        made,
        struct(
          {
            combiner: Combiner.COMBINER_STRUCT,
            integers: [count].concat(lengths),
            addresses: placesOf(places, count),
            types,
          },
          lengths,
        ),
      );
    },
    MPI_Type_create_resized(type, lower, extent, made) {
      const old = datatypes.get(type);
      derive(
        made,
        defineResized(old.definition, lower, extent),
        Combiner.COMBINER_RESIZED,
        [],
        [lower, extent],
        old,
      ).fixed = [true, true];
    },
    MPI_Type_create_subarray(rank, sizes, subsizes, starts, order, type, made) {
      const old = datatypes.get(type);
      const [whole, part, first] = readAxes([sizes, subsizes, starts], SUBARRAY_LISTS, rank);
      for (const extent of part) checkCount(extent, "a subsize", ErrorClass.ERR_ARG);
      const definition = defineSubarray(
        inOrder(whole, order),
        inOrder(part, order),
        inOrder(first, order),
        old.definition,
      );
      const integers = [rank, ...whole, ...part, ...first, order];
      derive(made, definition, Combiner.COMBINER_SUBARRAY, integers, [], old).fixed = [true, true];
    },
    MPI_Type_create_darray(size, process, rank, sizes, distributions, blocks, grid, order, type, made) {
      const old = datatypes.get(type);
      const axes = readAxes([sizes, distributions, blocks, grid], DARRAY_LISTS, rank);
      const [extents, hows, parameters, counts] = axes;
      const inner = (axis: number): number => counts.slice(axis).reduce((a, b) => a * b, 1);
      if (process < 0 || process >= size || inner(0) !== size || counts.some((count) => count < 1)) {
        failWith(ErrorClass.ERR_ARG, `there is no process ${process} of ${size} in a grid of ${counts.join(" x ")}`);
      }
      // The grid of processes is row-major in both orders.
      const definition = inOrder([...extents.keys()], order).reduceRight(
        (item, k) =>
          distribute(
            item,
            extents[k],
            hows[k],
            parameters[k],
            counts[k],
            Math.floor(process / inner(k + 1)) % counts[k],
          ),
        old.definition,
      );
      derive(made, definition, Combiner.COMBINER_DARRAY, [size, process, rank, ...axes.flat(), order], [], old).fixed =
        [true, true];
    },
    MPI_Type_dup(type, made) {
      const old = datatypes.get(type);
      checkResult(made, "the place for the new handle");
      const copy = derive(made, old.definition, Combiner.COMBINER_DUP, [], [], old);
      copy.committed = old.committed;
      copyAttributes(old, copy, () => datatypes.free(made));
    },
    MPI_Type_create_f90_integer(range, made) {
      const { INTEGER1, INTEGER2, INTEGER4, INTEGER8, INTEGER16 } = TypeHandle;
      fortranKind(
        Combiner.COMBINER_F90_INTEGER,
        [range],
        [
          [INTEGER1, 2],
          [INTEGER2, 4],
          [INTEGER4, 9],
          [INTEGER8, 18],
          [INTEGER16, 38],
        ],
        made,
      );
    },
    MPI_Type_create_f90_real(precision, range, made) {
      fortranKind(
        Combiner.COMBINER_F90_REAL,
        [precision, range],
        floats(TypeHandle.REAL4, TypeHandle.REAL8, TypeHandle.REAL16),
        made,
      );
    },
    MPI_Type_create_f90_complex(precision, range, made) {
      fortranKind(
        Combiner.COMBINER_F90_COMPLEX,
        [precision, range],
        floats(TypeHandle.COMPLEX8, TypeHandle.COMPLEX16, TypeHandle.COMPLEX32),
        made,
      );
    },
  };
}
