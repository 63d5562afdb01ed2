/** A range of bytes, counted from an item's address. */
export type Bounds = readonly [low: number, high: number];

/** The bounds of all the items at these strides, given those of one. */
export function spread([low, high]: Bounds, counts: readonly number[], strides: readonly number[]): Bounds {
  if (counts.includes(0)) return [0, 0];
  counts.forEach((count, axis) => {
    if (strides[axis] < 0) low += (count - 1) * strides[axis];
    else high += (count - 1) * strides[axis];
  });
  return [low, high];
}

export function shift([low, high]: Bounds, bytes: number): Bounds {
  return [low + bytes, high + bytes];
}

export function union(all: readonly Bounds[]): Bounds {
  return all.length === 0 ? [0, 0] : all.reduce((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
}
