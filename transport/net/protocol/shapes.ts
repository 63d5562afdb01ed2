// The part of a request that says where its elements lie.

import { runOf } from "../../copy/cursor.js";
import { Layout, MAX_AXES } from "../../copy/layout.js";
import { SIZE, type TypeCode } from "../../memory/types.js";
import { CHUNK, padded, ProtocolError, ShapeCode } from "./records.js";

const MAX_POSITIONS = CHUNK / 4;
const MAX_RUNS = CHUNK / 8;
/** By shape: the most axes, positions or runs. */
const MAX_ENTRIES = [0, MAX_AXES, MAX_POSITIONS, MAX_RUNS];
/** Offsets and element numbers are 32 bits wide. */
export const ADDRESSES = 2 ** 32;

function shapeBytes(shape: ShapeCode, entries: number): number {
  return shape === ShapeCode.Indexed ? padded(4 * entries) : 8 + (shape === ShapeCode.Runs ? 8 : 16) * entries;
}

/** Describes as much of a layout as one record takes. It is reused, to spare an allocation for each record. */
export class ShapeWriter {
  shape = ShapeCode.Contiguous;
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
      this.shape = ShapeCode.Contiguous;
      this.offset += first * layout.strides[0];
      this.bytes = 0;
    } else if (index === null) {
      this.shape = ShapeCode.Strided;
      this.bytes = shapeBytes(ShapeCode.Strided, layout.counts.length);
    } else if (ends === null) {
      this.shape = ShapeCode.Indexed;
      this.count = Math.min(most, MAX_POSITIONS);
      this.bytes = shapeBytes(ShapeCode.Indexed, this.count);
    } else {
      this.shape = ShapeCode.Runs;
      this.firstRun = runOf(ends, first, 0);
      this.runs = Math.min(runOf(ends, first + most - 1, this.firstRun) - this.firstRun + 1, MAX_RUNS);
      this.count = Math.min(most, ends[this.firstRun + this.runs - 1] - first);
      this.bytes = shapeBytes(ShapeCode.Runs, this.runs);
    }
  }

  /** Describes what `cut` chose. */
  write(view: DataView, at: number, layout: Layout, first: number): void {
    const { counts, strides, offset } = layout;
    const { count, firstRun, runs } = this;
    if (this.shape === ShapeCode.Strided) {
      view.setUint32(at, counts.length, true);
      view.setUint32(at + 4, first, true);
      for (let axis = 0; axis < counts.length; axis++) {
        view.setFloat64(at + 8 + 16 * axis, counts[axis], true);
        view.setFloat64(at + 16 + 16 * axis, strides[axis], true);
      }
    } else if (this.shape === ShapeCode.Indexed) {
      const index = layout.index!;
      for (let k = 0; k < count; k++) view.setUint32(at + 4 * k, offset + index[first + k], true);
    } else if (this.shape === ShapeCode.Runs) {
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

/** The fields of a transfer's header that its shape depends on, and those that the shape gives. */
interface TransferFields {
  readonly type: TypeCode;
  readonly offset: number;
  readonly count: number;
  /** Where the description starts; afterwards, where it ends. */
  data: number;
  first: number;
}

/** Reads a description, which must end by `end`. The caller checks the layout against the segment. */
export function readShape(view: DataView, end: number, shape: ShapeCode, transfer: TransferFields): Layout {
  const at = transfer.data;
  if (shape !== ShapeCode.Strided && transfer.offset !== 0) throw new ProtocolError("an index with an offset");
  if (end - at < 8) throw new ProtocolError("a shape is cut short");
  const entries = shape === ShapeCode.Indexed ? transfer.count : view.getUint32(at, true);
  if (entries < 1 || entries > MAX_ENTRIES[shape]) throw new ProtocolError(`a shape of ${entries} entries`);
  transfer.data += shapeBytes(shape, entries);
  if (transfer.data > end) throw new ProtocolError("a shape is cut short");
  if (shape === ShapeCode.Strided) return readStrided(view, at, entries, transfer);
  return shape === ShapeCode.Runs ? readRuns(view, at, entries, transfer) : readIndexed(view, at, transfer);
}

function readStrided(view: DataView, at: number, axes: number, transfer: TransferFields): Layout {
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
  const layout = Layout.strided(transfer.type, transfer.offset, counts, strides);
  transfer.first = view.getUint32(at + 4, true);
  if (layout.length < ADDRESSES && transfer.first + transfer.count <= layout.length) return layout;
  throw new ProtocolError("elements beyond their shape");
}

function readIndexed(view: DataView, at: number, { type, count }: TransferFields): Layout {
  const index = allocate(count);
  let low = ADDRESSES - 1;
  let high = 0;
  for (let k = 0; k < count; k++) {
    const position = (index[k] = view.getUint32(at + 4 * k, true));
    if (position < low) low = position;
    if (position > high) high = position;
  }
  return Layout.indexed(type, 0, index, small(low), small(high + SIZE[type]));
}

function readRuns(view: DataView, at: number, runs: number, { type, count }: TransferFields): Layout {
  const index = allocate(runs);
  const ends = allocate(runs);
  for (let k = 0; k < runs; k++) {
    index[k] = view.getUint32(at + 8 + 8 * k, true);
    ends[k] = view.getUint32(at + 12 + 8 * k, true);
    if (ends[k] <= (k === 0 ? 0 : ends[k - 1])) throw new ProtocolError("the ends of runs do not rise");
  }
  if (ends[runs - 1] === count && view.getUint32(at + 4) === 0) return Layout.runs(type, 0, index, ends);
  throw new ProtocolError("runs that do not match their record");
}

// One heap number in a layout would make V8 store that field of every layout as a double.
function small(integer: number): number {
  return (integer | 0) === integer ? integer | 0 : integer;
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
