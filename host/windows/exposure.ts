import { FixedSlot } from "../../transport/memory/segment-table.js";
import { fail } from "../base/call.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { WindowMirror, Pass } from "./mirror.js";

/** In the unified model a window is one piece of memory. In the separate one, it has a private and a public copy. */
export type WindowModel = "unified" | "separate";

/** What an image asks of its own part. */
export interface PartRequest {
  readonly dispUnit: number;
  readonly required: WindowModel | undefined;
}

/** What a window is to lie over: the program's memory, or this many new bytes. */
export type Backing = Uint8Array | number;

const ALIGNMENT = 8;

export function sizeOf(backing: Backing): number {
  return typeof backing === "number" ? backing : backing.length;
}

/** Whether other images can reach `backing` where it lies. */
export function isReachable(backing: Backing): boolean {
  if (typeof backing === "number" || self.heap.has(backing)) return true;
  // All of a compiled program's own memory, which lies below its heap, is in their reach too.
  const { table, base } = self.heap;
  const isGuest = table.fault(FixedSlot.Guest, 1) === 0;
  return isGuest && backing.buffer === self.memory.buffer && backing.byteOffset + backing.length <= base;
}

/** Throws for `required: "unified"`. `whose` memory is out of reach. */
export function refuseUnified(whose: string): never {
  const remedy = "use the `local` of a coarray or a local array, or let the window allocate";
  return fail("INVALID_ARGUMENT", `the unified model is required, but no other image can reach ${whose}: ${remedy}`);
}

export function refuseRevoked(): never {
  return fail("USE_AFTER_FREE", "the array that the window lies over has been freed");
}

/** This image's part of a window: the memory that the program uses, and the memory that transfers reach. */
export class Exposure {
  /** Where the segment that others name starts. It is aligned, so that they can tell which elements are. */
  readonly address: number;
  /** The bytes in that segment before the window. */
  readonly skew: number;
  readonly size: number;
  /** Runs if the array that transfers reach is freed before the window is. */
  onRevoke: (() => void) | undefined;
  private closed = false;
  private revoked = false;
  private readonly unwatch: (() => void) | null;

  private constructor(
    readonly local: Uint8Array,
    shared: Uint8Array,
    private readonly block: Segment | null,
    readonly mirror: WindowMirror | null,
  ) {
    this.skew = shared.byteOffset % ALIGNMENT;
    this.address = shared.byteOffset - this.skew;
    this.size = shared.length;
    const lender = local === shared && block !== null ? null : self.heap.blockUnder(local);
    this.unwatch = lender && self.heap.watch(lender, () => this.revoke());
  }

  /** Null if the heap has no room. */
  static of(backing: Backing, model: WindowModel): Exposure | null {
    if (typeof backing !== "number" && model === "unified") {
      // In this model, only an empty array can be out of reach.
      const shared = isReachable(backing) ? backing : new Uint8Array(self.memory.buffer, self.heap.base, 0);
      return new Exposure(backing, shared, null, null);
    }
    const block = self.heap.allocateLocal(sizeOf(backing));
    if (block === null) return null;
    const shared = new Uint8Array(self.memory.buffer, block.address, block.bytes);
    if (model === "unified") return new Exposure(shared, shared, block, null);
    const local = typeof backing === "number" ? new Uint8Array(backing) : backing;
    return new Exposure(local, shared, block, new WindowMirror(local, shared));
  }

  /** Whether transfers reach memory that has another name too. */
  get borrowed(): boolean {
    return this.block === null;
  }

  /** `segment` is the name by which other images know the part. */
  label(segment: Segment, name: string): void {
    self.heap.label(segment, { name, start: this.skew, size: 1, extents: [this.size] });
    if (this.mirror !== null) self.observer?.mirrored?.(segment, this.local);
  }

  checkLive(): void {
    if (this.revoked) refuseRevoked();
  }

  /** The program's memory, as `local` gives it. */
  view(): Uint8Array {
    this.checkLive();
    return this.local;
  }

  /** Leaves the program's memory with all that was put into the window. */
  close(): void {
    if (!this.closed && this.mirror?.intact) this.mirror.run(Pass.Refresh);
    this.closed = true;
  }

  release(): void {
    this.unwatch?.();
    if (this.block !== null) self.heap.release(this.block);
  }

  /** The block under `local` is about to be freed, and its next owner must get none of the window's stores. */
  private revoke(): void {
    this.revoked = true;
    if (this.mirror === null) this.onRevoke?.();
    else this.mirror.freed = true;
  }
}
