// How a kernel goes through one of its operands, and the frame from which it learns where they lie.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import type { Lanes } from "./lanes.js";
import { at, f64x2, i16x8, i32, i32x4, Local, v128, type Code } from "./opcodes.js";
import { FOLD_LANES } from "./reducers.js";
import { INDEX } from "./walk.js";

/** The kernel's one parameter points at these, as byte offsets. */
export const enum KernelParameters {
  /** The accumulators of a reduction that takes several calls. */
  Accumulators = 0,
  /** Whether the call goes on with those accumulators, and whether it leaves them for the next. */
  Resumes = 64,
  Suspends = 68,
  /** The turns of each loop, outermost first. */
  Counts = 80,
  Slots = 208,
}
export const FRAME = new Local(0).get;

/**
 * An operand's slot has cells of 8 bytes: its start, what each outer loop adds after a turn, and its innermost stride.
 * They are i32 for an array, and f64 for a number or an index.
 */
export function slotOf(operand: number, rank: number): number {
  return KernelParameters.Slots + 8 * (rank + 1) * operand;
}

/** How an operand moves along the innermost axis. */
export const enum Motion {
  Number,
  Still,
  Dense,
  Strided,
}

/** What a kernel is specialised for in one operand. */
export function formOf(type: TypeCode, motion: Motion): number {
  return type * 4 + motion;
}

export interface OperandStream {
  start(): Code;
  /** Elements `k` and `k + 1`, as an f64x2; or with `alone`, element `k` in the first lane. */
  load(k: number, alone: boolean): Code;
  /** By one turn of the innermost loop. */
  advance(): Code;
  /** By an i32 number of turns, which may be negative. */
  seek(turns: Code): Code;
  /** After a turn of an outer loop. */
  skip(level: number): Code;
}

export function streamFor(lanes: Lanes, form: number, operand: number, rank: number): OperandStream {
  const [type, motion, slot] = [form >> 2, form & 3, slotOf(operand, rank)];
  if (motion !== Motion.Number && type !== INDEX) return new ArrayStream(lanes, type, motion, slot, rank);
  // A number is an index that never moves. An index moves by 1 along the innermost axis, or not at all.
  const value = lanes.fresh(v128.type);
  const cell = (index: number): Code => [FRAME, v128.loadSplat(8), at(slot + 8 * index)];
  const moves = motion === Motion.Dense;
  const plus = (count: number): Code => (moves && count > 0 ? [lanes.constant(count).code, f64x2.add] : []);
  return {
    start: () => value.set(cell(0), moves ? [v128.const(0), v128.const(1), v128.pick(0, 2), f64x2.add] : []),
    load: (k) => [value.get, plus(k)],
    advance: () => value.set(value.get, plus(FOLD_LANES)),
    seek: (turns) =>
      moves ? value.set(value.get, turns, i32.const(FOLD_LANES), i32.mul, i32x4.splat, f64x2.convertS, f64x2.add) : [],
    skip: (level) => (motion === Motion.Number ? [] : value.set(value.get, cell(1 + level), f64x2.add)),
  };
}

/** From the low lanes of each type to f64x2. */
const WIDEN: Partial<Record<TypeCode, Code>> = {
  [TypeCode.I8]: [i16x8.extendLowS, i32x4.extendLowS, f64x2.convertS],
  [TypeCode.U8]: [i16x8.extendLowU, i32x4.extendLowU, f64x2.convertS],
  [TypeCode.I16]: [i32x4.extendLowS, f64x2.convertS],
  [TypeCode.U16]: [i32x4.extendLowU, f64x2.convertS],
  [TypeCode.I32]: f64x2.convertS,
  [TypeCode.U32]: f64x2.convertU,
  [TypeCode.F32]: f64x2.promote,
  [TypeCode.F64]: [],
};

export class ArrayStream implements OperandStream {
  private readonly size: number;
  private readonly pointer: Local;
  private readonly stride: Local;

  constructor(
    lanes: Lanes,
    readonly type: TypeCode,
    private readonly motion: Motion,
    private readonly slot: number,
    private readonly rank: number,
  ) {
    this.size = SIZE[type];
    this.pointer = lanes.fresh(i32.type);
    this.stride = lanes.fresh(i32.type);
  }

  start(): Code {
    return [this.pointer.set(this.cell(0)), this.stride.set(this.cell(this.rank))];
  }

  /** An element that is `alone` fills both lanes. */
  load(k: number, alone: boolean): Code {
    const { size, motion } = this;
    const widen = WIDEN[this.type]!;
    const first = this.access(k, [], v128.loadSplat(size));
    if (alone || motion === Motion.Still) return [first, widen];
    if (motion === Motion.Dense) return [this.access(k, [], size === 8 ? v128.load : v128.loadSplat(2 * size)), widen];
    return [this.access(k + 1, first, v128.loadLane(size)), 1, widen];
  }

  /** `value` has lanes of the array's type, or i32 lanes for a narrower one. */
  store(k: number, alone: boolean, value: Code): Code {
    const { size } = this;
    const one = (lane: number): Code => [
      this.access(k + lane, value, v128.storeLane(size)),
      lane * Math.max(1, 4 / size),
    ];
    if (alone) return one(0);
    if (this.motion !== Motion.Dense || size < 4) return [one(0), one(1)];
    return size === 8 ? this.access(k, value, v128.store) : [this.access(k, value, v128.storeLane(8)), 0];
  }

  advance(): Code {
    return this.seek(i32.const(1));
  }

  seek(turns: Code): Code {
    if (this.motion === Motion.Still) return [];
    const turn = this.motion === Motion.Dense ? i32.const(FOLD_LANES * this.size) : this.strides(FOLD_LANES);
    return this.add([turn, turns, i32.mul]);
  }

  skip(level: number): Code {
    return this.add(this.cell(1 + level));
  }

  private add(bytes: Code): Code {
    return this.pointer.set(this.pointer.get, bytes, i32.add);
  }

  private strides(count: number): Code {
    return [this.stride.get, i32.const(count), i32.mul];
  }

  private cell(index: number): Code {
    return [FRAME, i32.load, at(this.slot + 8 * index)];
  }

  private access(k: number, operand: Code, instruction: Code): Code {
    const { pointer, motion } = this;
    if (motion === Motion.Strided) return [pointer.get, this.strides(k), i32.add, operand, instruction, at(0)];
    return [pointer.get, operand, instruction, at(motion === Motion.Dense ? k * this.size : 0)];
  }
}
