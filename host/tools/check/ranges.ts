import { Cursor } from "../../../transport/copy/cursor.js";
import type { Layout } from "../../../transport/copy/layout.js";
import { Views } from "../../../transport/memory/views.js";

/** For a cursor that only counts. */
const NOWHERE = new Views(new ArrayBuffer(0));

/** Adds [start, end) to a list of ranges, joined to the last one if they touch. */
export function addRange(ranges: number[], start: number, end: number): void {
  if (ranges[ranges.length - 1] === start) ranges[ranges.length - 1] = end;
  else ranges.push(start, end);
}

/** Adds the bytes of `count` elements of a layout, from `first` on. */
export function addElements(ranges: number[], layout: Layout, first: number, count: number): void {
  const cursor = new Cursor(NOWHERE, 0, layout, first);
  const { size } = cursor;
  for (const stop = first + count; cursor.position < stop;) {
    cursor.seek();
    const length = cursor.stride === size ? Math.min(cursor.count, stop - cursor.position) : 1;
    const start = cursor.addressOf(0);
    addRange(ranges, start, start + length * size);
    cursor.position += length;
  }
}
