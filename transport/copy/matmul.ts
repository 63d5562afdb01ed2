// The product of matrices that lie in one Wasm memory, by the kernel of assembly/matmul.ts.

import type { TypeCode } from "../memory/types.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { PACKED } from "./scratch.js";

/** The kernel sums this many products at a time. Cutting the inner axis at a multiple of it changes no bit. */
export const MATMUL_DEPTH = 128;

/** Element (i, j) lies at `address + i * pitch + j * stride`. */
export interface Matrix {
  readonly address: number;
  readonly pitch: number;
  readonly stride: number;
}

/**
 * c = alpha a b + beta c, for f32 or f64, where `a` is m by k and `b` is k by n. With a `beta` of 0, `c` is not read.
 * The caller has checked the bounds, and that `c` overlaps neither operand. It takes 121 KiB of the scratch area.
 */
export function multiplyMatrices(
  { kernels, scratch }: WasmMemory,
  type: TypeCode,
  [m, n, k]: readonly [m: number, n: number, k: number],
  alpha: number,
  a: Matrix,
  b: Matrix,
  beta: number,
  c: Matrix,
): void {
  // prettier-ignore
  kernels.matmul(
    type, m, n, k,
    alpha, a.address, a.pitch, a.stride, b.address, b.pitch, b.stride,
    beta, c.address, c.pitch, c.stride,
    scratch + PACKED,
  );
}
