// The Wasm module around a function's code: a kernel that goes through the rows of a plane.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { join, leb, moduleOf, SectionId } from "../base/wasm-binary.js";
import type { Lanes, Value } from "./lanes.js";
import { at, bytesIn, control, f32x4, f64x2, i16x8, i32, i32x4, local, v128, type Code } from "./opcodes.js";

export type FoldOp = "sum" | "min" | "max";

/** Element k of a fold goes to accumulator k % FOLD_LANES. One turn of the inner loop takes as many elements. */
export const FOLD_LANES = 8;

/** The kernel's one parameter points at these, as byte offsets. A number's slot holds it as an f64. */
export const enum Frame {
  Accumulators = 0,
  /** The elements folded so far. */
  Position = 64,
  Count = 68,
  Rows = 72,
  Slots = 80,
}
export const enum Slot {
  Address = 0,
  Stride = 4,
  Pitch = 8,
  Bytes = 16,
}

/** What a kernel is specialised for: an array's type, and whether its rows have no gaps. Null for a number. */
export type Form = { readonly type: TypeCode; readonly dense: boolean } | null;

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
const COMBINE: Record<FoldOp, Code> = { sum: f64x2.add, min: f64x2.min, max: f64x2.max };
const PAIRS = Array.from({ length: FOLD_LANES / 2 }, (_, pair) => pair);
const FRAME = local.get(0);

class Local {
  readonly get: Code;

  constructor(private readonly index: number) {
    this.get = local.get(index);
  }

  set(...value: Code[]): Code {
    return [value, local.set(this.index)];
  }

  add(amount: Code): Code {
    return this.set(this.get, amount, i32.add);
  }
}

/** Walks along the rows of one array. */
class Stream {
  private readonly size: number;

  constructor(
    private readonly form: NonNullable<Form>,
    private readonly slot: number,
    private readonly pointer: Local,
    private readonly stride: Local,
  ) {
    this.size = SIZE[form.type];
  }

  /** The frame keeps the address of the next row, which leaves the registers to the inner loop. */
  startRow(): Code {
    const { slot, pointer, stride, form } = this;
    const field = (offset: Slot): Code => [FRAME, i32.load, at(slot + offset)];
    return [
      pointer.set(field(Slot.Address)),
      [FRAME, pointer.get, field(Slot.Pitch), i32.add, i32.store, at(slot + Slot.Address)],
      form.dense ? [] : stride.set(field(Slot.Stride)),
    ];
  }

  /** Elements `k` and `k + 1`; or with `alone`, element `k` in the first lane. */
  load(k: number, alone: boolean): Code {
    const { size, form } = this;
    const widen = WIDEN[form.type]!;
    if (alone) return [this.access(k, [], v128.loadSplat(size)), widen];
    if (form.dense) return [this.access(k, [], size === 8 ? v128.load : v128.loadSplat(2 * size)), widen];
    return [this.access(k + 1, this.access(k, [], v128.loadSplat(size)), v128.loadLane(size)), 1, widen];
  }

  /** `value` has lanes of the array's type, or i32 lanes for a narrower one. */
  store(k: number, alone: boolean, value: Code): Code {
    const { size, form } = this;
    const one = (lane: number): Code => [
      this.access(k + lane, value, v128.storeLane(size)),
      lane * Math.max(1, 4 / size),
    ];
    if (alone) return one(0);
    if (!form.dense || size < 4) return [one(0), one(1)];
    return size === 8 ? this.access(k, value, v128.store) : [this.access(k, value, v128.storeLane(8)), 0];
  }

  advance(count: number): Code {
    const { pointer, stride, form, size } = this;
    return pointer.add(form.dense ? i32.const(count * size) : [stride.get, i32.const(count), i32.mul]);
  }

  private access(k: number, operand: Code, instruction: Code): Code {
    const { pointer, stride, form, size } = this;
    if (form.dense) return [pointer.get, operand, instruction, at(k * size)];
    return [pointer.get, stride.get, i32.const(k), i32.mul, i32.add, operand, instruction, at(0)];
  }
}

