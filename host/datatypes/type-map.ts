// From the bytes that a datatype picks to the layouts that sections use.

import { runOf } from "../../transport/copy/cursor.js";
import { Layout, MAX_AXES } from "../../transport/copy/layout.js";
import { SIZE, type TypeCode } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { fail } from "../base/call.js";
import { spread, type Bounds } from "./bounds.js";

const MAX_RUNS = 2 ** 26;

/** Runs of bytes, in order, repeated along some axes. It has just one run wherever strides can describe it. */
export interface TypeMap {
  /** Outermost first. */
  readonly counts: readonly number[];
  readonly strides: readonly number[];
  /** A long list is a typed array, which the collector need not walk. A short one is quicker to make as a plain one. */
  readonly starts: readonly number[] | Float64Array;
  readonly lengths: readonly number[] | Float64Array;
}

/** What a row repeats. */
interface RowItem {
  readonly typeMap: TypeMap;
  readonly extent: number;
}

export function oneRun(start: number, length: number): TypeMap {
  return { counts: [], strides: [], starts: [start], lengths: [length] };
}

export function repeated(typeMap: TypeMap, counts: readonly number[], strides: readonly number[]): TypeMap {
  let result = typeMap;
  for (let axis = counts.length - 1; axis >= 0; axis--) result = repeatedOnce(result, counts[axis], strides[axis]);
  return result;
}

function repeatedOnce(typeMap: TypeMap, count: number, stride: number): TypeMap {
  const { counts, strides, starts, lengths } = typeMap;
  if (count === 1) return typeMap;
  if (count === 0 || lengths[0] === 0) return oneRun(0, 0);
  if (counts.length === 0 && starts.length === 1 && stride === lengths[0]) return oneRun(starts[0], count * stride);
  if (stride === counts[0] * strides[0]) return { ...typeMap, counts: [count * counts[0], ...counts.slice(1)] };
  return { ...typeMap, counts: [count, ...counts], strides: [stride, ...strides] };
}

export function shifted(typeMap: TypeMap, bytes: number): TypeMap {
  return bytes === 0 ? typeMap : { ...typeMap, starts: typeMap.starts.map((start) => start + bytes) };
}

/** One row after another: `counts[k]` of `itemAt(k)`, or else one, from `offsets[k]` on. */
export function joined(
  offsets: ArrayLike<number>,
  itemAt: (k: number) => RowItem,
  counts?: ArrayLike<number>,
): TypeMap {
  if (offsets.length === 1) {
    const { typeMap, extent } = itemAt(0);
    return shifted(repeatedOnce(typeMap, counts?.[0] ?? 1, extent), offsets[0]);
  }
  const runs = new Runs(Float64Array, offsets.length);
  for (let k = 0; k < offsets.length; k++) runs.addRow(itemAt(k), offsets[k], counts?.[k] ?? 1);
  const { starts, lengths } = runs.finish();
  if (starts.length <= 1) return oneRun(starts[0] ?? 0, lengths[0] ?? 0);
  const stride = starts[1] - starts[0];
  const even = starts.every((start, k) => start === starts[0] + k * stride && lengths[k] === lengths[0]);
  if (even) return repeatedOnce(oneRun(starts[0], lengths[0]), starts.length, stride);
  return { counts: [], strides: [], starts, lengths };
}

/** Every run must be a whole number of elements of `type`. */
export function toLayout(typeMap: TypeMap, type: TypeCode): Layout {
  const size = SIZE[type];
  if (typeMap.starts.length === 1 && typeMap.counts.length < MAX_AXES) {
    const counts = [...typeMap.counts, typeMap.lengths[0] / size];
    return Layout.strided(type, typeMap.starts[0], counts, [...typeMap.strides, size]);
  }
  let least = Infinity;
  for (let k = 0; k < typeMap.starts.length; k++) least = Math.min(least, typeMap.starts[k]);
  const [low] = spread([least, least], typeMap.counts, typeMap.strides);
  const { starts: index, lengths: ends } = new Runs(Uint32Array).add(typeMap, -low).finish();
  for (let k = 0, end = 0; k < ends.length; k++) ends[k] = end += ends[k] / size;
  const layout = Layout.runs(type, low, index, ends);
  return layout.length === index.length ? Layout.indexed(type, low, index, layout.low, layout.high) : layout;
}

/** The first `length` elements of a layout that is a list. They lie within `bounds`. */
export function firstOf({ type, offset, index, ends }: Layout, length: number, bounds: Bounds): Layout {
  if (ends === null) return Layout.indexed(type, offset, index!.subarray(0, length), ...bounds);
  const runs = runOf(ends, length - 1, 0) + 1;
  return Layout.runs(type, offset, index!.subarray(0, runs), ends.slice(0, runs).fill(length, -1));
}

/** Every run of bytes, in order. */
export function runsOf(typeMap: TypeMap): { starts: Float64Array; lengths: Float64Array } {
  return new Runs(Float64Array).add(typeMap, 0).finish();
}

/** Before those that touch are merged. */
function runCount({ counts, starts }: TypeMap): number {
  return product(counts) * starts.length;
}

/** A list of runs, in which those that touch are merged. */
class Runs<List extends Float64Array | Uint32Array> {
  private starts: List;
  private lengths: List;
  private count = 0;
  /** Of the last run. */
  private end = NaN;

  constructor(
    private readonly List: new (length: number) => List,
    expected = 0,
  ) {
    this.starts = new List(expected);
    this.lengths = new List(expected);
  }

  add(typeMap: TypeMap, offset: number): this {
    this.reserve(runCount(typeMap));
    this.walk(typeMap, 0, offset);
    return this;
  }

  addRow({ typeMap, extent }: RowItem, offset: number, count: number): void {
    const { counts, starts, lengths } = typeMap;
    const isOneRun = counts.length === 0 && starts.length === 1 && extent === lengths[0];
    this.reserve(isOneRun ? 1 : count * runCount(typeMap));
    if (isOneRun) this.push(offset + starts[0], count * extent);
    else for (let k = 0; k < count; k++) this.walk(typeMap, 0, offset + k * extent);
  }

  finish(): { starts: List; lengths: List } {
    const cut = (list: List): List => (list.length === this.count ? list : (list.slice(0, this.count) as List));
    return { starts: cut(this.starts), lengths: cut(this.lengths) };
  }

  private reserve(more: number): void {
    const needed = this.count + more;
    if (needed > MAX_RUNS) {
      fail("OUT_OF_MEMORY", `the datatype is irregular, and has more than ${MAX_RUNS} pieces; move it in parts`);
    }
    if (needed <= this.starts.length) return;
    const { starts, lengths } = this;
    const room = Math.max(needed, 2 * starts.length);
    (this.starts = new this.List(room)).set(starts);
    (this.lengths = new this.List(room)).set(lengths);
  }

  private walk(typeMap: TypeMap, axis: number, offset: number): void {
    const { counts, strides, starts, lengths } = typeMap;
    if (axis === counts.length) for (let k = 0; k < starts.length; k++) this.push(offset + starts[k], lengths[k]);
    else for (let k = 0; k < counts[axis]; k++) this.walk(typeMap, axis + 1, offset + k * strides[axis]);
  }

  private push(start: number, length: number): void {
    if (length === 0) return;
    if (start === this.end) {
      this.lengths[this.count - 1] += length;
    } else {
      this.starts[this.count] = start;
      this.lengths[this.count++] = length;
    }
    this.end = start + length;
  }
}
