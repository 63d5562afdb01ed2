// The addresses by which the checker knows a script's arrays. The private copy of a separate window may be any array, so
// its buffer gets addresses of its own, above those of the image's memory.

import { roundUp } from "../../../transport/shm/process-memory.js";
import { self } from "../../rma/image.js";

/** The address of an array that no other image's transfers can meet. */
export const UNWATCHED = -1;

const FIRST_BASE = 2 ** 32;

export class ViewAddresses {
  /** Runs when arrays that were `UNWATCHED` get addresses. */
  onChange: (() => void) | undefined;
  private readonly bases = new WeakMap<ArrayBufferLike, number>();
  private next = FIRST_BASE;

  of(value: unknown): number {
    if (!ArrayBuffer.isView(value)) return UNWATCHED;
    // No heap starts at address 0, and asking a small array for its buffer is slow.
    if (value.byteOffset > 0 && value.buffer === self.memory.buffer) return value.byteOffset;
    const base = this.next > FIRST_BASE ? this.bases.get(value.buffer) : undefined;
    return base === undefined ? UNWATCHED : base + value.byteOffset;
  }

  has(value: unknown): value is ArrayBufferView {
    return this.of(value) !== UNWATCHED;
  }

  /** Gives the address of `view`, which has one from now on. */
  watch(view: ArrayBufferView): number {
    if (!this.has(view)) {
      const { buffer } = view as ArrayBufferView;
      this.bases.set(buffer, this.next);
      this.next += roundUp((buffer as ArrayBuffer).maxByteLength ?? buffer.byteLength, 8) + 8;
      this.onChange?.();
    }
    return this.of(view);
  }
}
