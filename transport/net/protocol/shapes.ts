// The part of a request that says where its elements lie.

import { Layout, MAX_AXES } from "../../copy/layout.js";
import { SIZE, type TypeCode } from "../../memory/types.js";
import { CHUNK, padded, ProtocolError, Shape } from "./records.js";

const MAX_POSITIONS = CHUNK / 4;
const MAX_RUNS = CHUNK / 8;
const ADDRESSES = 2 ** 32;

/** As much of a layout as one record takes. One object is used again and again. */
export class ShapeWriter {
  shape = Shape.Contiguous;
  offset = 0;
  count = 0;
  /** The size of the description. */
  bytes = 0;
  private firstRun = 0;
  private runs = 0;

  /** Chooses up to `most` elements, from element `first` on. */
  cut(layout: Layout, first: number, most: number): void {
    const { index, ends } = layout;
    this.count = most;
    this.offset = index === null ? layout.offset : 0;
    if (index === null && (layout.contiguous || (most === 1 && layout.counts.length === 1))) {
      this.shape = Shape.Contiguous;
      this.offset += first * layout.strides[0];
      this.bytes = 0;
    } else if (index === null) {
      this.shape = Shape.Strided;
      this.bytes = 8 + 16 * layout.counts.length;
    } else if (ends === null) {
      this.shape = Shape.Indexed;
      this.count = Math.min(most, MAX_POSITIONS);
      this.bytes = padded(4 * this.count);
    } else {
      this.shape = Shape.Runs;
      this.firstRun = runHolding(ends, first);
      this.runs = Math.min(runHolding(ends, first + most - 1) - this.firstRun + 1, MAX_RUNS);
      this.count = Math.min(most, ends[this.firstRun + this.runs - 1] - first);
      this.bytes = 8 + 8 * this.runs;
    }
  }

  /** Describes what `cut` chose. */
  write(view: DataView, at: number, layout: Layout, first: number): void {
    const { counts, strides, offset } = layout;
    const { count, firstRun, runs } = this;
    if (this.shape === Shape.Strided) {
      view.setUint32(at, counts.length, true);
      view.setUint32(at + 4, first, true);
      for (let axis = 0; axis < counts.length; axis++) {
        view.setFloat64(at + 8 + 16 * axis, counts[axis], true);
        view.setFloat64(at + 16 + 16 * axis, strides[axis], true);
      }
    } else if (this.shape === Shape.Indexed) {
      const index = layout.index!;
      for (let k = 0; k < count; k++) view.setUint32(at + 4 * k, offset + index[first + k], true);
    } else if (this.shape === Shape.Runs) {
      const index = layout.index!;
      const ends = layout.ends!;
      const skipped = (first - (firstRun === 0 ? 0 : ends[firstRun - 1])) * SIZE[layout.type];
      view.setUint32(at, runs, true);
      view.setUint32(at + 4, 0, true);
      for (let k = 0; k < runs; k++) {
        view.setUint32(at + 8 + 8 * k, offset + index[firstRun + k] + (k === 0 ? skipped : 0), true);
        view.setUint32(at + 12 + 8 * k, Math.min(ends[firstRun + k] - first, count), true);
      }
    }
  }
}

function runHolding(ends: Uint32Array, element: number): number {
  let low = 0;
  for (let high = ends.length - 1; low < high;) {
    const middle = (low + high) >>> 1;
    if (ends[middle] > element) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A description, checked in itself. Whether it fits a region is for the caller to see from `layout.high`. */
export interface Described {
  readonly layout: Layout;
  readonly first: number;
  readonly bytes: number;
}

/** Reads the description of `count` elements that lies in [at, end). */
export function readShape(
  view: DataView,
  at: number,
  end: number,
  shape: Shape,
  type: TypeCode,
  offset: number,
  count: number,
): Described {
  if (shape !== Shape.Strided && offset !== 0) throw new ProtocolError("an index with an offset");
  if (shape === Shape.Indexed) return readIndexed(view, at, end, type, count);
  if (end - at < 8) throw new ProtocolError("a shape is cut short");
  return shape === Shape.Runs ? readRuns(view, at, end, type, count) : readStrided(view, at, end, type, offset, count);
}

function readStrided(
  view: DataView,
  at: number,
  end: number,
  type: TypeCode,
  offset: number,
  count: number,
): Described {
  const axes = view.getUint32(at, true);
  const first = view.getUint32(at + 4, true);
  if (axes < 1 || axes > MAX_AXES) throw new ProtocolError(`${axes} axes`);
  const bytes = 8 + 16 * axes;
  if (end - at < bytes) throw new ProtocolError("a shape is cut short");
  const counts: number[] = [];
  const strides: number[] = [];
  for (let axis = 0; axis < axes; axis++) {
    const length = view.getFloat64(at + 8 + 16 * axis, true);
    const stride = view.getFloat64(at + 16 + 16 * axis, true);
    if (!Number.isInteger(length) || length < 1 || !Number.isInteger(stride) || Math.abs(stride) >= ADDRESSES) {
      throw new ProtocolError(`an axis of ${length} elements, ${stride} bytes apart`);
    }
    counts.push(small(length));
    strides.push(small(stride));
  }
  const layout = Layout.strided(type, offset, counts, strides);
  if (!(layout.length < ADDRESSES) || first + count > layout.length) {
    throw new ProtocolError("elements beyond their shape");
  }
  if (layout.low < 0) throw new ProtocolError("strides that reach below the region");
  return { layout, first, bytes };
}

// A double that came from memory would make the engine store these fields of every layout as doubles.
function small(integer: number): number {
  return (integer | 0) === integer ? integer | 0 : integer;
}

function readIndexed(view: DataView, at: number, end: number, type: TypeCode, count: number): Described {
  if (count > MAX_POSITIONS || end - at < padded(4 * count)) {
    throw new ProtocolError("an index is cut short, or too long");
  }
  const index = allocate(count);
  let low = ADDRESSES - 1;
  let high = 0;
  for (let k = 0; k < count; k++) {
    const position = (index[k] = view.getUint32(at + 4 * k, true));
    if (position < low) low = position;
    if (position > high) high = position;
  }
  return {
    layout: Layout.indexed(type, 0, index, small(low), small(high + SIZE[type])),
    first: 0,
    bytes: padded(4 * count),
  };
}

function readRuns(view: DataView, at: number, end: number, type: TypeCode, count: number): Described {
  const runs = view.getUint32(at, true);
  if (runs < 1 || runs > MAX_RUNS || view.getUint32(at + 4, true) !== 0) throw new ProtocolError(`${runs} runs`);
  const bytes = 8 + 8 * runs;
  if (end - at < bytes) throw new ProtocolError("a shape is cut short");
  const index = allocate(runs);
  const ends = allocate(runs);
  for (let k = 0; k < runs; k++) {
    index[k] = view.getUint32(at + 8 + 8 * k, true);
    ends[k] = view.getUint32(at + 12 + 8 * k, true);
    if (ends[k] <= (k === 0 ? 0 : ends[k - 1])) throw new ProtocolError("the ends of runs do not rise");
  }
  if (ends[runs - 1] !== count) throw new ProtocolError("runs that do not add up to their count");
  return { layout: Layout.runs(type, 0, index, ends), first: 0, bytes };
}

let slab = new Uint32Array(0);
let slabUsed = 0;

// A buffer of its own for each index would cost more than checking it does.
function allocate(length: number): Uint32Array {
  if (slabUsed + length > slab.length) {
    slab = new Uint32Array(MAX_POSITIONS);
    slabUsed = 0;
  }
  return slab.subarray(slabUsed, (slabUsed += length));
}
