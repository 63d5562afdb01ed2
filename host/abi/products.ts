// The product of matrices, for Fortran's MATMUL and the BLAS.

import { multiplyMatrices, type Matrix } from "../../transport/copy/matmul.js";
import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Context } from "./context.js";

export function productImports(context: Context) {
  const { pointers } = context;

  function readMatrix(pointer: number, rows: number, columns: number, size: number, what: string): Matrix {
    const [start, pitch, stride] = pointers.readIntegers(pointer, 3, what);
    const [address, down, across] = [start >>> 0, (rows - 1) * pitch, (columns - 1) * stride];
    if (rows > 0 && columns > 0) {
      const low = address + Math.min(down, 0) + Math.min(across, 0);
      pointers.check(self.image, low, address + Math.max(down, 0) + Math.max(across, 0) + size, what);
    }
    return { address, pitch, stride };
  }

  return context.plain({
    matrix_product(type, m, n, k, factors, a, b, c) {
      if (type !== TypeCode.F32 && type !== TypeCode.F64) fail("INVALID_ARGUMENT", `type ${type} is not F32 or F64`);
      if ((m | n | k) < 0) fail("INVALID_ARGUMENT", `the sizes ${m}, ${n} and ${k} must not be negative`);
      const at = pointers.own(factors, 16, "the factors");
      const [alpha, beta] = [pointers.data.getFloat64(at, true), pointers.data.getFloat64(at + 8, true)];
      const left = readMatrix(a, m, k, SIZE[type], "the left matrix");
      const right = readMatrix(b, k, n, SIZE[type], "the right matrix");
      const result = readMatrix(c, m, n, SIZE[type], "the result");
      if (m > 0 && n > 0) multiplyMatrices(self.memory, type, [m, n, k], alpha, left, right, beta, result);
    },
  });
}
