import { Control } from "./control.js";
import { Inbox } from "./inbox.js";
import { Mover } from "./mover.js";
import { Placement } from "./placement.js";
import { RegionTable } from "./regions.js";
import type { Share, Slot } from "./share.js";
import { SCRATCH_BYTES, Space } from "./space.js";

/** One thread's view of the process that it runs in. Views of other images are made when first needed. */
export class LocalProcess {
  readonly placement: Placement;
  readonly control: Control;
  readonly mover: Mover;
  private readonly first: number;
  private readonly thread: number;
  private readonly spaces: (Space | undefined)[] = [];
  private readonly tables: (RegionTable | undefined)[] = [];
  private readonly inboxes: (Inbox | undefined)[] = [];

  /** `image` is the image that this thread runs, or null for the one thread that serves them all. */
  constructor(
    readonly share: Share,
    image: number | null,
  ) {
    this.placement = new Placement(share.starts);
    this.first = share.starts[share.process];
    this.thread = image === null ? share.slots.length : image - this.first;
    this.control = new Control(share.control, this.first, share.slots.length);
    this.mover = new Mover(this.space(image ?? this.first), (memory) => this.spaceHolding(memory));
  }

  has(image: number): boolean {
    return image >= this.first && image < this.first + this.share.slots.length;
  }

  slot(image: number): Slot {
    return this.share.slots[image - this.first];
  }

  space(image: number): Space {
    return this.spaceAt(this.slot(image).memory);
  }

  /** The memory that `buffer` is a view of, if this thread has opened it. */
  spaceHolding(buffer: ArrayBufferLike): Space | undefined {
    for (const space of this.spaces) if (space?.buffer === buffer) return space;
    return undefined;
  }

  /** The address of the locks that make accumulates and atomics on `image` atomic with each other. */
  stripeLocks(image: number): number {
    return this.slot(image).base + this.share.geometry.stripeLocks;
  }

  regions(image: number): RegionTable {
    return (this.tables[image - this.first] ??= new RegionTable(this.slot(image).regions));
  }

  inbox(image: number): Inbox {
    return (this.inboxes[image - this.first] ??= new Inbox(this.slot(image).inbox));
  }

  private spaceAt(index: number): Space {
    const { memory, scratch } = this.share.memories[index];
    return (this.spaces[index] ??= new Space(memory, this.share.kernels, scratch + this.thread * SCRATCH_BYTES));
  }
}
