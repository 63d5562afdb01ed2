// The arithmetic of shapes: NumPy's broadcasting, and reshaping.

import { stridesAs } from "../../transport/copy/conform.js";
import { Layout } from "../../transport/copy/layout.js";
import { TypeCode } from "../../transport/memory/types.js";
import { listOf } from "../base/arguments.js";
import { fail } from "../base/call.js";
import { checkShape, product, rowMajorStrides } from "../base/elements.js";
import { show } from "../base/phrases.js";

type Axes = readonly number[];

/** The strides of an array along `shape`, with axes aligned at the end and 0 where it repeats. Null if it does not fit. */
export function broadcastTo(shape: Axes, extents: Axes, strides: Axes): number[] | null {
  const missing = shape.length - extents.length;
  const result = shape.slice();
  for (let axis = Math.min(0, missing); axis < shape.length; axis++) {
    const extent = axis < missing ? 1 : extents[axis - missing];
    if (extent !== 1 && (axis < 0 || extent !== shape[axis])) return null;
    if (axis >= 0) result[axis] = extent === 1 ? 0 : strides[axis - missing];
  }
  return result;
}

/** The shape to which two others broadcast. */
export function commonShape(a: Axes, b: Axes): Axes {
  if (a.length < b.length) return commonShape(b, a);
  const shape = a.slice();
  for (let axis = a.length - b.length, other = 0; other < b.length; axis++, other++) {
    if (a[axis] === 1) shape[axis] = b[other];
    else if (b[other] !== 1 && b[other] !== a[axis]) {
      fail("SHAPE_MISMATCH", `operands of shapes ${show(a)} and ${show(b)} do not broadcast to one shape`);
    }
  }
  return shape;
}

/** The extents and strides with which the same items have the `given` shape, in which one extent may be -1. */
export function reshaped(given: unknown, extents: Axes, strides: Axes): [extents: Axes, strides: Axes] {
  const asked = Array.isArray(given) ? listOf(given) : [given];
  const open = asked.indexOf(-1);
  if (open !== asked.lastIndexOf(-1)) fail("INVALID_ARGUMENT", `only one extent of ${show(asked)} may be -1`);
  const shape = checkShape(open < 0 ? asked : asked.with(open, 1));
  const length = product(extents);
  if (open >= 0) shape[open] = length / product(shape);
  if (product(shape) !== length || (open >= 0 && !Number.isInteger(shape[open]))) {
    fail("SHAPE_MISMATCH", `the ${length} elements of shape ${show(extents)} do not make shape ${show(asked)}`);
  }
  if (length === 0) return [shape, rowMajorStrides(shape, 1)];
  const steps = stridesAs(Layout.strided(TypeCode.U8, 0, extents, strides), shape);
  if (steps !== null) return [shape, steps];
  return fail("SHAPE_MISMATCH", `the gaps in this section leave no strides for shape ${show(shape)}: copy it first`);
}
