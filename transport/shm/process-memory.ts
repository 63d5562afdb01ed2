import { Port } from "../../assembly/port.js";
import { Allocator } from "../memory/allocator.js";
import { Control } from "./control.js";
import { lockBytes } from "./lock-state.js";
import type { Mapper, ProcessId } from "./mapping.js";
import type { Placement } from "../memory/placement.js";
import { FixedSlot, SegmentTable, SLOTS } from "../memory/segment-table.js";
import { SCRATCH_BYTES, STRIPE_LOCK_BYTES } from "../memory/wasm-memory.js";

export const PAGE = 2 ** 16;
/** The unit of allocation, and so the alignment of every block. */
export const GRANULE = 64;
/** What one step of a collective can lend to the other images in reach. */
export const STAGING_BYTES = 2 ** 18;

/** An image's segment table lies outside Wasm memory, so as to leave that to the heap. */
const TABLE_BYTES = roundUp(SegmentTable.bytes, PAGE);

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
  readonly slotBytes: number;
}

/** Where one image lies: its place in a Wasm memory, its port in the common one, and its segment table. */
export interface ImageSlot {
  readonly memory: number;
  readonly base: number;
  readonly port: number;
  readonly segments: Int32Array;
}

/** All that the threads of one process reach by load and store. It can be posted to a worker. */
export interface ProcessMemory {
  readonly starts: readonly number[];
  readonly process: number;
  readonly kernels: WebAssembly.Module;
  readonly geometry: Geometry;
  /** `scratch` is the address of the first thread's scratch area. Those of the others follow. */
  readonly memories: readonly { readonly memory: WebAssembly.Memory; readonly scratch: number }[];
  /** Which memory holds the ports: the only one, if that has room for them, and otherwise one of their own. */
  readonly common: number;
  /** By image, for those in reach. They lie at the same addresses in every process of the domain. */
  readonly slots: readonly (ImageSlot | undefined)[];
  /** By process: the first process of its domain, which is all those that share memory with it. */
  readonly domains: readonly number[];
  /** By process, for those of this domain. Present only where it has several. */
  readonly peers?: readonly (ProcessId | null)[];
  readonly control: SharedArrayBuffer;
}

/** A compiled program takes one memory for each image, and the start of it. */
export interface GuestMemory {
  /** Bytes below the symmetric heap; a whole number of pages. */
  readonly reserved: number;
  /** Bytes after all else; a whole number of pages. */
  readonly extraBytes?: number;
  /** Present where the program may map the ports into its memory: makes untouched pages fit for that. */
  readonly share?: (pages: Uint8Array) => void;
}

/** The size of each of an image's three staging buffers. One must have room for a little from every image. */
export function stagingBytes(images: number): number {
  return STAGING_BYTES + 256 * images;
}

/** Offsets in the system segment. `pairs` and `consumed` are of SYNC IMAGES, and have a 32-bit count for each image. */
export function systemOffsets(images: number) {
  const nudges = 3 * stagingBytes(images);
  const lock = nudges + GRANULE;
  const pairs = lock + roundUp(lockBytes(images), GRANULE);
  return {
    staging: 0,
    nudges,
    tickets: nudges + 8,
    failures: nudges + 16,
    invitation: nudges + 24,
    lock,
    pairs,
    consumed: pairs + roundUp(4 * images, GRANULE),
  };
}

/** `fitting` is how many images one memory holds. Throws a RangeError that says what to change if it holds none. */
export function fitHeap(placement: Placement, heap: number, guest?: GuestMemory) {
  const geometry = measure(heap, placement.images);
  const first = guest?.reserved ?? PAGE;
  const everyProcess = [...Array(placement.processes).keys()];
  // Scratch areas are not mapped, so all processes use the same addresses, and the one with most threads sets the size.
  const scratchBytes = (Math.max(...everyProcess.map((other) => placement.imagesOf(other).length)) + 1) * SCRATCH_BYTES;
  const fitting = Math.floor((MEMORY_BYTES - first - scratchBytes) / geometry.slotBytes);
  if (fitting < 1) {
    const overhead = first + scratchBytes + measure(MEMORY_BYTES, placement.images).slotBytes - MEMORY_BYTES;
    const most = Math.floor((MEMORY_BYTES - overhead) / 2 ** 20);
    throw new RangeError(`a heap of ${heap} bytes does not fit a Wasm memory: give --heap at most ${most}M`);
  }
  return { geometry, first, everyProcess, scratchBytes, fitting };
}

/**
 * Reserves the memory of one process, or with `mapper` of its whole domain. Throws a RangeError that says what to change
 * if it cannot be had.
 */
