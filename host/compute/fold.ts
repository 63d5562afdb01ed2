// `fold` on checked operands. The order of a sum depends on the shape alone. The elements along the innermost reduced
// axes are a run, which is summed in FOLD_LANES lanes; the sums of runs are then added in row-major order.

import { TypeCode } from "../../transport/memory/types.js";
import { GRANULE, roundUp } from "../../transport/shm/process-memory.js";
import { product } from "../base/elements.js";
import { self } from "../rma/image.js";
import { bringInside, isOutside, type Evaluation } from "./evaluation.js";
import { ParsedFormula } from "./formula.js";
import type { Interpreter } from "./interpret.js";
import { resultCell, runNest, scratchFrame, type KernelSource, type Supply } from "./nest.js";
import { identityOf, isNegated, isPositional, type FoldOp } from "./reducers.js";
import { slotOf } from "./streams.js";
import { copyWalk, ScratchBlocks } from "./temporaries.js";
import { broadcastStrides, forEachPiece, INDEX, inputFrom, mayOverlap, mergeAxes, Walk, type Input } from "./walk.js";

/** Results that are accumulated in memory at a time. They stay in the cache, and fit the scratch area. */
const TILE = 2 ** 11;
/** Values that a JavaScript loop computes at a time, for a kernel to reduce. */
const PIECE = 2 ** 12;

const same = (x: number): number => x;
const negated = (x: number): number => -x;
let knownCopiers: [same: ParsedFormula, negated: ParsedFormula] | undefined;
const copiers = () => (knownCopiers ??= [ParsedFormula.of(same, 1), ParsedFormula.of(negated, 1)]);

/** The loops of a fold. Along each axis either `target` stands still, or else `positions` does. */
interface Nest {
  readonly op: FoldOp;
  readonly counts: readonly number[];
  readonly positions: Walk;
  readonly target: Walk;
}

/** The result of reducing no elements. */
export function emptyFold(op: FoldOp): number {
  return op === "sum" ? 0 : op === "min" ? Infinity : -Infinity;
}

/** Reduces along all the axes. There is at least one element. */
export function foldAll(op: FoldOp, evaluation: Evaluation, shape: readonly number[], operands: readonly Input[]) {
  const cell = resultCell(shape.map(() => 0));
  fold(op, evaluation, shape, cell, operands);
  return self.memory.data.getFloat64(cell.start, true);
}

/** Reduces along the axes where the stride of `into` is 0. There is at least one element. */
export function fold(
  op: FoldOp,
  evaluation: Evaluation,
  shape: readonly number[],
  into: Walk,
  inputs: readonly Input[],
) {
  const reduced = shape.slice();
  for (let axis = 0; axis < shape.length; axis++) if (into.strides[axis] !== 0) reduced[axis] = 1;
  const operands = [...inputs, new Walk(INDEX, 0, broadcastStrides(reduced, 1)), into];
  const counts = mergeAxes(shape, operands);
  const target = operands.pop() as Walk;
  const nest = { op, counts, target, positions: operands.pop() as Walk };
  let direct = evaluation.compiles && target.array === null;
  for (let k = 0; direct && k < operands.length; k++) {
    const operand = operands[k];
    direct = typeof operand === "number" || !(isOutside(operand) || mayOverlap(operand, counts, target, counts));
  }
  if (direct) reduce(evaluation.formula, nest, operands, scratchFrame());
  else foldThroughHeap(evaluation, nest, operands);
}

/** The results go to a copy first, since the target may overlap an operand, and a JavaScript function may throw. */
function foldThroughHeap(evaluation: Evaluation, nest: Nest, operands: readonly Input[]): void {
  const { counts, target } = nest;
  const kept = target.distinct(counts);
  ScratchBlocks.during((heap) => {
    const results = heap.array(target.type, kept);
    const inputs = evaluation.compiles ? bringInside(operands, counts, heap) : null;
    if (inputs !== null) reduce(evaluation.formula, { ...nest, target: results }, inputs, scratchFrame());
    else {
      const values = heap.array(TypeCode.F64, [Math.min(PIECE, product(counts))]);
      const frame = heap.array(TypeCode.U8, [
        roundUp(slotOf(4, counts.length), GRANULE) + 16 * Math.min(TILE, product(kept)),
      ]).start;
      reduce(copiers()[0], { ...nest, target: results }, [values], frame, evaluation.interpreter(counts, operands));
    }
    target.target?.check();
    copyWalk(target, results, kept);
  });
}

/** With an interpreter, the one operand is room for its values. Partial results lie after the frame. */
function reduce(
  kernels: KernelSource,
  nest: Nest,
  operands: readonly Input[],
  frame: number,
  interpreter?: Interpreter,
) {
  const { op, counts, positions, target } = nest;
  const rank = counts.length;
  let runAxes = 0;
  while (runAxes < rank && positions.strides[rank - 1 - runAxes] !== 0) runAxes++;
  let partial = runAxes === 0;
  for (let axis = 0; axis < rank - runAxes; axis++) partial ||= positions.strides[axis] !== 0;

  const reduceBox = (origin: readonly number[], box: readonly number[], targets: readonly Walk[]): void => {
    const inputs = origin.length === 0 ? operands.slice() : operands.map((operand) => inputFrom(operand, origin));
    let supply: Supply | undefined;
    if (interpreter !== undefined) {
      const values = (inputs[0] = (operands[0] as Walk).along(broadcastStrides(box, 8)));
      const shift = (first: number, axis: number): number => first + (origin[axis] ?? 0);
      supply = { most: PIECE, frame, fill: (firsts, piece) => interpreter.fill(values, firsts.map(shift), piece) };
    }
    if (isPositional(op)) inputs.push(positions);
    for (let k = 0; k < targets.length; k++) inputs.push(targets[k]);
    runNest(kernels, { op, runAxes, partial }, box, inputs, supply);
  };
  if (!partial) return reduceBox([], counts, [target]);

  const doubles = self.memory.of(TypeCode.F64) as Float64Array;
  const room = frame + roundUp(slotOf(operands.length + 3, rank), GRANULE);
  forEachPiece(target.distinct(counts), TILE, (origin, tile) => {
    const length = product(tile);
    const strides = broadcastStrides(tile, 8);
    const partials = [new Walk(TypeCode.F64, room, strides)];
    doubles.fill(identityOf(op), room / 8, room / 8 + length);
    if (isPositional(op)) {
      partials.push(new Walk(TypeCode.F64, room + 8 * length, strides));
      doubles.fill(0, room / 8 + length, room / 8 + 2 * length);
    }
    const box = tile.map((count, axis) => (positions.strides[axis] === 0 ? count : counts[axis]));
    reduceBox(origin, box, partials);
    const copy = [partials.at(-1)!, target.from(origin)];
    runNest(copiers()[+(isNegated(op) && !isPositional(op))], null, mergeAxes(tile, copy), copy);
  });
}