/** `forms` are the operands', and without `op` then the target's. It adds to `lanes`, which serves one kernel. */
export function kernelFor(lanes: Lanes, result: Value, op: FoldOp | null, forms: readonly Form[]) {
  const stored = op === null ? narrow(lanes, result, forms.at(-1)!.type) : lanes.asNumber(result);
  let next = lanes.locals;
  const fresh = (): Local => new Local(next++);
  const [value, accumulators] = [fresh(), PAIRS.map(fresh)];
  const vectors = next - 1;
  const [left, rows, position] = [fresh(), fresh(), fresh()];
  const slotOf = (index: number): number => Frame.Slots + index * Slot.Bytes;
  const streams = forms.map((form, index) => form && new Stream(form, slotOf(index), fresh(), fresh()));
  const operands = streams.slice(0, lanes.arity);
  const field = (offset: Frame): Code => [FRAME, i32.load, at(offset)];

  const compute = (k: number, alone: boolean): Code => [
    operands.map((stream, index) => (stream === null ? [] : [stream.load(k, alone), local.set(1 + index)])),
    lanes.body,
    value.set(stored),
  ];
  const advance = (count: number): Code => [
    streams.map((stream) => stream?.advance(count) ?? []),
    left.set(left.get, i32.const(count), i32.sub),
  ];
  const enough = [left.get, i32.const(FOLD_LANES), i32.geU];
  const turns = (use: (pair: number) => Code): Code =>
    control.loop(
      PAIRS.map((pair) => [compute(2 * pair, false), use(pair)]),
      advance(FOLD_LANES),
      control.again(enough),
    );

  let step: Code;
  if (op === null) {
    const store = (k: number, alone: boolean): Code => streams.at(-1)!.store(k, alone, value.get);
    const many = turns((pair) => store(2 * pair, false));
    step = [control.if(enough, many), control.if(left.get, compute(0, true), store(0, true), advance(1))];
  } else {
    const lane = [position.get, i32.const(FOLD_LANES - 1), i32.and];
    const own = [FRAME, lane, i32.const(8), i32.mul, i32.add];
    const home = (pair: number): Code => at(Frame.Accumulators + 16 * pair);
    const many = [
      accumulators.map((sum, pair) => sum.set(FRAME, v128.load, home(pair))),
      turns((pair) => accumulators[pair].set(accumulators[pair].get, value.get, COMBINE[op])),
      accumulators.map((sum, pair) => [FRAME, sum.get, v128.store, home(pair)]),
    ];
    const one = [own, own, v128.loadSplat(8), home(0), value.get, COMBINE[op], v128.storeLane(8), home(0), 0];
    step = [
      control.if([enough, lane, i32.eqz, i32.and], many),
      control.if(left.get, compute(0, true), one, advance(1), position.add(i32.const(1))),
    ];
  }
  const code = [
    lanes.prologue,
    operands.map((stream, k) => (stream ? [] : [FRAME, v128.loadSplat(8), at(slotOf(k)), local.set(1 + k)])),
    rows.set(field(Frame.Rows)),
    position.set(field(Frame.Position)),
    control.loop(
      streams.map((stream) => stream?.startRow() ?? []),
      left.set(field(Frame.Count)),
      control.loop(step, control.again(left.get)),
      rows.set(rows.get, i32.const(1), i32.sub),
      control.again(rows.get),
    ),
    [FRAME, position.get, i32.store, at(Frame.Position)],
  ];
  return moduleWith([2, leb(vectors), v128.type, leb(next - 1 - vectors), i32.type, code, control.end]);
}

/** Converts as a store into a typed array does. */
function narrow(lanes: Lanes, result: Value, type: TypeCode): Code {
  if (type < TypeCode.F32) return lanes.asInt32(result);
  return [lanes.asNumber(result), type === TypeCode.F32 ? f32x4.demote : []];
}

/** It imports the shared memory `env.memory`, and exports its one function as `run`. */
function moduleWith(body: Code): Uint8Array<ArrayBuffer> {
  const sized = (code: Code): Code => [leb(bytesIn(code).length), code];
  const name = (text: string): Code => sized([...new TextEncoder().encode(text)]);
  const [functionType, memoryKind, shared, functionKind] = [0x60, 2, 3, 0];
  const entries: [SectionId, Code][] = [
    [SectionId.Type, [functionType, 1, i32.type, 0]],
    [SectionId.Import, [name("env"), name("memory"), memoryKind, shared, 0, leb(2 ** 16)]],
    [SectionId.Function, 0],
    [SectionId.Export, [name("run"), functionKind, 0]],
    [SectionId.Code, sized(body)],
  ];
  return moduleOf(entries.map(([id, entry]) => ({ id, body: join([[1], bytesIn(entry)]) })));
}
