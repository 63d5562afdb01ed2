import { copyBytes, uncleared } from "./bytes.js";

const SLAB_BYTES = 2 ** 13;
let slab = new ArrayBuffer(0);
let left = 0;

/**
 * A copy that the runtime keeps to itself, and not for long. Short ones share a buffer, since a buffer of their own
 * would cost more than all the rest of a message.
 */
export function briefCopy(source: Uint8Array, from: number, length: number): Uint8Array {
  if (length > SLAB_BYTES / 4) return wholeCopy(source.subarray(from, from + length));
  const copy = carve(length);
  copyBytes(copy, 0, source, from, length);
  return copy;
}

/** A copy that is the whole of its buffer, so that it can be posted, or given to the program. */
export function wholeCopy(source: Uint8Array): Uint8Array {
  const copy = new Uint8Array(uncleared(source.length));
  copyBytes(copy, 0, source, 0, source.length);
  return copy;
}

function carve(length: number): Uint8Array {
  if (length > left) [slab, left] = [new ArrayBuffer(SLAB_BYTES), SLAB_BYTES];
  left = (left - length) & -8;
  return new Uint8Array(slab, left, length);
}
