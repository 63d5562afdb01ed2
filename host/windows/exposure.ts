import { bytesOf } from "../base/elements.js";
import { checkInteger } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Segment } from "../rma/heap.js";
import { Mirror, Pass } from "./mirror.js";
import type { WindowModel } from "./options.js";

/** What a window is to lie over: the program's memory, or this many new bytes. */
export type Backing = Uint8Array | number;

const ALIGNMENT = 8;

export function checkMemory(memory: unknown): Uint8Array {
  if (ArrayBuffer.isView(memory)) return memory.byteLength === 0 ? new Uint8Array(0) : bytesOf(memory);
  return fail("INVALID_ARGUMENT", `the memory must be a typed array or a DataView, not ${show(memory)}`);
}

export function checkSize(bytes: unknown): number {
  return checkInteger(bytes, "the size", 0);
}

export function sizeOf(backing: Backing): number {
  return typeof backing === "number" ? backing : backing.length;
}

/** Whether other images can reach `backing` where it lies. */
export function isInHeap(backing: Backing): boolean {
  if (typeof backing === "number") return true;
  const { base, bytes } = self.heap;
  const { buffer, byteOffset, length } = backing;
  return buffer === self.memory.buffer && byteOffset >= base && byteOffset + length <= base + bytes;
}

/** This image's part of a window: the memory that the program uses, and the memory that transfers reach. */
export class Exposure {
  /** Where the segment that others name starts. It is aligned, so that they can tell which elements are. */
  readonly address: number;
  /** The bytes in that segment before the window. */
  readonly skew: number;
  readonly size: number;
  private closed = false;

  private constructor(
    readonly local: Uint8Array,
    shared: Uint8Array,
    private readonly block: Segment | null,
    readonly mirror: Mirror | null,
  ) {
    this.skew = shared.byteOffset % ALIGNMENT;
    this.address = shared.byteOffset - this.skew;
    this.size = shared.length;
  }

  /** Null if the heap has no room. */
  static of(backing: Backing, model: WindowModel): Exposure | null {
    if (typeof backing !== "number" && model === "unified") {
      // What is not in the heap is empty, in this model.
      const shared = isInHeap(backing) ? backing : new Uint8Array(self.memory.buffer, self.heap.base, 0);
      return new Exposure(backing, shared, null, null);
    }
    const block = self.heap.allocateLocal(sizeOf(backing));
    if (block === null) return null;
    const shared = new Uint8Array(self.memory.buffer, block.address, block.bytes);
    if (model === "unified") return new Exposure(shared, shared, block, null);
    const local = typeof backing === "number" ? new Uint8Array(backing) : backing;
    return new Exposure(local, shared, block, new Mirror(local, shared));
  }

  /** Whether transfers reach memory that has another name too. */
  get borrowed(): boolean {
    return this.block === null;
  }

  /** `segment` is the name by which other images know the part. */
  label(segment: Segment, name: string): void {
    self.heap.label(segment, { name, start: this.skew, size: 1, extents: [this.size] });
  }

  /** The program's memory, as `local` gives it. */
  view(): Uint8Array {
    if (this.mirror !== null) self.observer?.unseen?.("the private copy of a separate window");
    return this.local;
  }

  /** Leaves the program's memory with all that was put into the window. */
  close(): void {
    if (!this.closed && this.mirror?.intact) this.mirror.run(Pass.Refresh);
    this.closed = true;
  }

  release(): void {
    if (this.block !== null) self.heap.release(this.block);
  }
}
