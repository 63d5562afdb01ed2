import type { Layout } from "../../../transport/copy/layout.js";
import { SIZE } from "../../../transport/memory/types.js";

/** Adds [start, end) to a list of ranges, joined to the last one if they touch. */
export function addRange(ranges: number[], start: number, end: number): void {
  if (ranges[ranges.length - 1] === start) ranges[ranges.length - 1] = end;
  else ranges.push(start, end);
}

/** Adds the bytes of `count` elements of a layout, from `first` on. */
export function addElements(ranges: number[], layout: Layout, first: number, count: number): void {
  const { offset, index, ends, counts, strides } = layout;
  const size = SIZE[layout.type];
  const stop = first + count;
  let run = 0;
  for (let element = first; element < stop;) {
    let start = offset;
    let length = 1;
    if (index === null) {
      const inner = counts.length - 1;
      for (let axis = inner, rest = element; axis >= 0; rest = Math.floor(rest / counts[axis--])) {
        start += (rest % counts[axis]) * strides[axis];
      }
      if (strides[inner] === size) length = counts[inner] - (element % counts[inner]);
    } else if (ends === null) {
      start += index[element];
    } else {
      while (ends[run] <= element) run++;
      start += index[run] + (element - (ends[run - 1] ?? 0)) * size;
      length = ends[run] - element;
    }
    length = Math.min(length, stop - element);
    addRange(ranges, start, start + length * size);
    element += length;
  }
}
