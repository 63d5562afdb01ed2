import { Allocator } from "../../transport/memory/allocator.js";
import type { Endpoint } from "../../transport/shm/endpoint.js";
import { FixedSlot, GENERATIONS, SLOTS, type SegmentTable } from "../../transport/memory/segment-table.js";
import { GRANULE } from "../../transport/shm/process-memory.js";
import { fail, protect } from "../base/call.js";
import { raiseHeap } from "../base/heap-setting.js";
import { showBytes } from "../base/phrases.js";
import { BlockIndex } from "./block-index.js";
import type { Observer, SegmentId, SegmentLabel } from "./observer.js";

/** A name by which other images can reach some of this image's memory. */
export interface Segment extends SegmentId {
  /** In this image's memory. */
  readonly address: number;
  readonly bytes: number;
}

/** Where this image has room for a symmetric block. The granule is -1 if it has none. */
export interface Proposal extends SegmentId {
  readonly granule: number;
}

/**
 * One image's heap and its segments. Symmetric blocks take the lowest free space and slots, and local ones the
 * highest, so the two meet only when the heap is nearly full. New blocks hold zeros.
 */
export class Heap {
  /** The address of offset 0. */
  readonly base: number;
  readonly bytes: number;
  readonly table: SegmentTable;
  private readonly granules: Allocator;
  private readonly slots: Allocator;
  private readonly blocks = new BlockIndex<Segment>();
  /** By a block's slot: what runs when the block is freed. */
  private readonly watchers = new Map<number, Set<() => void>>();
  /** Addresses that were never handed out. Zeroing them would only cost RAM. */
  private freshLow: number;
  private freshHigh: number;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly observer: Observer | null,
  ) {
    const { process, image, memory } = endpoint;
    const { geometry } = process.processMemory;
    this.base = process.slot(image).base;
    this.bytes = geometry.heapBytes;
    this.table = process.segments(image);
    this.granules = new Allocator(memory, this.base + geometry.heapTree, this.bytes / GRANULE);
    this.slots = new Allocator(memory, this.base + geometry.slotTree, SLOTS);
    this.slots.claim(0, FixedSlot.Count);
    this.freshLow = this.base;
    this.freshHigh = this.base + this.bytes;
  }

  /** The lowest place at or after the one given. */
  propose(bytes: number, fromGranule: number, fromSlot: number): Proposal {
    const slot = this.slots.lowest(1, fromSlot);
    if (slot < 0 || bytes > this.bytes) return { granule: -1, slot: 0, generation: 0 };
    const granule = this.granules.lowest(granulesFor(bytes), fromGranule);
    return { granule, slot, generation: this.table.lastGeneration(slot) + 1 };
  }

  claim({ granule, slot, generation }: Proposal, bytes: number, isPrivate = false): Segment {
    const address = this.base + granule * GRANULE;
    this.granules.claim(granule, granulesFor(bytes));
    this.clear(address, address + granulesFor(bytes) * GRANULE);
    const block = this.open(slot, generation, address, bytes, isPrivate);
    this.blocks.add(block);
    this.observer?.allocated?.(block);
    return block;
  }

  /** Null if there is no room. */
  allocateLocal(bytes: number, isPrivate = false): Segment | null {
    const slot = this.slots.highest(1);
    const granule = bytes > this.bytes ? -1 : this.granules.highest(granulesFor(bytes));
    if (slot < 0 || granule < 0) return null;
    return this.claim({ granule, slot, generation: this.table.lastGeneration(slot) + 1 }, bytes, isPrivate);
  }

  /** A further name for memory that is already in use; end it with `withdraw`. Null if no slot is free. */
  expose(address: number, bytes: number): Segment | null {
    const slot = this.slots.highest(1);
    return slot < 0 ? null : this.open(slot, this.table.lastGeneration(slot) + 1, address, bytes, false);
  }

  /** Whether `view` shows a part of this heap, which may have been freed. */
  has({ buffer, byteOffset, byteLength }: ArrayBufferView): boolean {
    const { base, bytes } = this;
    return buffer === this.endpoint.memory.buffer && byteOffset >= base && byteOffset + byteLength <= base + bytes;
  }

  /** The block that `view` lies in. Null if it is empty, or lies outside this heap. */
  blockUnder(view: ArrayBufferView): Segment | null {
    if (view.byteLength === 0 || !this.has(view)) return null;
    const block = this.blocks.holding(view.byteOffset);
    if (block !== undefined && view.byteOffset + view.byteLength <= block.address + block.bytes) return block;
    return fail("USE_AFTER_FREE", "the memory is a view of an array that has been freed");
  }

  /** Has `watcher` run just before `block` is freed. Returns what cancels that. */
  watch({ slot }: Segment, watcher: () => void): () => void {
    const watchers = this.watchers.get(slot) ?? new Set();
    this.watchers.set(slot, watchers.add(watcher));
    return () => watchers.delete(watcher);
  }

  /** Says how a segment reads as an array, for the race checker's reports. */
  label(segment: Segment, label: SegmentLabel): void {
    this.observer?.named?.(segment, label);
  }

  withdraw({ slot, generation }: Segment): void {
    this.observer?.freed?.({ slot, generation });
    this.table.close(slot);
    // A slot whose generations are used up is retired, so that no old reference can ever come true again.
    if (generation < GENERATIONS - 1) this.slots.release(slot, 1);
  }

  release(block: Segment): void {
    protect(() => {
      // A started get may still be on its way into the block.
      this.endpoint.awaitGets();
      if (this.watchers.size > 0) {
        this.watchers.get(block.slot)?.forEach((watcher) => watcher());
        this.watchers.delete(block.slot);
      }
      this.blocks.delete(block);
      this.withdraw(block);
      this.granules.release((block.address - this.base) / GRANULE, granulesFor(block.bytes));
    });
  }

  /** Whether a block could have `bytes` bytes where it lies. */
  canResize(block: Segment, bytes: number): boolean {
    const [end, more] = this.growth(block, bytes);
    return more <= 0 || this.granules.lowest(more, end) === end;
  }

  resize(block: Segment, bytes: number): Segment {
    const [end, more] = this.growth(block, bytes);
    if (more < 0) this.granules.release(end + more, -more);
    if (more > 0) {
      this.granules.claim(end, more);
      this.clear(this.base + end * GRANULE, this.base + (end + more) * GRANULE);
    }
    this.table.open(block.slot, block.generation, block.address, bytes, false);
    const resized = { ...block, bytes };
    this.blocks.delete(block);
    this.blocks.add(resized);
    this.observer?.allocated?.(resized);
    return resized;
  }

  /** The cause of an OUT_OF_MEMORY error on this image. */
  describeShortage(bytes: number): string {
    if (this.slots.free === 0) return `an image can hold at most ${SLOTS - FixedSlot.Count} allocations at a time`;
    const free = this.granules.free * GRANULE;
    const largest = this.granules.largest * GRANULE;
    const pieces = largest < free ? `, at most ${showBytes(largest)} in one piece` : "";
    return (
      `asked for ${showBytes(bytes)}, but the heap of ${showBytes(this.bytes)} has ${showBytes(free)} free${pieces}; ` +
      `free something, or ${raiseHeap()}`
    );
  }

  /** The granule after a block, and how many more it needs for `bytes`. */
  private growth(block: Segment, bytes: number): [end: number, more: number] {
    const held = granulesFor(block.bytes);
    return [(block.address - this.base) / GRANULE + held, granulesFor(bytes) - held];
  }

  private open(slot: number, generation: number, address: number, bytes: number, isPrivate: boolean): Segment {
    this.slots.claim(slot, 1);
    this.table.open(slot, generation, address, bytes, isPrivate);
    return { slot, generation, address, bytes };
  }

  private clear(low: number, high: number): void {
    const { freshLow, freshHigh } = this;
    const { process, memory } = this.endpoint;
    if (high <= freshLow || low >= freshHigh) return process.zero(memory, low, high);
    if (low < freshLow) process.zero(memory, low, freshLow);
    if (high > freshHigh) process.zero(memory, freshHigh, high);
    if (low - freshLow > freshHigh - high) this.freshHigh = low;
    else this.freshLow = Math.min(high, freshHigh);
  }
}

/** An empty block takes one too, so that it has an offset of its own. */
function granulesFor(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / GRANULE));
}
