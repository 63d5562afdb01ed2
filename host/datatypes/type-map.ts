// From the bytes that a datatype picks to the layouts that sections use.

import { Layout, MAX_AXES } from "../../transport/copy/layout.js";
import { SIZE, type TypeCode } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { fail } from "../base/call.js";

const MAX_RUNS = 2 ** 26;

/** Runs of bytes, in order, repeated along some axes. It has just one run wherever strides can describe it. */
export interface TypeMap {
  /** Outermost first. */
  readonly counts: readonly number[];
  readonly strides: readonly number[];
  readonly starts: readonly number[];
  readonly lengths: readonly number[];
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

/** One type map after another: `piece(k)`, at `offsets[k]`. */
export function joined(offsets: ArrayLike<number>, piece: (k: number) => TypeMap): TypeMap {
  if (offsets.length === 1) return shifted(piece(0), offsets[0]);
  const runs = new Runs();
  for (let k = 0; k < offsets.length; k++) runs.addAll(piece(k), offsets[k]);
  const { starts, lengths } = runs;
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
  const { starts, lengths } = runsOf(typeMap);
  const low = starts.reduce((a, b) => Math.min(a, b));
  const index = new Uint32Array(starts.length);
  const ends = new Uint32Array(starts.length);
  for (let k = 0, end = 0; k < starts.length; k++) {
    index[k] = starts[k] - low;
    ends[k] = end += lengths[k] / size;
  }
  const layout = Layout.runs(type, low, index, ends);
  return layout.length === index.length ? Layout.indexed(type, low, index, layout.low, layout.high) : layout;
}

/** Every run of bytes, in order. */
export function runsOf(typeMap: TypeMap): Pick<TypeMap, "starts" | "lengths"> {
  const runs = new Runs();
  runs.addAll(typeMap, 0);
  return runs;
}

/** A list of runs, in which those that touch are merged. */
class Runs {
  readonly starts: number[] = [];
  readonly lengths: number[] = [];

  addAll(typeMap: TypeMap, offset: number): void {
    if (this.starts.length + product(typeMap.counts) * typeMap.starts.length > MAX_RUNS) {
      fail("OUT_OF_MEMORY", `the datatype is irregular, and has more than ${MAX_RUNS} pieces; move it in parts`);
    }
    this.walk(typeMap, 0, offset);
  }

  private walk(typeMap: TypeMap, axis: number, offset: number): void {
    const { counts, strides, starts, lengths } = typeMap;
    if (axis === counts.length) for (let k = 0; k < starts.length; k++) this.add(offset + starts[k], lengths[k]);
    else for (let k = 0; k < counts[axis]; k++) this.walk(typeMap, axis + 1, offset + k * strides[axis]);
  }

  private add(start: number, length: number): void {
    const { starts, lengths } = this;
    const last = starts.length - 1;
    if (last >= 0 && starts[last] + lengths[last] === start) {
      lengths[last] += length;
    } else if (length > 0) {
      starts.push(start);
      lengths.push(length);
    }
  }
}