export function createProcessMemory(
  placement: Placement,
  process: number,
  heap: number,
  kernels: WebAssembly.Module,
  guest?: GuestMemory,
  mapper?: Mapper,
): ProcessMemory {
  const { geometry, first, everyProcess, scratchBytes, fitting } = fitHeap(placement, heap, guest);
  const domain = mapper ? everyProcess.filter((other) => mapper.files[other]) : [process];
  const images = domain.flatMap((other) => placement.imagesOf(other));
  const perMemory = guest === undefined ? fitting : 1;
  const portBytes = images.length * Port.Bytes;
  const mostPorts = Math.floor((MEMORY_BYTES - PAGE - scratchBytes) / Port.Bytes);
  if (images.length > mostPorts) {
    throw new RangeError(
      `at most ${mostPorts} images can share memory: use more processes, with --transport websocket`,
    );
  }
  // The ports come first, where their addresses are small integers to V8.
  const together = !guest && first + portBytes + images.length * geometry.slotBytes + scratchBytes <= MEMORY_BYTES;
  const start = together ? first + portBytes : first;
  const memories: ProcessMemory["memories"][number][] = [];
  for (let k = 0; k < images.length; k += perMemory) {
    addMemory(start + Math.min(perMemory, images.length - k) * geometry.slotBytes, guest?.extraBytes);
  }
  if (!together) addMemory(PAGE + portBytes);
  const common = memories.length - 1;
  if (mapper === undefined) guest?.share?.(new Uint8Array(memories[common].memory.buffer, PAGE, portBytes));

  const slots: ImageSlot[] = [];
  images.forEach((image, k) => {
    const memory = Math.floor(k / perMemory);
    const base = start + (k % perMemory) * geometry.slotBytes;
    const port = PAGE + k * Port.Bytes;
    const buffer = reserve(() => new SharedArrayBuffer(TABLE_BYTES + PAGE));
    const table = new Uint8Array(buffer, mapper?.padding(buffer) ?? 0, TABLE_BYTES);
    const owner = placement.processOf(image);
    if (mapper !== undefined) {
      const low = guest === undefined ? base : 0;
      const pages = new Uint8Array(memories[memory].memory.buffer, low, base + geometry.slotBytes - low);
      let offset = (image - placement.starts[owner]) * (pages.length + Port.Bytes + TABLE_BYTES);
      for (const part of [pages, new Uint8Array(memories[common].memory.buffer, port, Port.Bytes), table]) {
        mapper.map(part, owner, offset);
        offset += part.length;
      }
    }
    slots[image] = { memory, base, port, segments: new Int32Array(buffer, table.byteOffset, SegmentTable.bytes / 4) };
    if (owner === process) openFixedSegments(slots[image], geometry, guest);
  });
  const control = new SharedArrayBuffer(Control.bytes(placement.images, placement.imagesOf(process).length));
  const { starts } = placement;
  const peers = mapper?.files;
  return { starts, process, kernels, geometry, memories, common, slots, domains: everyProcess, peers, control };

  function addMemory(scratch: number, extraBytes = 0): void {
    // Growing a shared memory races with its other threads, so it starts at full size.
    const pages = Math.ceil((scratch + scratchBytes + extraBytes) / PAGE);
    const memory = reserve(() => new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true }));
    memories.push({ memory, scratch });
  }

  function reserve<Memory>(allocate: () => Memory): Memory {
    try {
      return allocate();
    } catch (cause) {
      throw new RangeError(
        `cannot reserve memory for ${images.length} image(s) with ${geometry.heapBytes} bytes of heap each. ` +
          "A Wasm memory takes up to 10 GiB of address space: raise `ulimit -v`, or lower --heap so that fewer are needed",
        { cause },
      );
    }
  }
}

/** The most that `GuestMemory.reserved` can be, however the job is placed. */
export function roomForGuest(heap: number, images: number): number {
  const { slotBytes } = measure(heap, images);
  return Math.floor((MEMORY_BYTES - (images + 1) * SCRATCH_BYTES - slotBytes) / PAGE) * PAGE;
}

export function roundUp(value: number, unit: number): number {
  return Math.ceil(value / unit) * unit;
}

function measure(heap: number, images: number): Geometry {
  const heapBytes = roundUp(heap, GRANULE);
  const stripeLocks = roundUp(heapBytes, 4096);
  const system = stripeLocks + roundUp(STRIPE_LOCK_BYTES, 4096);
  const systemBytes = systemOffsets(images).consumed + images * 4;
  const heapTree = system + roundUp(systemBytes, GRANULE);
  const slotTree = heapTree + roundUp(Allocator.treeBytes(heapBytes / GRANULE), GRANULE);
  const slotBytes = roundUp(slotTree + Allocator.treeBytes(SLOTS), PAGE);
  return { heapBytes, stripeLocks, system, systemBytes, heapTree, slotTree, slotBytes };
}

function openFixedSegments({ base, segments }: ImageSlot, geometry: Geometry, guest?: GuestMemory): void {
  const table = new SegmentTable(segments);
  table.open(FixedSlot.System, 1, base + geometry.system, geometry.systemBytes, false);
  if (guest !== undefined) table.open(FixedSlot.Guest, 1, 0, base + geometry.heapBytes, false);
}
