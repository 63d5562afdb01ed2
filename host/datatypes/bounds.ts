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

/** The least range that has all those added. A datatype can have millions, so none becomes an array. */
export class Hull {
  private low = Infinity;
  private high = -Infinity;

  get empty(): boolean {
    return this.low === Infinity;
  }

  get bounds(): Bounds {
    return this.empty ? [0, 0] : [this.low, this.high];
  }

  add(low: number, high: number): void {
    if (low < this.low) this.low = low;
    if (high > this.high) this.high = high;
  }
}
