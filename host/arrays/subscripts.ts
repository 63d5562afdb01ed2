// The arithmetic of subscripts: from indices and ranges to byte offsets, with every one checked.

import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";

/** An index drops its axis, null keeps it whole, and a range stops before `stop`: [3, -1, -1] is 3, 2, 1, 0. */
export type Subscript = number | null | readonly [start: number, stop: number, step?: number];

export function rowMajorStrides(extents: readonly number[], size: number): number[] {
  const strides = extents.slice();
  for (let axis = extents.length - 1; axis >= 0; axis--) {
    strides[axis] = size;
    size *= Math.max(1, extents[axis]);
  }
  return strides;
}

export function checkIndex(index: unknown, axis: number, extents: readonly number[]): number {
  if (typeof index === "number" && index >>> 0 === index && index < extents[axis]) return index;
  if (!Number.isInteger(index)) fail("INVALID_ARGUMENT", `an index must be an integer, not ${show(index)}`);
  return fail(
    "OUT_OF_BOUNDS",
    `${axisName(axis, extents, false)} ${index as number} does not fit shape ${show(extents)}`,
  );
}

/** Returns the number of indices in the range. */
export function checkRange(range: unknown, axis: number, extents: readonly number[]): number {
  if (!Array.isArray(range) || range.length < 2 || range.length > 3) {
    fail("INVALID_ARGUMENT", `a subscript is an index, null or [start, stop, step], not ${show(range)}`);
  }
  const start = range[0] as number;
  const stop = range[1] as number;
  const step = range[2] === undefined ? 1 : (range[2] as number);
  if (!Number.isInteger(start) || !Number.isInteger(stop) || !Number.isInteger(step) || step === 0) {
    fail("INVALID_ARGUMENT", `a range takes integers, and a step other than 0, not ${show(range)}`);
  }
  const extent = extents[axis];
  if (start === stop && start >= 0 && start <= extent) return 0;
  const fits =
    step > 0
      ? start >= 0 && start <= extent && stop >= 0 && stop <= extent
      : start >= -1 && start < extent && stop >= -1 && stop < extent;
  if (!fits || (start < 0 && extent > 0)) {
    const by = step === 1 ? "" : ` by ${step}`;
    fail("OUT_OF_BOUNDS", `${axisName(axis, extents, true)} ${start}..${stop}${by} do not fit shape ${show(extents)}`);
  }
  return Math.max(0, step === 1 ? stop - start : Math.ceil((stop - start) / step));
}

export function checkAxes(axes: readonly unknown[], rank: number): readonly number[] {
  if (axes.length === 0) return Array.from({ length: rank }, (_, axis) => rank - 1 - axis);
  for (let axis = 0; axis < Math.max(rank, axes.length); axis++) {
    if (axis >= rank || !axes.includes(axis)) {
      fail("INVALID_ARGUMENT", `${show(axes)} does not name each of the ${rank} axes once`);
    }
  }
  return axes as readonly number[];
}

function axisName(axis: number, extents: readonly number[], plural: boolean): string {
  if (extents.length === 2) return `${axis === 0 ? "row" : "column"}${plural ? "s" : ""}`;
  return `${extents.length === 1 ? "" : `on axis ${axis}, `}${plural ? "indices" : "index"}`;
}
