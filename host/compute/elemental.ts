// `assign` and `fold` on checked operands: as a kernel where that is possible, and otherwise as a JavaScript loop.

import { commonCounts, stridesAs } from "../../transport/copy/conform.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { isDistinct, mayMeet, sameElements } from "../../transport/copy/overlap.js";
import { ARRAY, SIZE, type NumberArray } from "../../transport/memory/types.js";
import { reentrant } from "../base/call.js";
import { foldTree } from "../collectives/exchange.js";
import { self } from "../rma/image.js";
import { addressInPlace, observeInPlace } from "../rma/in-place.js";
import { Access } from "../rma/observer.js";
import { put, type Remote } from "../rma/transfer.js";
import { Formula } from "./formula.js";
import type { Elemental } from "./globals.js";
import { interpret } from "./interpret.js";
import { FOLD_LANES, type FoldOp, type Form } from "./loops.js";
import { accumulators, MOST_OPERANDS, runKernel, type Walk } from "./planes.js";

/** Real elements on this image, as many as the others have; or one number for all. */
export type Operand = Remote | number;

/** An operand in this image's memory. */
interface Placed {
  readonly layout: Layout;
  /** What the layout counts from. */
  readonly base: number;
}

const FOLDS: Record<FoldOp, { none: number; start: number; combine: (a: number, b: number) => number }> = {
  // Adding -0 changes no value.
  sum: { none: 0, start: -0, combine: (a, b) => a + b },
  min: { none: Infinity, start: Infinity, combine: Math.min },
  max: { none: -Infinity, start: -Infinity, combine: Math.max },
};

export function assign(into: Remote, f: Elemental, operands: readonly Operand[]): void {
  const { type, length } = into.layout;
  if (length === 0) return;
  const formula = Formula.of(f, operands.length);
  const obstacle = reentrant(() => formula.obstacle(f)) ?? compiled(formula, null, operands, into);
  if (obstacle === undefined) return;
  formula.reportLoop("assign", obstacle);
  const result = new ARRAY[type](length) as NumberArray;
  interpret(f, operands, length, (values, first) => result.set(values, first));
  put(into.target, into.layout, LocalBuffer.whole(result, type), null, null);
}

/** Element k goes to accumulator k % FOLD_LANES, and those are combined in pairs. */
export function fold(op: FoldOp, f: Elemental, operands: readonly Operand[], length: number): number {
  const { none, start, combine } = FOLDS[op];
  if (length === 0) return none;
  const formula = Formula.of(f, operands.length);
  let lanes = accumulators();
  const obstacle = reentrant(() => formula.obstacle(f)) ?? compiled(formula, op, operands, null);
  if (obstacle !== undefined) {
    formula.reportLoop("fold", obstacle);
    lanes = new Float64Array(FOLD_LANES).fill(start);
    interpret(f, operands, length, (values) => {
      for (let k = 0; k < values.length; k++) lanes[k % FOLD_LANES] = combine(lanes[k % FOLD_LANES], values[k]);
    });
  }
  return foldTree(0, FOLD_LANES, (lane) => lanes[lane], combine);
}

/** Runs the kernel, or says why not. */
function compiled(formula: Formula, op: FoldOp | null, operands: readonly Operand[], into: Remote | null) {
  if (operands.length > MOST_OPERANDS) return `it has more than ${MOST_OPERANDS} operands`;
  const slots: (Placed | number)[] = [];
  const layouts: Layout[] = [];
  for (const operand of into === null ? operands : [...operands, into]) {
    if (typeof operand === "number") {
      slots.push(operand);
      continue;
    }
    const { target, layout } = operand;
    const base = addressInPlace(target, layout);
    if (base < 0) return "a section lies outside the image's Wasm memory";
    slots.push({ layout, base });
    layouts.push(layout);
  }
  const counts = commonCounts(layouts);
  if (counts === null) return "the shapes of its sections differ";

  const target = into && (slots.at(-1) as Placed);
  const staged = target !== null && slots.some((slot) => slot !== target && isHazard(slot, target));
  const temporary = staged ? self.heap.allocateLocal(target.layout.length * SIZE[target.layout.type], true) : undefined;
  if (temporary === null) return "its target overlaps an operand, and the heap has no room for a copy";
  const stage = temporary && {
    base: temporary.address,
    layout: Layout.contiguous(target!.layout.type, 0, target!.layout.length),
  };
  if (stage !== undefined) slots[slots.length - 1] = stage;
  try {
    for (const operand of operands)
      if (typeof operand !== "number") observeInPlace(operand.target, operand.layout, Access.Read);
    run(formula, op, counts, slots);
    if (into === null) return undefined;
    if (stage === undefined) observeInPlace(into.target, into.layout, Access.Write);
    else put(into.target, into.layout, LocalBuffer.inMemory(self.memory, stage.base, stage.layout), null, null);
  } finally {
    if (temporary !== undefined) self.heap.release(temporary);
  }
  return undefined;
}

function run(formula: Formula, op: FoldOp | null, counts: readonly number[], slots: readonly (Placed | number)[]) {
  const forms: Form[] = [];
  const walks: (Walk | number)[] = [];
  for (const slot of slots) {
    if (typeof slot === "number") {
      forms.push(null);
      walks.push(slot);
      continue;
    }
    const { layout, base } = slot;
    const strides = stridesAs(layout, counts)!;
    forms.push({ type: layout.type, dense: strides[strides.length - 1] === SIZE[layout.type] });
    walks.push({ address: base + layout.offset, strides });
  }
  const kernel = formula.kernel(op, forms);
  if (op !== null) accumulators().fill(FOLDS[op].start);
  runKernel(kernel, counts, walks);
}

/** Whether a store could change an element of `operand` before it is read. The target's own element is read first. */
function isHazard(operand: Placed | number, { layout, base }: Placed): boolean {
  if (typeof operand === "number" || !mayMeet(operand.layout, operand.base, layout, base)) return false;
  return !sameElements(operand.layout, operand.base, layout, base) || !isDistinct(layout);
}
