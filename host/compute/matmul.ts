// `matmul` on checked operands that this thread can address.

import { multiplyMatrices, type Matrix } from "../../transport/copy/matmul.js";
import { self } from "../rma/image.js";
import { copyWalk, ScratchBlocks } from "./temporaries.js";
import { mayOverlap, type Walk } from "./walk.js";

/** c = alpha a b + beta c, where `a` is m by k and `b` is k by n. */
export interface Product {
  readonly m: number;
  readonly n: number;
  readonly k: number;
  readonly alpha: number;
  readonly beta: number;
}

/** Each walk has two axes. An operand may overlap `c`, and any may lie outside this image's memory. */
export function matmul(product: Product, a: Walk, b: Walk, c: Walk): void {
  const { m, n, k } = product;
  if (m === 0 || n === 0) return;
  const needsCopy = (operand: Walk, counts: number[]): boolean =>
    k > 0 && (operand.array !== null || mayOverlap(operand, counts, c, [m, n]));
  ScratchBlocks.during((heap) => {
    const copy = (walk: Walk, counts: number[]): Walk => copyWalk(heap.array(walk.type, counts), walk, counts);
    const left = needsCopy(a, [m, k]) ? copy(a, [m, k]) : a;
    const right = needsCopy(b, [k, n]) ? copy(b, [k, n]) : b;
    const result = c.array === null ? c : copy(c, [m, n]);
    multiplyInPlace(product, left, right, result);
    if (result !== c) copyWalk(c, result, [m, n]);
  });
}

/** The walks lie in this image's memory, and neither operand overlaps `c`. */
export function multiplyInPlace({ m, n, k, alpha, beta }: Product, a: Walk, b: Walk, c: Walk): void {
  multiplyMatrices(self.memory, c.type, [m, n, k], alpha, matrixOf(a), matrixOf(b), beta, matrixOf(c));
}

function matrixOf({ start, strides }: Walk): Matrix {
  return { address: start, pitch: strides[0], stride: strides[1] };
}
