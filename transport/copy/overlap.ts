// Cheap proofs that elements do not share bytes. When there is none, the caller takes the careful way.

import type { Layout } from "./layout.js";
import { SIZE } from "../memory/types.js";
import { sameNumbers } from "./conform.js";
import type { Cursor } from "./cursor.js";
import { areShifted, mayShareBytes } from "./origins.js";

/** Whether the next `count` elements of the two may have a byte in common. */
export function mayOverlap(a: Cursor, b: Cursor, count: number): boolean {
  if (areShifted(a.store, b.store)) return true;
  if (a.high(count) <= b.low(count) || b.high(count) <= a.low(count)) return false;
  if (!mayShareBytes(a.store, b.store)) return false;
  return a.layout.index !== null || b.layout.index !== null || mayMeet(a.layout, a.base, b.layout, b.base);
}

/** Whether two strided layouts, which count from these places in one buffer, may have a byte in common. */
export function mayMeet(a: Layout, baseA: number, b: Layout, baseB: number): boolean {
  if (baseA + a.high <= baseB + b.low || baseB + b.high <= baseA + a.low) return false;
  const distance = baseB + b.offset - (baseA + a.offset);
  const separates = (stride: number): boolean => interleave(a, b, distance, Math.abs(stride));
  return !a.strides.some(separates) && !b.strides.some(separates);
}

/** Whether two rows of `count` elements of `size` bytes, in one buffer, may have a byte in common. */
export function rowsMayMeet(
  size: number,
  a: number,
  strideA: number,
  b: number,
  strideB: number,
  count: number,
): boolean {
  const lastA = a + strideA * (count - 1);
  const lastB = b + strideB * (count - 1);
  if (Math.max(a, lastA) + size <= Math.min(b, lastB) || Math.max(b, lastB) + size <= Math.min(a, lastA)) return false;
  if (strideA !== strideB || strideA === 0) return true;
  // Two columns of one matrix interleave.
  const gap = Math.abs(a - b) % Math.abs(strideA);
  return gap < size || Math.abs(strideA) - gap < size;
}

/** Whether the two go through the very same elements, in the same order. */
export function coincide(a: Cursor, b: Cursor): boolean {
  return (
    a.store.buffer === b.store.buffer &&
    a.store.start === b.store.start &&
    a.position === b.position &&
    sameElements(a.layout, a.base, b.layout, b.base)
  );
}

/** Whether two layouts, which count from these places in one buffer, name the same elements in the same order. */
export function sameElements(a: Layout, baseA: number, b: Layout, baseB: number): boolean {
  return (
    a.type === b.type &&
    baseA + a.offset === baseB + b.offset &&
    a.index === b.index &&
    a.ends === b.ends &&
    sameNumbers(a.counts, b.counts) &&
    sameNumbers(a.strides, b.strides)
  );
}

/** True only if no two elements of `layout` share a byte. */
export function isDistinct(layout: Layout): boolean {
  const { counts, strides, index, ends } = layout;
  const size = SIZE[layout.type];
  if (index !== null) {
    const length = (k: number): number => (ends === null ? 1 : ends[k] - (k === 0 ? 0 : ends[k - 1]));
    return index.every((offset, k) => k === 0 || offset >= index[k - 1] + length(k - 1) * size);
  }
  // Each axis must step over all that the finer ones span.
  return strides.every((stride, axis) => {
    let span = size;
    for (let other = 0; other < strides.length; other++) {
      const step = Math.abs(strides[other]);
      if (other !== axis && step <= Math.abs(stride)) span += step * (counts[other] - 1);
    }
    return Math.abs(stride) >= span;
  });
}

/** Whether, modulo `period`, the two layouts keep to separate ranges, as different columns of one matrix do. */
function interleave(a: Layout, b: Layout, distance: number, period: number): boolean {
  if (period === 0) return false;
  const lowA = reach(a, period, -1);
  const lowB = reach(b, period, -1);
  const gap = (((distance + lowB - lowA) % period) + period) % period;
  return gap >= reach(a, period, 1) - lowA + SIZE[a.type] && period - gap >= reach(b, period, 1) - lowB + SIZE[b.type];
}

/** How far the axes that are no multiple of `period` lead from the first element, in the direction of `sign`. */
function reach(layout: Layout, period: number, sign: number): number {
  let bytes = 0;
  for (let axis = 0; axis < layout.counts.length; axis++) {
    const stride = layout.strides[axis];
    if (stride * sign > 0 && stride % period !== 0) bytes += stride * (layout.counts[axis] - 1);
  }
  return bytes;
}
