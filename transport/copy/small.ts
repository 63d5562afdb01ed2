/** The most elements for which `moveDoubles` is the quickest way. */
export const SMALL_COUNT = 16;

const held = new Float64Array(SMALL_COUNT);

/**
 * Copies a few elements between a Wasm memory and a Float64Array, the commonest small transfer. It asks the array for
 * neither its buffer nor its offset, which cost more than the copy: reading all before writing any allows any overlap.
 * Offsets and strides are in bytes.
 *
 * Returns false, having written nothing, if the elements are not aligned or one is a NaN, whose bits a JavaScript
 * number need not keep.
 */
export function moveDoubles(
  target: Float64Array,
  to: number,
  toStride: number,
  source: Float64Array,
  from: number,
  fromStride: number,
  count: number,
): boolean {
  if (((to | toStride | from | fromStride) & 7) !== 0) return false;
  for (let k = 0, at = from / 8, step = fromStride / 8; k < count; k++, at += step) {
    const value = source[at];
    if (value !== value) return false;
    held[k] = value;
  }
  for (let k = 0, at = to / 8, step = toStride / 8; k < count; k++, at += step) target[at] = held[k];
  return true;
}
