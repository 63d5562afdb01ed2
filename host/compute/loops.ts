// The loops of a kernel, around the code of its function.

import { isInteger } from "../../transport/memory/types.js";
import type { Lanes, VectorValue } from "./lanes.js";
import { at, control, f64x2, i32, v128, type Code } from "./opcodes.js";
import { FOLD_LANES, FOLD_OPS, isNegated, isPositional, reducerFor, type FoldOp } from "./reducers.js";
import { searching, type TurnLoop } from "./search.js";
import { KernelParameters, FRAME, streamFor, type ArrayStream, type OperandStream } from "./streams.js";

/** What a kernel is specialised for. */
export interface Loops {
  /** Null for an assignment. */
  readonly op: FoldOp | null;
  readonly rank: number;
  /** How many of the innermost axes are reduced in registers. Their elements are a run. */
  readonly runAxes: number;
  /** Whether results are combined with those in f64 arrays, because other axes are reduced too. */
  readonly partial: boolean;
  /** For runs of several rows or calls: their length, modulo FOLD_LANES. Otherwise -1. */
  readonly phase: number;
  /** A row is a loop of whole turns, unless it is short, and then `tail` elements with no loop. */
  readonly looped: boolean;
  readonly tail: number;
  /** For argmin and argmax over long rows: whether a first pass narrows the search. */
  readonly searches: boolean;
  /**
   * The function's operands. For argmin and argmax, the index of positions follows. Last comes the target; for a
   * partial argmin or argmax, one of values and one of positions.
   */
  readonly forms: readonly number[];
}

export function keyOf({ op, rank, runAxes, partial, phase, looped, tail, searches, forms }: Loops): string {
  const kind =
    8 * (op === null ? 0 : 1 + FOLD_OPS.indexOf(op)) + (searches ? 4 : 0) + (partial ? 2 : 0) + (looped ? 1 : 0);
  return String.fromCharCode(kind, rank, runAxes, phase + 1, tail, ...forms);
}

/** What becomes of the function's values. */
interface Sink {
  /** Takes elements `k` and `k + 1` of a row; or with `alone`, only element `k`. */
  take(k: number, alone: boolean): Code;
  /** Wraps the loops over a run. */
  run?(loops: Code): Code;
  readonly endRow?: Code;
}

/** The body of a kernel. It declares its locals in `lanes`, which therefore serves this kernel alone. */
export function kernelFor(lanes: Lanes, result: VectorValue, loops: Loops): Code {
  const { op, rank, runAxes, looped, tail } = loops;
  const streams = loops.forms.map((form, operand) => streamFor(lanes, form, operand, rank));
  const others = streams.slice(lanes.arity);
  const sink = op === null ? storing(lanes, result, others[0] as ArrayStream) : folding(lanes, result, loops, others);
  const elements = (count: number, take: Sink["take"]): Code =>
    Array.from({ length: Math.ceil(count / 2) }, (_, pair) => {
      const [k, alone] = [2 * pair, 2 * pair + 1 === count];
      const operands = lanes.operands.map((operand, index) => operand.set(streams[index].load(k, alone)));
      return [operands, lanes.body, take(k, alone)];
    });
  const repeat = (turns: Code, ...body: Code[]): Code => {
    const left = lanes.fresh(i32.type);
    return [left.set(turns), control.loop(body, left.set(left.get, i32.const(1), i32.sub), control.again(left.get))];
  };
  const turnsOf = (level: number): Code => field(KernelParameters.Counts + 4 * level);
  const advance = streams.map((stream) => stream.advance());
  const loop: TurnLoop = (turns, take, endTurn) => repeat(turns, elements(FOLD_LANES, take), endTurn, advance);
  const exact = (turns: Code): Code => loop(turns, sink.take, []);
  const row = loops.searches
    ? searching(lanes, streams, turnsOf(rank - 1), [lanes.asNumber(result), signOf(op!)], loop, exact)
    : exact(turnsOf(rank - 1));
  let code: Code = [looped ? row : [], elements(tail, sink.take), sink.endRow ?? []];
  for (let level = rank - 1; level >= 0; level--) {
    if (level < rank - 1)
      code = repeat(
        turnsOf(level),
        code,
        streams.map((stream) => stream.skip(level)),
      );
    if (level === rank - runAxes) code = sink.run!(code);
  }
  return [lanes.prologue, streams.map((stream) => stream.start()), code];
}

function field(offset: number): Code {
  return [FRAME, i32.load, at(offset)];
}

function signOf(op: FoldOp): Code {
  return isNegated(op) ? f64x2.neg : [];
}

function storing(lanes: Lanes, result: VectorValue, target: ArrayStream): Sink {
  const value = lanes.fresh(v128.type);
  const narrow = value.set(lanes.narrow(result, target.type));
  return { take: (k, alone) => [narrow, target.store(k, alone, value.get)] };
}

function folding(lanes: Lanes, result: VectorValue, loops: Loops, streams: readonly OperandStream[]): Sink {
  const { runAxes, partial, phase, looped, tail } = loops;
  const op = loops.op!;
  const index = isPositional(op) ? streams[0] : null;
  const targets = streams.slice(index === null ? 0 : 1) as ArrayStream[];
  const reducer = reducerFor(lanes, op, looped || phase >= 0 ? Infinity : tail);
  const newItem = () => Array.from({ length: index === null ? 1 : 2 }, () => lanes.fresh(v128.type));
  const [latest, stored] = [newItem(), newItem()];
  const item = latest.map(({ get }) => get);
  const sign = signOf(op);
  const compute = (k: number, alone: boolean): Code => [
    latest[0].set(lanes.asNumber(result), sign),
    index === null ? [] : latest[1].set(index.load(k, alone)),
  ];
  const accumulate = (k: number, alone: boolean): Code => [
    targets.map((target, part) => stored[part].set(target.load(k, alone))),
    reducer.combine(stored, item),
    targets.map((target, part) => target.store(k, alone, stored[part].get)),
  ];
  if (runAxes === 0) return { take: (k, alone) => [compute(k, alone), accumulate(k, alone)] };

  const final: VectorValue = { code: index === null ? [item[0], sign] : item[1], kind: "number" };
  // Adding 2^52 to a position leaves it in the low word.
  const narrowed = (): Code =>
    index !== null && isInteger(targets[0].type)
      ? [item[1], lanes.constant(2 ** 52).code, f64x2.add]
      : lanes.apart(() => lanes.narrow(final, targets[0].type));
  const store = (): Code => [stored[0].set(narrowed()), targets[0].store(0, true, stored[0].get)];
  const start = reducer.start(index?.load(0, false) ?? []);
  const finish = [reducer.finish(latest, Math.max(0, phase)), partial ? accumulate(0, true) : store()];
  const home = (k: number): Code => at(KernelParameters.Accumulators + 16 * k);
  const resume = reducer.state.map((local, k) => local.set(FRAME, v128.load, home(k)));
  const suspend = reducer.state.map((local, k) => [FRAME, local.get, v128.store, home(k)]);
  return {
    take: (k, alone) => [compute(k, alone), reducer.add(k / 2, alone, item)],
    endRow: phase < 0 ? [] : reducer.endRow(tail),
    run: (body) =>
      phase < 0
        ? [start, body, finish]
        : [
            control.either(field(KernelParameters.Resumes), resume, start),
            body,
            control.either(field(KernelParameters.Suspends), suspend, finish),
          ],
  };
}
