// Running a kernel over arrays of any rank, a plane at a time.

import { PACKED } from "../../transport/copy/scratch.js";
import { TypeCode } from "../../transport/memory/types.js";
import { self } from "../rma/image.js";
import { FOLD_LANES, Frame, Slot } from "./loops.js";

export type Kernel = (frame: number) => void;

/** An array in this image's memory, with a stride for each axis of the loops. */
export interface Walk {
  readonly address: number;
  readonly strides: readonly number[];
}

/** The frame lies in the mover's scratch space, which is idle while a kernel runs. */
export const MOST_OPERANDS = 256;

/** The accumulators of a fold, which go on from plane to plane. */
export function accumulators(): Float64Array {
  return (kept ??= new Float64Array(self.memory.buffer, self.memory.scratch + PACKED + Frame.Accumulators, FOLD_LANES));
}
let kept: Float64Array | undefined;

/** Room for one f64, where an assignment has no use for an accumulator. */
export function borrow(): Walk {
  return { address: accumulators().byteOffset, strides: [8] };
}

/** There is at least one element. */
export function runKernel(kernel: Kernel, counts: readonly number[], slots: readonly (Walk | number)[]): void {
  const { words, scratch } = self.memory;
  const frame = scratch + PACKED;
  const last = counts.length - 1;
  words[(frame + Frame.Position) >>> 2] = 0;
  words[(frame + Frame.Count) >>> 2] = counts[last];
  words[(frame + Frame.Rows) >>> 2] = last > 0 ? counts[last - 1] : 1;
  let planes = 1;
  for (let axis = 0; axis < last - 1; axis++) planes *= counts[axis];
  for (let plane = 0; plane < planes; plane++) {
    for (let k = 0; k < slots.length; k++) fillSlot(frame + Frame.Slots + k * Slot.Bytes, slots[k], counts, plane);
    kernel(frame);
  }
}

function fillSlot(slot: number, operand: Walk | number, counts: readonly number[], plane: number): void {
  const { memory } = self;
  if (typeof operand === "number") return void (memory.of(TypeCode.F64)[slot / 8] = operand);
  const { strides } = operand;
  const last = counts.length - 1;
  let { address } = operand;
  for (let axis = last - 2; axis >= 0; axis--) {
    address += (plane % counts[axis]) * strides[axis];
    plane = Math.floor(plane / counts[axis]);
  }
  memory.words[(slot + Slot.Address) >>> 2] = address;
  memory.words[(slot + Slot.Stride) >>> 2] = strides[last];
  memory.words[(slot + Slot.Pitch) >>> 2] = last > 0 ? strides[last - 1] : 0;
}
