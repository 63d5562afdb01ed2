// The choice that `assign` and `fold` share: whether a function runs as a kernel, on which copies of its operands.

import { SIZE } from "../../transport/memory/types.js";
import { fail, reentrant } from "../base/call.js";
import { product } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { ParsedFormula } from "./formula.js";
import type { Elemental } from "./globals.js";
import { Interpreter } from "./interpret.js";
import { copyWalk, type ScratchBlocks } from "./temporaries.js";
import type { Input } from "./walk.js";

/** Above this, copying an array into the heap takes as long as a JavaScript loop over it. */
const MOST_COPIED_BYTES = 2 ** 20;

/** A function of elements, ready to be applied. */
export class Evaluation {
  readonly formula: ParsedFormula;
  readonly compiles: boolean;

  /** If `f` cannot be compiled and `call` is given, the user gets a warning that names the call. */
  constructor(
    private readonly f: Elemental,
    arity: number,
    call?: string,
  ) {
    const formula = (this.formula = ParsedFormula.of(f, arity));
    const obstacle = reentrant(() => formula.obstacle(f));
    this.compiles = obstacle === undefined;
    if (obstacle !== undefined && call !== undefined) formula.reportLoop(call, obstacle);
  }

  interpreter(counts: readonly number[], inputs: readonly Input[], coerce = toNumber): Interpreter {
    return new Interpreter(this.f, this.formula.source, counts, inputs, coerce);
  }
}

export function isOutside(input: Input): boolean {
  return typeof input !== "number" && input.array !== null;
}

/** Copies the inputs that lie outside this image's memory into it. Null if that does not pay, or there is no room. */
export function bringInside(inputs: readonly Input[], counts: readonly number[], heap: ScratchBlocks): Input[] | null {
  const inside = inputs.slice();
  for (const [k, input] of inputs.entries()) {
    if (typeof input === "number" || input.array === null) continue;
    const distinct = input.distinct(counts);
    const pays = product(distinct) * SIZE[input.type] <= MOST_COPIED_BYTES || product(distinct) < product(counts);
    const copy = pays ? heap.tryArray(input.type, distinct) : null;
    if (copy === null) return null;
    inside[k] = copyWalk(copy, input, distinct);
  }
  return inside;
}

function toNumber(value: unknown): number | bigint {
  if (typeof value === "boolean") return Number(value);
  return fail("INVALID_ARGUMENT", `the function must return a number, not ${show(value)}`);
}
