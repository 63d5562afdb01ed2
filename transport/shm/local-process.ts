import { Port } from "../../assembly/port.js";
import { Mover } from "../copy/mover.js";
import { Placement } from "../memory/placement.js";
import { SegmentTable } from "../memory/segment-table.js";
import { SCRATCH_BYTES, WasmMemory } from "../memory/wasm-memory.js";
import { Control, DOORBELL_BYTES } from "./control.js";
import { THREAD_FUTEX } from "./futex.js";
import { Inbox } from "./inbox.js";
import type { MappedCalls } from "./mapping.js";
import { OwnedMutexes } from "./mutexes.js";
import { PAGE, roundUp, systemOffsets, type ProcessMemory, type ImageSlot } from "./process-memory.js";

/** Less than this is zeroed without asking whether it is in RAM. */
const LEAST_DISCARD_BYTES = 2 * PAGE;

/**
 * One thread's view of the images in its reach: those of its process, and of the processes that share memory with it.
 * Views of other images are made when first needed.
 */
export class LocalProcess {
  readonly placement: Placement;
  readonly control: Control;
  readonly mover: Mover;
  readonly mutexes: OwnedMutexes;
  /** The memory that holds the ports of all the images in reach. */
  readonly common: WasmMemory;
  /** Present where this image's pages are shared: zeroes some by giving them back, and returns whether it has. */
  discard: ((pages: Uint8Array) => boolean) | undefined;
  /** Among the threads of this process. */
  private readonly thread: number;
  private readonly memories: (WasmMemory | undefined)[] = [];
  private readonly tables: (SegmentTable | undefined)[] = [];
  private readonly inboxes: (Inbox | undefined)[] = [];

  /** `image` is the image that this thread runs, or null for the progress thread. Mapped memory needs `calls`. */
  constructor(
    readonly processMemory: ProcessMemory,
    image: number | null,
    readonly calls?: MappedCalls,
  ) {
    const { starts, process, slots } = processMemory;
    const [first, count] = [starts[process], starts[process + 1] - starts[process]];
    this.placement = new Placement(starts);
    this.thread = image === null ? count : image - first;
    this.mutexes = new OwnedMutexes(processMemory, this.placement, image ?? this.placement.images + process, calls);
    this.common = this.memoryAt(processMemory.common);
    const doorbells = slots.map(
      (slot) => new Int32Array(this.common.buffer, slot!.port + Port.Rings, DOORBELL_BYTES / 4),
    );
    this.control = new Control(processMemory.control, first, count, doorbells, calls ?? THREAD_FUTEX);
    this.control.onFailure = () => this.flagFailure();
    this.discard = calls?.discard;
    this.mover = new Mover(this.memory(image ?? first), (memory) => this.memoryHolding(memory));
  }

  /** Whether `image` is in reach by load and store. */
  has(image: number): boolean {
    return this.processMemory.slots[image] !== undefined;
  }

  /** Equal for images that are in reach of each other. */
  domainOf(image: number): number {
    return this.processMemory.domains[this.placement.processOf(image)];
  }

  slot(image: number): ImageSlot {
    return this.processMemory.slots[image]!;
  }

  memory(image: number): WasmMemory {
    return this.memoryAt(this.slot(image).memory);
  }

  /** The memory that `buffer` is a view of, if this thread has opened it. */
  memoryHolding(buffer: ArrayBufferLike): WasmMemory | undefined {
    for (const memory of this.memories) if (memory?.buffer === buffer) return memory;
    return undefined;
  }

  /** The image in reach whose memory `view` shows, or -1. */
  imageHolding({ buffer, byteOffset }: ArrayBufferView): number {
    const { slots, memories, geometry } = this.processMemory;
    const memory = memories.findIndex((entry) => entry.memory.buffer === buffer);
    if (memory < 0) return -1;
    return slots.findIndex((slot) => slot?.memory === memory && byteOffset < slot.base + geometry.slotBytes);
  }

  /** The address of the locks that make accumulates and atomics on `image` atomic with each other. */
  stripeLocks(image: number): number {
    return this.slot(image).base + this.processMemory.geometry.stripeLocks;
  }

  /** The address of a word in the memory of `image` that is set once any image has failed. */
  failureFlag(image: number): number {
    const { geometry } = this.processMemory;
    return this.slot(image).base + geometry.system + systemOffsets(this.placement.images).failures;
  }

  segments(image: number): SegmentTable {
    return (this.tables[image] ??= new SegmentTable(this.slot(image).segments));
  }

  inbox(image: number): Inbox {
    return (this.inboxes[image] ??= new Inbox(this.common, this.slot(image).port));
  }

  /** Zeroes part of an image's memory. Pages that were never used go on costing no RAM. */
  zero(memory: WasmMemory, low: number, high: number): void {
    const [first, last] = [roundUp(low, PAGE), high - (high % PAGE)];
    // The kernel leaves alone what it reads as zeros, but a mapped page costs RAM once it is read.
    if (last - first >= LEAST_DISCARD_BYTES && this.discard?.(memory.bytes.subarray(first, last))) {
      memory.zero(low, first - low);
      low = last;
    }
    memory.zero(low, high - low);
  }

  private flagFailure(): void {
    for (const image of this.placement.imagesOf(this.processMemory.process)) {
      Atomics.store(this.memory(image).words, this.failureFlag(image) / 4, 1);
    }
  }

  private memoryAt(index: number): WasmMemory {
    const { kernels, memories } = this.processMemory;
    const { memory, scratch } = memories[index];
    return (this.memories[index] ??= new WasmMemory(
      memory,
      kernels,
      scratch + this.thread * SCRATCH_BYTES,
      this.mutexes,
    ));
  }
}
