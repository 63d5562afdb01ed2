import { rangesMeet } from "./overlap.js";

/** The most elements for which `moveDoubles` is the quickest way. */
export const SMALL_COUNT = 48;

/**
 * Copies a few elements between a Wasm memory and a Float64Array, the commonest small transfer. It needs no view of
 * the array and never asks for its buffer, which a small array has yet to allocate. Offsets and strides are in bytes.
 *
 * Returns false if the sides may overlap or are not aligned, or on meeting a NaN, whose bits a JavaScript number
 * need not keep. Doing the copy again in another way is then harmless.
 */
export function moveDoubles(
  target: Float64Array, to: number, toStride: number, source: Float64Array, from: number, fromStride: number,
  count: number,
): boolean {
  if (((to | toStride | from | fromStride) & 7) !== 0) return false;
  if (rangesMeet(8, target.byteOffset + to, toStride, source.byteOffset + from, fromStride, count)) return false;
  const toStep = toStride / 8;
  const fromStep = fromStride / 8;
  for (to /= 8, from /= 8; count > 0; count--, to += toStep, from += fromStep) {
    const value = source[from];
    if (value !== value) return false;
    target[to] = value;
  }
  return true;
}
