// A few elements between a Wasm memory and a Float64Array, the commonest small transfer. Reading the array by its own
// elements needs no view and never asks for its buffer, which a small array has yet to allocate.
//
// Each function returns false if it cannot do the job: the sides may overlap, the array's elements are not the
// layout's, or it met a NaN, whose bits a JavaScript number need not keep. Doing the copy again is then harmless.

export const SMALL_COUNT = 48;

export function putSmall(
  data: DataView, at: number, stride: number, array: Float64Array, offset: number, step: number, count: number,
): boolean {
  if (((offset | step) & 7) !== 0 || !isApart(at, stride, array, count)) return false;
  for (let k = 0, from = offset / 8, by = step / 8; k < count; k++, at += stride, from += by) {
    const value = array[from];
    if (value !== value) return false;
    data.setFloat64(at, value, true);
  }
  return true;
}

export function getSmall(
  data: DataView, at: number, stride: number, array: Float64Array, offset: number, step: number, count: number,
): boolean {
  if (((offset | step) & 7) !== 0 || !isApart(at, stride, array, count)) return false;
  for (let k = 0, to = offset / 8, by = step / 8; k < count; k++, at += stride, to += by) {
    const value = data.getFloat64(at, true);
    if (value !== value) return false;
    array[to] = value;
  }
  return true;
}

/** Whether the two are apart even if the array is a view of the same memory. */
function isApart(at: number, stride: number, array: Float64Array, count: number): boolean {
  const last = at + stride * (count - 1);
  const start = array.byteOffset;
  return Math.min(at, last) >= start + 8 * array.length || Math.max(at, last) + 8 <= start;
}
