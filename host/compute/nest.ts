// Running a nest of loops as a kernel: choosing the kernel, and filling in its frame.

import { PACKED } from "../../transport/copy/scratch.js";
import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { self } from "../rma/image.js";
import type { Loops } from "./loops.js";
import type { Kernel } from "./module.js";
import { FOLD_LANES, isPositional, type FoldOp } from "./reducers.js";
import { formOf, KernelParameters, Motion, slotOf } from "./streams.js";
import { forEachPiece, INDEX, inputFrom, Walk, type Input } from "./walk.js";

/** More would not fit a frame in the scratch area. */
export const MOST_OPERANDS = 256;
/** An engine swaps in a kernel's optimised code only between calls, so no call takes more elements than this. */
const MOST_IN_A_CALL = 2 ** 17;
/** A shorter row is unrolled whole. */
const LEAST_LOOPED = 2 * FOLD_LANES;
const LEAST_SEARCHED = 5 * FOLD_LANES;

export interface KernelSource {
  kernel(loops: Loops): Kernel;
}

export type FoldLoops = Pick<Loops, "runAxes" | "partial"> & { readonly op: FoldOp };

/** For a first operand whose values JavaScript computes, a piece at a time, and leaves at its start. */
export interface Supply {
  readonly most: number;
  /** Where the kernel's parameters go. They cannot lie in the scratch area, which `fill` may use. */
  readonly frame: number;
  fill(firsts: readonly number[], counts: readonly number[]): void;
}

/** The frame lies in the mover's scratch area, which is idle while a kernel runs. */
export function scratchFrame(): number {
  return self.memory.scratch + PACKED;
}

/** Room for one f64 that no transfer changes, just before the frame. */
export function resultCell(strides: readonly number[]): Walk {
  return new Walk(TypeCode.F64, scratchFrame() - 8, strides);
}

/** The walks lie in this image's memory, in the order of `Loops.forms`. There is at least one element. */
export function runNest(
  kernels: KernelSource,
  reduction: FoldLoops | null,
  counts: readonly number[],
  inputs: readonly Input[],
  supply?: Supply,
): void {
  const most = supply?.most ?? MOST_IN_A_CALL;
  const frame = supply?.frame ?? scratchFrame();
  const runAxes = reduction?.runAxes ?? 0;
  let run = 1;
  for (let axis = counts.length - runAxes; axis < counts.length; axis++) run *= counts[axis];
  const phase = runAxes > 1 || run > most ? run % FOLD_LANES : -1;
  if (supply === undefined && product(counts) <= most)
    return call(kernels, reduction, phase, counts, inputs, frame, 0, 0);
  let done = 0;
  forEachPiece(counts, most, (firsts, piece) => {
    supply?.fill(firsts, piece);
    const moved = inputs.map((input, k) => (k === 0 && supply !== undefined ? input : inputFrom(input, firsts)));
    const resumes = done % run;
    done += product(piece);
    call(kernels, reduction, phase, piece, moved, frame, Math.sign(resumes), Math.sign(done % run));
  });
}

function call(
  kernels: KernelSource,
  reduction: FoldLoops | null,
  phase: number,
  counts: readonly number[],
  inputs: readonly Input[],
  frame: number,
  resumes: number,
  suspends: number,
): void {
  const { words } = self.memory;
  const rank = counts.length;
  const count = counts[rank - 1];
  const looped = count >= LEAST_LOOPED;
  const tail = looped ? count % FOLD_LANES : count;
  words[(frame + KernelParameters.Resumes) >>> 2] = resumes;
  words[(frame + KernelParameters.Suspends) >>> 2] = suspends;
  const firstCount = (frame + KernelParameters.Counts) >>> 2;
  for (let axis = 0; axis < rank - 1; axis++) words[firstCount + axis] = counts[axis];
  words[firstCount + rank - 1] = (count - tail) / FOLD_LANES;
  const forms = new Array<number>(inputs.length);
  for (let k = 0; k < inputs.length; k++) forms[k] = fillSlot(frame + slotOf(k, rank), inputs[k], counts, count - tail);
  const op = reduction?.op ?? null;
  const runAxes = reduction?.runAxes ?? 0;
  const partial = reduction?.partial ?? false;
  const searches = op !== null && isPositional(op) && runAxes > 0 && count >= LEAST_SEARCHED;
  kernels.kernel({ op, rank, runAxes, partial, phase, looped, tail, searches, forms })(frame);
}

/** Gives the operand's form. The kernel moves along a row by the `looped` elements that its loop takes. */
function fillSlot(slot: number, input: Input, counts: readonly number[], looped: number): number {
  const { words, data } = self.memory;
  if (typeof input === "number") {
    data.setFloat64(slot, input, true);
    return formOf(TypeCode.F64, Motion.Number);
  }
  const { type, start, strides } = input;
  const last = counts.length - 1;
  for (let cell = 0; cell <= last + 1; cell++) {
    const inner = cell > last ? 0 : strides[cell] * (cell === last ? looped : counts[cell]);
    const value = cell === 0 ? start : strides[cell - 1] - inner;
    if (type === INDEX) data.setFloat64(slot + 8 * cell, value, true);
    else words[(slot >>> 2) + 2 * cell] = value;
  }
  const stride = strides[last];
  return formOf(
    type,
    stride === 0 ? Motion.Still : type === INDEX || stride === SIZE[type] ? Motion.Dense : Motion.Strided,
  );
}
