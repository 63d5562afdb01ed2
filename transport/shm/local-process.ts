import { Control } from "./control.js";
import { Inbox } from "./inbox.js";
import { Mover } from "../copy/mover.js";
import { Placement } from "../memory/placement.js";
import { SegmentTable } from "../memory/segment-table.js";
import type { ProcessMemory, Slot } from "./process-memory.js";
import { SCRATCH_BYTES, WasmMemory } from "../memory/wasm-memory.js";

/** One thread's view of the process that it runs in. Views of other images are made when first needed. */
export class LocalProcess {
  readonly placement: Placement;
  readonly control: Control;
  readonly mover: Mover;
  private readonly first: number;
  private readonly thread: number;
  private readonly memories: (WasmMemory | undefined)[] = [];
  private readonly tables: (SegmentTable | undefined)[] = [];
  private readonly inboxes: (Inbox | undefined)[] = [];

  /** `image` is the image that this thread runs, or null for the one thread that serves them all. */
  constructor(
    readonly share: ProcessMemory,
    image: number | null,
  ) {
    this.placement = new Placement(share.starts);
    this.first = share.starts[share.process];
    this.thread = image === null ? share.slots.length : image - this.first;
    this.control = new Control(share.control, this.first, share.slots.length);
    this.mover = new Mover(this.memory(image ?? this.first), (memory) => this.memoryHolding(memory));
  }

  has(image: number): boolean {
    return image >= this.first && image < this.first + this.share.slots.length;
  }

  slot(image: number): Slot {
    return this.share.slots[image - this.first];
  }

  memory(image: number): WasmMemory {
    return this.memoryAt(this.slot(image).memory);
  }

  /** The memory that `buffer` is a view of, if this thread has opened it. */
  memoryHolding(buffer: ArrayBufferLike): WasmMemory | undefined {
    for (const memory of this.memories) if (memory?.buffer === buffer) return memory;
    return undefined;
  }

  /** The address of the locks that make accumulates and atomics on `image` atomic with each other. */
  stripeLocks(image: number): number {
    return this.slot(image).base + this.share.geometry.stripeLocks;
  }

  /** Frees the stripe locks that a stack overflow has left this thread holding. */
  abandonLocks(): void {
    const { stripeLocks, twinLock } = this.share.geometry;
    for (const { memory, base } of this.share.slots) {
      for (const locks of [stripeLocks, twinLock])
        if (locks > 0) this.memories[memory]?.kernels.unlockOwn(base + locks);
    }
  }

  segments(image: number): SegmentTable {
    return (this.tables[image - this.first] ??= new SegmentTable(this.slot(image).segments));
  }

  inbox(image: number): Inbox {
    return (this.inboxes[image - this.first] ??= new Inbox(this.slot(image).inbox));
  }

  private memoryAt(index: number): WasmMemory {
    const { memory: wasm, scratch } = this.share.memories[index];
    return (this.memories[index] ??= new WasmMemory(wasm, this.share.kernels, scratch + this.thread * SCRATCH_BYTES));
  }
}
