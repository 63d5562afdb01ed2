// The code with which a kernel reduces. A greatest value is found as the least of the negated ones.

import { foldTree } from "../collectives/exchange.js";
import type { Lanes } from "./lanes.js";
import { f64x2, i64x2, v128, type Code, type Local } from "./opcodes.js";

export const FOLD_OPS = ["sum", "min", "max", "argmin", "argmax"] as const;
export type FoldOp = (typeof FOLD_OPS)[number];

/** Element k of a sum goes to accumulator k % FOLD_LANES. One turn of a kernel's inner loop takes as many elements. */
export const FOLD_LANES = 8;

export const isPositional = (op: FoldOp): boolean => op === "argmin" || op === "argmax";
export const isNegated = (op: FoldOp): boolean => op === "max" || op === "argmax";
/** What changes no value that it is combined with. For a sum, that is -0. */
export const identityOf = (op: FoldOp): number => (op === "sum" ? -0 : Infinity);

/** An item is a vector of two values, and for argmin then one of their positions. Its code may be repeated. */
export type Item = readonly Code[];

export interface FoldReducer {
  /** The accumulators of a run of elements. */
  readonly state: readonly Local[];
  /** `position` is that of the run's first two elements. */
  start(position: Code): Code;
  /** Takes in pair `pair` of a turn; with `alone`, only its first lane. */
  add(pair: number, alone: boolean, item: Item): Code;
  /** Readies the accumulators for a new row, after one that ended `count` elements into a turn. */
  endRow(count: number): Code;
  /** Leaves the run's result in the first lane of `into`. Rows have ended `phase` elements into a turn, in all. */
  finish(into: readonly Local[], phase: number): Code;
  /** Combines `item` into `into`, whose elements came earlier, lane by lane. */
  combine(into: readonly Local[], item: Item): Code;
}

/** `length` is that of every run, where it is short, and otherwise Infinity. */
export function reducerFor(lanes: Lanes, op: FoldOp, length: number): FoldReducer {
  return isPositional(op) ? positionReducer(lanes, length) : valueReducer(lanes, op, length);
}

const fresh = (lanes: Lanes, count: number): Local[] => Array.from({ length: count }, () => lanes.fresh(v128.type));
const secondLane = (vector: Code): Code => [vector, vector, v128.pick(1, 1)];

function valueReducer(lanes: Lanes, op: FoldOp, length: number): FoldReducer {
  const state = fresh(lanes, FOLD_LANES / 2);
  const [first, second] = fresh(lanes, 2);
  const identity = lanes.constant(identityOf(op)).code;
  // The bits of both orders give -0 before 0 and keep a NaN, as f64x2.min does in twice the instructions.
  const least = [
    second.set(),
    first.set(),
    first.get,
    second.get,
    f64x2.pmin,
    second.get,
    first.get,
    f64x2.pmin,
    v128.or,
  ];
  const join = (a: Code, b: Code): Code => [a, b, op === "sum" ? f64x2.add : least];
  const vectorOf = (lane: number): Code => state[(lane % FOLD_LANES) >> 1].get;
  return {
    state,
    start: () => state.map((sum) => sum.set(identity)),
    add(pair, alone, [value]) {
      const sum = state[pair % state.length];
      if (length < Infinity && pair < state.length) return sum.set(value);
      return sum.set(join(sum.get, alone ? [value, identity, v128.pick(0, 3)] : value));
    },
    // Rotating the accumulators lets the next row start at the first, and still add to the one that is due.
    endRow(count) {
      const shuffle = count % 2 === 0 ? v128.pick(0, 1) : v128.pick(1, 2);
      const rotated = state.map((_, pair) => [vectorOf(2 * pair + count), vectorOf(2 * pair + count + 1), shuffle]);
      return count % FOLD_LANES === 0 ? [] : [rotated, state.toReversed().map((sum) => sum.set())];
    },
    finish([into], phase) {
      const lane = (k: number): Code => (k % 2 === 0 ? vectorOf(k) : secondLane(vectorOf(k)));
      return into.set(foldTree(0, Math.min(length, FOLD_LANES), (k) => lane(k + FOLD_LANES - phase), join));
    },
    combine: ([into], [value]) => into.set(join(into.get, value)),
  };
}

/** In the accumulator, a NaN has all its bits set, so that a second one changes nothing. */
function positionReducer(lanes: Lanes, length: number): FoldReducer {
  const [state, [next, mask]] = [fresh(lanes, 2), fresh(lanes, 2)];
  const [least, position] = state;
  const markingNaN = (value: Code): Code => [value, value, f64x2.ne, v128.or];
  const combine = ([least, position]: readonly Local[], [value, at]: Item): Code => [
    next.set(least.get, value, f64x2.pmin, markingNaN(value)),
    // Positions only grow.
    position.set(position.get, at, next.get, least.get, i64x2.eq, v128.andnot, f64x2.pmax),
    least.set(next.get),
  ];
  const beats = (a: Code, b: Code): Code => [b, b, f64x2.eq, a, b, f64x2.ge, v128.andnot];
  return {
    state,
    start: (at) => [least.set(lanes.constant(Infinity).code), position.set(at)],
    // An element that is alone fills the second lane too, at a later position, which never wins.
    add: (pair, _, item) =>
      length < Infinity && pair === 0 ? least.set(item[0], markingNaN(item[0])) : combine(state, item),
    endRow: () => [],
    finish([value, at]) {
      const tieGoesFirst = [position.get, at.get, f64x2.lt, beats(value.get, least.get), v128.andnot];
      return [
        [value.set(secondLane(least.get)), at.set(secondLane(position.get))],
        mask.set(beats(least.get, value.get), tieGoesFirst, v128.or),
        value.set(least.get, value.get, mask.get, v128.bitselect),
        at.set(position.get, at.get, mask.get, v128.bitselect),
      ];
    },
    combine,
  };
}
