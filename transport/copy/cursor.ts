import { Layout } from "./layout.js";
import { isWasm, type WasmMemory } from "../memory/wasm-memory.js";
import { SIZE, type TypeCode } from "../memory/types.js";
import type { Views } from "../memory/views.js";

/** A position in a layout, and the regular piece that starts there. Whatever moves elements advances it. */
export class Cursor {
  readonly memory: WasmMemory | null;
  readonly size: number;
  /** Set if every element has an offset of its own. `address` is then what they count from, and `stride` is 0. */
  readonly index: Uint32Array | null;
  address = 0;
  stride = 0;
  /** Elements in a row of the piece. */
  count = 0;
  rows = 1;
  /** Bytes from one row to the next. */
  pitch = 0;
  /** In a list of runs, the one that holds the piece. */
  run = 0;

  constructor(
    readonly store: Views,
    readonly base: number,
    readonly layout: Layout,
    public position: number,
  ) {
    this.memory = isWasm(store) ? store : null;
    this.size = SIZE[layout.type];
    this.index = layout.ends === null ? layout.index : null;
  }

  /** `count` packed elements at `offset` in the thread's scratch area. */
  static scratch(memory: WasmMemory, offset: number, type: TypeCode, count: number): Cursor {
    return new Cursor(memory, memory.scratch, Layout.contiguous(type, offset, count), 0);
  }

  /** Gives both cursors the largest piece of one shape that has at most `limit` elements. */
  static align(a: Cursor, b: Cursor, limit: number): void {
    a.seek();
    b.seek();
    const count = Math.min(a.count, b.count, limit);
    a.fold(count);
    b.fold(count);
    a.rows = b.rows = Math.min(a.rows, b.rows, Math.floor(limit / count));
  }

  /** Steps over the piece that the two were aligned on, and returns its length. */
  static advance(a: Cursor, b: Cursor): number {
    const done = a.count * a.rows;
    a.position += done;
    b.position += done;
    return done;
  }

  /** Whether it is one element, over and over. */
  get repeats(): boolean {
    return this.layout.counts.length === 1 && this.layout.strides[0] === 0;
  }

  /** Of element `k` in the first row of the piece. */
  addressOf(k: number): number {
    return this.address + (this.index === null ? k * this.stride : this.index[this.position + k]);
  }

  clone(): Cursor {
    return new Cursor(this.store, this.base, this.layout, this.position);
  }

  /** The lowest address that the next `count` elements can have. */
  low(count: number): number {
    const { counts, strides, offset, low } = this.layout;
    if (counts.length !== 1) return this.base + low;
    return this.base + offset + strides[0] * (strides[0] < 0 ? this.position + count - 1 : this.position);
  }

  /** The next `count` elements end at or before this address. */
  high(count: number): number {
    const { counts, strides, high } = this.layout;
    if (counts.length !== 1) return this.base + high;
    return this.low(count) + Math.abs(strides[0]) * (count - 1) + this.size;
  }

  /** Finds the piece that starts at `position`. */
  seek(): void {
    const { layout, position } = this;
    if (position >= layout.length) throw new RangeError(`element ${position} is beyond a layout of ${layout.length}`);
    this.address = this.base + layout.offset;
    this.rows = 1;
    if (layout.index === null) this.seekStrided(layout.counts, layout.strides);
    else if (layout.ends !== null) this.seekRun(layout.index, layout.ends);
    else this.count = layout.length - position;
  }

  private seekStrided(counts: readonly number[], strides: readonly number[]): void {
    const last = counts.length - 1;
    let rest = this.position;
    for (let axis = last; axis >= 0; axis--) {
      const outer = rest < counts[axis] ? 0 : Math.floor(rest / counts[axis]);
      const at = rest - outer * counts[axis];
      rest = outer;
      this.address += at * strides[axis];
      if (axis === last) {
        this.count = counts[axis] - at;
        this.stride = strides[axis];
      } else if (axis === last - 1 && this.count === counts[last]) {
        this.rows = counts[axis] - at;
        this.pitch = strides[axis];
      }
    }
  }

  private seekRun(index: Uint32Array, ends: Uint32Array): void {
    const position = this.position;
    if (ends[this.run] <= position && ends[++this.run] <= position) this.run = runOf(ends, position, this.run);
    const run = this.run;
    this.address += index[run] + (position - (run === 0 ? 0 : ends[run - 1])) * this.size;
    this.stride = this.size;
    this.count = ends[run] - position;
  }

  /** Cuts a long row into rows of `count`. */
  private fold(count: number): void {
    if (count === this.count) return;
    this.rows = this.index === null ? Math.floor(this.count / count) : 1;
    this.pitch = count * this.stride;
    this.count = count;
  }
}

/** The run, from `first` on, that holds element `position`; or the number of runs, if none does. */
export function runOf(ends: Uint32Array, position: number, first: number): number {
  for (let last = ends.length; first < last;) {
    const middle = (first + last) >>> 1;
    if (ends[middle] <= position) first = middle + 1;
    else last = middle;
  }
  return first;
}
