import { Port } from "../../assembly/port.js";
import { DEFAULT_HEAP } from "../job/options.js";
import { heapOfProgram } from "./guest-heap.js";
import { isCompiled } from "./program.js";

const MiB = 2 ** 20;
/** Below this, an address is a small integer to V8. Above it, arithmetic on addresses allocates. */
const QUICK_BYTES = 2 ** 31;
/** Beside its heap an image has a port, buffers of less than 2 MiB, and an allocator's tree of 1/128 of the heap. */
const FIXED_BYTES = Port.Bytes + 2 * MiB;

/** The largest heap with which all the images lie in the quick part of one Wasm memory, but at least DEFAULT_HEAP. */
export function roomyHeap(images: number): number {
  // Windows would commit all of its pages at the start.
  if (process.platform === "win32") return DEFAULT_HEAP;
  return Math.max(DEFAULT_HEAP, Math.floor(((QUICK_BYTES / images - FIXED_BYTES) * 128) / 129 / MiB) * MiB);
}

/** The heap of the program at `url`, where its user has given none. A compiled one has a memory for each image. */
export function defaultHeap(url: string, images: number): number {
  return isCompiled(url) ? (heapOfProgram(url) ?? DEFAULT_HEAP) : roomyHeap(images);
}
