// The JavaScript loop, for what cannot be compiled. The function may make calls of its own, so it works on copies.

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { TypeCode } from "../../transport/memory/types.js";
import { fail, reentrant } from "../base/call.js";
import { show } from "../base/phrases.js";
import { get, type Remote } from "../rma/transfer.js";
import type { Elemental } from "./globals.js";

/** Elements at a time: a multiple of the lanes of a fold. */
const PIECE = 1024;

/** Hands the values of `f` to `use` in order, a piece at a time. */
export function interpret(
  f: Elemental,
  operands: readonly (Remote | number)[],
  length: number,
  use: (values: Float64Array, first: number) => void,
): void {
  const piece = Math.min(PIECE, length);
  const all = new Float64Array(piece * (operands.length + 1));
  const [values, ...columns] = [0, ...operands].map((_, k) => all.subarray(k * piece, (k + 1) * piece));
  operands.forEach((operand, k) => typeof operand === "number" && columns[k].fill(operand));
  for (let first = 0; first < length; first += piece) {
    const count = Math.min(piece, length - first);
    const layout = Layout.contiguous(TypeCode.F64, 0, count);
    operands.forEach((operand, k) => {
      if (typeof operand !== "number")
        get(operand.target, operand.layout, LocalBuffer.inArray(columns[k], layout), first);
    });
    const wrong = reentrant(() => apply(f, columns, values, count));
    if (wrong !== null) fail("INVALID_ARGUMENT", `the function must return a number, not ${show(wrong.value)}`);
    use(values.subarray(0, count), first);
  }
}

function apply(f: Elemental, columns: readonly Float64Array[], values: Float64Array, count: number) {
  const { length } = columns;
  const [a, b, c] = columns;
  const list = new Array<number>(length).fill(0.5);
  for (let k = 0; k < count; k++) {
    let value;
    // A spread takes twice as long.
    if (length === 1) value = f(a[k]);
    else if (length === 2) value = f(a[k], b[k]);
    else if (length === 3) value = f(a[k], b[k], c[k]);
    else {
      for (let column = 0; column < length; column++) list[column] = columns[column][k];
      value = f(...list);
    }
    if (typeof value !== "number" && typeof value !== "boolean") return { value };
    values[k] = +value;
  }
  return null;
}
