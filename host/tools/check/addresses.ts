// The addresses by which the checker knows a script's arrays. Any array may be the private copy of a separate window, or
// take the result of a started get. Its buffer then gets addresses of its own, above those of the image's memory.

import { roundUp } from "../../../transport/shm/process-memory.js";
import { isInImageMemory } from "../../rma/image.js";
import { REGION_PAGE } from "./regions.js";

/** The address of an array that no transfer can meet. */
export const UNWATCHED = -1;

const FIRST_BASE = 2 ** 32;

export class ViewAddresses {
  /** Runs when arrays get addresses, or lose them. */
  onChange: (() => void) | undefined;
  private readonly buffers = new WeakMap<ArrayBufferLike, { readonly base: number; watchers: number }>();
  private bufferCount = 0;
  private next = FIRST_BASE;

  of(value: unknown): number {
    if (!ArrayBuffer.isView(value)) return UNWATCHED;
    if (isInImageMemory(value)) return value.byteOffset;
    const watched = this.bufferCount > 0 ? this.buffers.get(value.buffer) : undefined;
    return watched === undefined ? UNWATCHED : watched.base + value.byteOffset;
  }

  has(value: unknown): value is ArrayBufferView {
    return this.of(value) !== UNWATCHED;
  }

  /** Gives the address of `view`, which it keeps until each such call has had its `unwatch`. */
  watch(view: ArrayBufferView): number {
    if (isInImageMemory(view)) return view.byteOffset;
    const watched = this.buffers.get(view.buffer) ?? this.add(view.buffer);
    watched.watchers++;
    return watched.base + view.byteOffset;
  }

  unwatch(buffer: ArrayBufferLike): void {
    if (--this.buffers.get(buffer)!.watchers > 0) return;
    this.buffers.delete(buffer);
    this.bufferCount--;
    this.onChange?.();
  }

  private add(buffer: ArrayBufferLike): { readonly base: number; watchers: number } {
    const watched = { base: this.next, watchers: 0 };
    this.buffers.set(buffer, watched);
    this.bufferCount++;
    // Buffers that shared a page would be searched one by one.
    this.next += roundUp(capacityOf(buffer) + 1, REGION_PAGE);
    this.onChange?.();
    return watched;
  }
}

export function capacityOf(buffer: ArrayBufferLike): number {
  return (buffer as ArrayBuffer).maxByteLength ?? buffer.byteLength;
}
