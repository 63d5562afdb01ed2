// From the bytes that a datatype picks to the layouts that sections use.

import { Layout, MAX_AXES } from "../../transport/copy/layout.js";
import { SIZE, type TypeCode } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { fail } from "../base/call.js";

const MAX_RUNS = 2 ** 26;

/** Runs of bytes, in order, repeated along some axes. It has just one run wherever strides can describe it. */
export interface Pattern {
  /** Outermost first. */
  readonly counts: readonly number[];
  readonly strides: readonly number[];
  readonly starts: readonly number[];
  readonly lengths: readonly number[];
}

export function oneRun(start: number, length: number): Pattern {
  return { counts: [], strides: [], starts: [start], lengths: [length] };
}

export function repeated(pattern: Pattern, counts: readonly number[], strides: readonly number[]): Pattern {
  let result = pattern;
  for (let axis = counts.length - 1; axis >= 0; axis--) result = repeatedOnce(result, counts[axis], strides[axis]);
  return result;
}

function repeatedOnce(pattern: Pattern, count: number, stride: number): Pattern {
  const { counts, strides, starts, lengths } = pattern;
  if (count === 1) return pattern;
  if (count === 0 || lengths[0] === 0) return oneRun(0, 0);
  if (counts.length === 0 && starts.length === 1 && stride === lengths[0]) return oneRun(starts[0], count * stride);
  if (stride === counts[0] * strides[0]) return { ...pattern, counts: [count * counts[0], ...counts.slice(1)] };
  return { ...pattern, counts: [count, ...counts], strides: [stride, ...strides] };
}

export function shifted(pattern: Pattern, bytes: number): Pattern {
  return bytes === 0 ? pattern : { ...pattern, starts: pattern.starts.map((start) => start + bytes) };
}

/** One pattern after another. `piece` gives each, and `offset` its place. */
export function joined(pieces: number, piece: (k: number) => Pattern, offset: (k: number) => number): Pattern {
  if (pieces === 1) return shifted(piece(0), offset(0));
  const runs = new Runs();
  for (let k = 0; k < pieces; k++) runs.addAll(piece(k), offset(k));
  const { starts, lengths } = runs;
  if (starts.length <= 1) return oneRun(starts[0] ?? 0, lengths[0] ?? 0);
  const stride = starts[1] - starts[0];
  const even = starts.every((start, k) => start === starts[0] + k * stride && lengths[k] === lengths[0]);
  if (even) return repeatedOnce(oneRun(starts[0], lengths[0]), starts.length, stride);
  return { counts: [], strides: [], starts, lengths };
}

/** Every run must be a whole number of elements of `type`. */
export function toLayout(pattern: Pattern, type: TypeCode): Layout {
  const size = SIZE[type];
  if (pattern.starts.length === 1 && pattern.counts.length < MAX_AXES) {
    const counts = [...pattern.counts, pattern.lengths[0] / size];
    return Layout.strided(type, pattern.starts[0], counts, [...pattern.strides, size]);
  }
  const runs = new Runs();
  runs.addAll(pattern, 0);
  const { starts, lengths } = runs;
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

/** A list of runs, in which those that touch are merged. */
class Runs {
  readonly starts: number[] = [];
  readonly lengths: number[] = [];

  addAll(pattern: Pattern, offset: number): void {
    if (this.starts.length + product(pattern.counts) * pattern.starts.length > MAX_RUNS) {
      fail("OUT_OF_MEMORY", `the datatype is irregular, and has more than ${MAX_RUNS} pieces; move it in parts`);
    }
    this.walk(pattern, 0, offset);
  }

  private walk(pattern: Pattern, axis: number, offset: number): void {
    const { counts, strides, starts, lengths } = pattern;
    if (axis === counts.length) for (let k = 0; k < starts.length; k++) this.add(offset + starts[k], lengths[k]);
    else for (let k = 0; k < counts[axis]; k++) this.walk(pattern, axis + 1, offset + k * strides[axis]);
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
