// The arguments of `assign` and `fold`, checked and made into what host/compute takes.

import { isBigInt } from "../../transport/memory/types.js";
import { checkChoice, checkFunction } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import { assign, fold as foldChecked } from "../compute/elemental.js";
import { beginGlobal, self } from "../rma/image.js";
import { Items } from "./items.js";
import { checkPair } from "./operands.js";
import type { Operand } from "./types.js";

export function assignTo(into: Items, f: unknown, operands: readonly unknown[]): void {
  begin("assign to", into);
  checkSection(into, "the target");
  assign(into, checkFunction(f), checkOperands(operands, into));
}

/**
 * The sum, the least or the greatest of `f`'s values, over operands on this image. It is compiled as `assign` is, and
 * has the same bits where it is not.
 */
export function fold(op: "sum" | "min" | "max", f: (...values: number[]) => number, ...operands: Operand[]): number {
  beginGlobal("fold");
  checkChoice<unknown>(op ?? null, "the operator", ["sum", "min", "max"]);
  const first = (operands as unknown[]).find((operand) => operand instanceof Items);
  const checked = checkOperands(operands, first);
  if (first === undefined) fail("INVALID_ARGUMENT", "at least one operand must be a section");
  return foldChecked(op, checkFunction(f), checked, first.length);
}

function checkOperands(operands: readonly unknown[], model: Items | undefined): (Items | number)[] {
  for (let k = 0; k < operands.length; k++) {
    const operand = operands[k];
    if (typeof operand === "number") continue;
    if (!(operand instanceof Items)) {
      fail("INVALID_ARGUMENT", `operand ${k} must be a section on this image or a number, not ${show(operand)}`);
    }
    checkSection(operand, k);
    checkPair(model!, operand);
  }
  return operands as (Items | number)[];
}

/** `which` is an operand's index, or words. */
function checkSection({ target, plain, code, item }: Items, which: number | string): void {
  if (target.image === self.image && plain && !isBigInt(code)) return target.check();
  const what = typeof which === "number" ? `operand ${which}` : which;
  if (target.image !== self.image) {
    fail("INVALID_ARGUMENT", `${what} lies in ${target.describe()}, on another image: get it first`);
  }
  const advice = plain ? "and the function works on numbers" : "so take one field at a time";
  fail("INVALID_ARGUMENT", `${what} holds ${item.describe()}, ${advice}`);
}
