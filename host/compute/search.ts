// A first pass of argmin over a long row. Keeping a position for each element costs three times as much as comparing it.
// So this pass finds only the turn of the loop that has the least value, and the exact loop then takes that turn alone.

import type { Lanes } from "./lanes.js";
import { control, f64x2, i32, i32x4, i64x2, v128, type Code, type Local } from "./opcodes.js";
import { FOLD_LANES } from "./reducers.js";
import type { OperandStream } from "./streams.js";

/** A loop of `turns` turns over a row, which moves the streams along. `take` gets each pair of elements. */
export type TurnLoop = (turns: Code, take: (k: number, alone: boolean) => Code, endTurn: Code) => Code;

/**
 * Has the effect of `exact(turns)`, which runs the exact loop from where the streams stand. `value` gives the pair of
 * values that the loop has just computed.
 */
export function searching(
  lanes: Lanes,
  streams: readonly OperandStream[],
  turns: Code,
  value: Code,
  loop: TurnLoop,
  exact: (turns: Code) => Code,
): Code {
  const vectors = (count: number): Local[] => Array.from({ length: count }, () => lanes.fresh(v128.type));
  const [pairs, [least, next, turn, found, probe]] = [vectors(FOLD_LANES / 2), vectors(5)];
  const [first, count] = [lanes.fresh(i32.type), lanes.fresh(i32.type)];
  const [a, b, c, d] = pairs.map(({ get }) => get);
  const all = (operator: Code): Code => [a, b, operator, c, d, operator, operator];
  const swapped = ({ get }: Local): Code => [get, get, v128.pick(1, 0)];
  const seek = (...by: Code[]): Code => streams.map((stream) => stream.seek(by));
  const zero = lanes.constant(0).code;
  const endTurn = [
    // The sum is NaN if any value is, and pmin would lose that.
    probe.set(probe.get, all(f64x2.add), f64x2.add),
    next.set(least.get, all(f64x2.pmin), f64x2.pmin),
    found.set(found.get, turn.get, next.get, least.get, i64x2.eq, v128.andnot, i32x4.maxU),
    least.set(next.get),
    // As integers, the bits of the least double are 1.
    turn.set(turn.get, lanes.constant(Number.MIN_VALUE).code, i32x4.add),
  ];
  return [
    [least.set(lanes.constant(Infinity).code), turn.set(zero), found.set(zero), probe.set(zero)],
    loop(turns, (k) => pairs[k / 2].set(value), endTurn),
    found.set(found.get, swapped(least), least.get, f64x2.lt, v128.or),
    control.either(
      [probe.get, probe.get, f64x2.ne, v128.anyTrue],
      [first.set(i32.const(0)), count.set(turns)],
      [first.set(found.get, swapped(found), i32x4.minU, i32x4.extract(0)), count.set(i32.const(1))],
    ),
    seek(first.get, turns, i32.sub),
    exact(count.get),
    seek(turns, first.get, i32.sub, count.get, i32.sub),
  ];
}
