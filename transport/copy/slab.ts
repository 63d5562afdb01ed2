import { copyBytes } from "./bytes.js";

const SLAB_BYTES = 2 ** 13;
let slab = new ArrayBuffer(0);
let left = 0;

/**
 * A copy that the runtime keeps to itself, and not for long. Short ones share a buffer, since a buffer of their own
 * would cost more than all the rest of a message.
 */
export function briefCopy(source: Uint8Array, from: number, length: number): Uint8Array {
  const copy = length > SLAB_BYTES / 4 ? new Uint8Array(length) : carve(length);
  copyBytes(copy, 0, source, from, length);
  return copy;
}

function carve(length: number): Uint8Array {
  if (length > left) [slab, left] = [new ArrayBuffer(SLAB_BYTES), SLAB_BYTES];
  left = (left - length) & -8;
  return new Uint8Array(slab, left, length);
}
