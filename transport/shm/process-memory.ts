import { Allocator } from "../memory/allocator.js";
import { Control } from "./control.js";
import { Inbox } from "./inbox.js";
import { lockBytes } from "./lock-state.js";
import type { Placement } from "../memory/placement.js";
import { FixedSlot, SegmentTable, SLOTS } from "../memory/segment-table.js";
import { SCRATCH_BYTES, STRIPE_LOCK_BYTES } from "../memory/wasm-memory.js";

export const PAGE = 2 ** 16;
/** The unit of allocation, and so the alignment of every block. */
export const GRANULE = 64;
/** A buffer in the system region, for data that other images of the process read during a collective. */
export const STAGING_BYTES = 2 ** 21;
/** Each image has this many pairs of cache lines on which to announce its arrivals. */
export const ARRIVAL_CELLS = 2 ** 12;
export const ARRIVAL_CELL_BYTES = 128;

// One page short of 4 GiB, so that every length fits 32 bits.
const MEMORY_BYTES = 2 ** 32 - PAGE;

/** Offsets of the parts of an image's slot. The heap comes first, so that a guest's pointers end where it does. */
export interface Geometry {
  readonly heapBytes: number;
  readonly stripeLocks: number;
  readonly system: number;
  readonly systemBytes: number;
  readonly heapTree: number;
  readonly slotTree: number;
  /** Where a copy of the heap starts, and the lock on that; 0 unless the job is checked for races. */
  readonly twin: number;
  readonly twinLock: number;
  readonly slotBytes: number;
}

/** One image's part of a share. */
export interface Slot {
  readonly memory: number;
  readonly base: number;
  readonly segments: SharedArrayBuffer;
  readonly inbox: SharedArrayBuffer;
  readonly arrivals: SharedArrayBuffer;
}

/** All that the threads of one process share. It can be posted to a worker. */
export interface ProcessMemory {
  readonly starts: readonly number[];
  readonly process: number;
  readonly kernels: WebAssembly.Module;
  readonly geometry: Geometry;
  /** `scratch` is the address of the first thread's scratch area. Those of the others follow. */
  readonly memories: readonly { readonly memory: WebAssembly.Memory; readonly scratch: number }[];
  readonly slots: readonly Slot[];
  readonly control: SharedArrayBuffer;
}

/** A compiled program takes one memory for each image, and the start of it. */
export interface GuestMemory {
  /** Bytes below the symmetric heap; a whole number of pages. */
  readonly reserved: number;
}

/** Offsets in the system region. It ends with one 32-bit counter for each image of the job. */
export function systemOffsets(images: number): Record<"staging" | "nudges" | "tickets" | "lock" | "pairs", number> {
  const nudges = STAGING_BYTES;
  const lock = nudges + GRANULE;
  return { staging: 0, nudges, tickets: nudges + 8, lock, pairs: lock + roundUp(lockBytes(images), GRANULE) };
}

/** Reserves the memory of one process. Throws a RangeError that says what to change if it cannot be had. */
export function createProcessMemory(
  placement: Placement,
  process: number,
  heap: number,
  kernels: WebAssembly.Module,
  guest?: GuestMemory,
  twins = false,
): ProcessMemory {
  if (twins && guest !== undefined) {
    throw new Error("the race checker covers TypeScript and JavaScript programs, and not compiled ones");
  }
  const count = placement.imagesOf(process).length;
  const geometry = measure(heap, placement.images, twins);
  const first = guest?.reserved ?? PAGE;
  const scratchBytes = (count + 1) * SCRATCH_BYTES;
  const fitting = Math.floor((MEMORY_BYTES - first - scratchBytes) / geometry.slotBytes);
  if (fitting < 1) {
    const copies = geometry.twin === 0 ? 1 : 2;
    const overhead = first + scratchBytes + measure(MEMORY_BYTES, placement.images, false).slotBytes - MEMORY_BYTES;
    const most = Math.floor((MEMORY_BYTES - overhead) / copies / 2 ** 20);
    throw new RangeError(`a heap of ${heap} bytes does not fit a Wasm memory: give --heap at most ${most}M`);
  }
  const perMemory = guest === undefined ? fitting : 1;
  const memories: ProcessMemory["memories"][number][] = [];
  const slots: Slot[] = [];
  try {
    for (let k = 0; k < count; k++) {
      if (k % perMemory === 0) {
        const scratch = first + Math.min(perMemory, count - k) * geometry.slotBytes;
        // Growing a shared memory races with its other threads, so it starts at full size.
        const pages = Math.ceil((scratch + scratchBytes) / PAGE);
        memories.push({ memory: new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true }), scratch });
      }
      slots.push(createSlot(memories.length - 1, first + (k % perMemory) * geometry.slotBytes, geometry, guest));
    }
  } catch (cause) {
    throw new RangeError(
      `cannot reserve memory for ${count} image(s) with ${geometry.heapBytes} bytes of heap each. ` +
        "A Wasm memory takes up to 10 GiB of address space: raise `ulimit -v`, or lower --heap so that fewer are needed",
      { cause },
    );
  }
  const control = new SharedArrayBuffer(Control.bytes(placement.images, count));
  return { starts: placement.starts, process, kernels, geometry, memories, slots, control };
}

/** The most that `GuestMemory.reserved` can be, however the job is placed. */
export function roomForGuest(heap: number, images: number): number {
  const { slotBytes } = measure(heap, images, false);
  return Math.floor((MEMORY_BYTES - (images + 1) * SCRATCH_BYTES - slotBytes) / PAGE) * PAGE;
}

export function roundUp(value: number, unit: number): number {
  return Math.ceil(value / unit) * unit;
}

function measure(heap: number, images: number, twins: boolean): Geometry {
  const heapBytes = roundUp(heap, GRANULE);
  const stripeLocks = roundUp(heapBytes, 4096);
  const system = stripeLocks + roundUp(STRIPE_LOCK_BYTES, 4096);
  const systemBytes = systemOffsets(images).pairs + images * 4;
  const heapTree = system + roundUp(systemBytes, GRANULE);
  const slotTree = heapTree + roundUp(Allocator.treeBytes(heapBytes / GRANULE), GRANULE);
  const end = roundUp(slotTree + Allocator.treeBytes(SLOTS), PAGE);
  const [twinLock, twin] = twins ? [end, end + PAGE] : [0, 0];
  const slotBytes = twins ? roundUp(twin + heapBytes, PAGE) : end;
  return { heapBytes, stripeLocks, system, systemBytes, heapTree, slotTree, twin, twinLock, slotBytes };
}

function createSlot(memory: number, base: number, geometry: Geometry, guest?: GuestMemory): Slot {
  const segments = new SharedArrayBuffer(SegmentTable.bytes);
  const table = new SegmentTable(segments);
  table.open(FixedSlot.System, 1, base + geometry.system, geometry.systemBytes, false);
  if (guest !== undefined) table.open(FixedSlot.Guest, 1, 0, base + geometry.heapBytes, false);
  const arrivals = new SharedArrayBuffer(ARRIVAL_CELLS * ARRIVAL_CELL_BYTES);
  return { memory, base, segments, inbox: new SharedArrayBuffer(Inbox.bytes), arrivals };
}
