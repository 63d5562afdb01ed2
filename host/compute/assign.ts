// `assign` on checked operands: as a kernel where that is possible, and otherwise as a JavaScript loop.

import { ARRAY, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { bringInside, isOutside, type Evaluation } from "./evaluation.js";
import type { ParsedFormula } from "./formula.js";
import { runNest } from "./nest.js";
import { copyWalk, ScratchBlocks } from "./temporaries.js";
import { broadcastStrides, inputFrom, isHazard, mergeAxes, pick, Walk, type Input } from "./walk.js";

/** Columns that are finished before the next are begun, where an operand is transposed, so that its lines stay cached. */
const BAND = 32;
const WORTH_BANDS = 2 ** 14;
const CACHE_LINE = 64;

/** The buffer that held the latest results of a JavaScript loop. New memory costs more than the loop that fills it. */
let spare: WeakRef<ArrayBuffer> | null = null;

/** All operands are read before anything is written. There is at least one element. */
export function assign(
  evaluation: Evaluation,
  shape: readonly number[],
  target: Walk,
  operands: readonly Input[],
): void {
  const all = [...operands, target];
  const counts = mergeAxes(shape, all);
  const into = all[operands.length] as Walk;
  let [hazard, outside] = [false, false];
  for (let k = 0; k < operands.length; k++) {
    outside ||= isOutside(all[k]);
    hazard ||= !isOutside(all[k]) && isHazard(all[k], into, counts);
  }
  const compiles = evaluation.compiles && into.array === null;
  if (compiles && !hazard && !outside) return runAssignment(evaluation.formula, counts, all);
  all.pop();
  if (compiles && throughHeap(evaluation.formula, counts, into, all, hazard)) return;
  // The function may throw, or read the target.
  withSpare(into.type, counts, (results) => {
    evaluation.interpreter(counts, all).fill(results, [], counts);
    into.target?.check();
    copyWalk(into, results, counts);
  });
}

/** Runs the kernel on copies of what it cannot reach, and with `hazard` into a copy. Returns false if it cannot. */
function throughHeap(
  formula: ParsedFormula,
  counts: readonly number[],
  target: Walk,
  operands: Input[],
  hazard: boolean,
) {
  return ScratchBlocks.during((heap) => {
    const inputs = bringInside(operands, counts, heap);
    const results = hazard ? heap.tryArray(target.type, counts) : target;
    if (inputs === null || results === null) return false;
    runAssignment(formula, counts, [...inputs, results]);
    if (hazard) copyWalk(target, results, counts);
    return true;
  });
}

/** The last input is the target. The order of the elements is free, so it is chosen for the caches. */
function runAssignment(formula: ParsedFormula, counts: readonly number[], inputs: Input[]): void {
  if (counts.length === 1 || product(counts) < WORTH_BANDS) return runNest(formula, null, counts, inputs);
  const { strides } = inputs.at(-1) as Walk;
  const order = [...counts.keys()].sort((a, b) => Math.abs(strides[b]) - Math.abs(strides[a]));
  const sorted = inputs.map((input) => (typeof input === "number" ? input : input.along(pick(input.strides, order))));
  const extents = mergeAxes(pick(counts, order), sorted);
  const last = extents.length - 1;
  const band = sorted.some((input) => typeof input !== "number" && isTransposed(input)) ? BAND : extents[last];
  for (let first = 0; first < extents[last]; first += band) {
    const firsts = extents.map((_, axis) => (axis === last ? first : 0));
    const moved = sorted.map((input) => inputFrom(input, firsts));
    runNest(formula, null, extents.with(last, Math.min(band, extents[last] - first)), moved);
  }
}

function isTransposed({ strides }: Walk): boolean {
  return Math.abs(strides.at(-1)!) >= CACHE_LINE && strides.some((stride) => stride && Math.abs(stride) < CACHE_LINE);
}

function withSpare(type: TypeCode, counts: readonly number[], use: (array: Walk) => void): void {
  const length = product(counts);
  const earlier = spare?.deref();
  const fits = earlier !== undefined && earlier.byteLength >= length * SIZE[type];
  const kept = fits ? spare! : new WeakRef(new ArrayBuffer(2 ** Math.ceil(Math.log2(length * SIZE[type]))));
  // The function may call `assign` too, which must not use this array.
  spare = null;
  use(new Walk(type, 0, broadcastStrides(counts, SIZE[type]), new ARRAY[type](kept.deref()!, 0, length)));
  spare = kept;
}
