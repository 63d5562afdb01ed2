import type { Kernels } from "./kernels.js";
import type { WasmMemory } from "./wasm-memory.js";

/** The count of used units comes first; the tree of assembly/allocator.ts follows. */
const HEADER_BYTES = 8;

/**
 * Keeps track of which of `units` units are free. Every call takes O(log units). All of its state is in the
 * `treeBytes(units)` bytes at `treeAddress`, where zeros mean that all is free. One thread at a time may use it.
 */
export class Allocator {
  private readonly kernels: Kernels;
  private readonly used: Int32Array;
  private readonly tree: number;

  constructor(
    memory: WasmMemory,
    treeAddress: number,
    readonly units: number,
  ) {
    this.kernels = memory.kernels;
    this.used = new Int32Array(memory.buffer, treeAddress, 1);
    this.tree = treeAddress + HEADER_BYTES;
  }

  static treeBytes(units: number): number {
    // For each leaf of 64 units, a word of the bitmap and two nodes.
    return HEADER_BYTES + Math.max(1, Math.ceil(units / 64)) * (8 + 2 * 12);
  }

  get free(): number {
    return this.units - this.used[0];
  }

  /** The length of the longest free run. */
  get largest(): number {
    return this.kernels.largest(this.tree, this.units);
  }

  /** The first start, at or after `from`, of `count` free units; or -1. */
  lowest(count: number, from: number): number {
    if (!(from + count <= this.units)) return -1;
    return count === 0 ? from : this.kernels.lowest(this.tree, this.units, count, from);
  }

  /** The last start of `count` free units; or -1. */
  highest(count: number): number {
    return count <= this.units ? this.kernels.highest(this.tree, this.units, count) : -1;
  }

  claim(start: number, count: number): void {
    this.mark(start, count, true);
    this.used[0] += count;
  }

  release(start: number, count: number): void {
    this.mark(start, count, false);
    this.used[0] -= count;
  }

  private mark(start: number, count: number, used: boolean): void {
    if (count === 0) return;
    const end = start + count;
    const inside = start >= 0 && count > 0 && end <= this.units;
    if (!inside || !this.kernels.mark(this.tree, this.units, start, end, used ? 1 : 0)) {
      throw new RangeError(`units ${start}..${end} of ${this.units} are not all ${used ? "free" : "in use"}`);
    }
  }
}
