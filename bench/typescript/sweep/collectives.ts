// Collectives of the world team. The size is that of one image's operand; in allToAll, of each part.
import { world } from "../timing.ts";
import { ARRAYS, type Call, holds, type Kind, me, type Operand, operand, other, over, PLAIN_DATA } from "./operands.ts";
import { ramp, repeat, steps, zeros } from "./operands.ts";

/** Sums in place would overflow, so the timed calls take zeros. A last one turns ramps of 1 and 2 into one of `times`. */
const reducing = (kinds: Kind[], reduce: (value: Operand) => unknown, times: number, everywhere = true) =>
  over(kinds, (kind, length) => {
    const value = operand(kind, zeros(length));
    return {
      collective: true,
      run: repeat(() => reduce(value)),
      verify: () =>
        holds(reduce(operand(kind, ramp(length, me + 1))), ramp(length, times)) || (!everywhere && me === 1),
    };
  });

/** `exchange` gives what came from the other image. */
const exchanging = (exchange: (value: Operand) => unknown) =>
  over(PLAIN_DATA, (kind, length) => {
    const value = operand(kind, ramp(length, me + 1));
    let received: unknown;
    return {
      collective: true,
      run: repeat(() => (received = exchange(value))),
      verify: () => holds(received, ramp(length, other + 1)),
    };
  });

/** The source has `parts` parts, and the result two. */
const filling = (parts: number, exchange: (source: Operand, into: Operand) => unknown) =>
  over(["typed", "local"], (kind, length) => {
    const values = zeros(parts * length);
    for (let part = 0; part < parts; part++) values.set(ramp(length, me + 1), part * length);
    const [source, into] = [operand(kind, values), zeros(2 * length)];
    return {
      collective: true,
      run: repeat(() => exchange(source, into)),
      verify: () => holds(into.subarray(other * length, (other + 1) * length), ramp(length, other + 1)),
    };
  });

const NUMERIC: Kind[] = ["number", ...ARRAYS, "array"];

export const collectives: Record<string, Call> = {
  sum: reducing(NUMERIC, (value) => world.sum(value), 3),
  sumToRoot: reducing([...ARRAYS, "array"], (value) => world.sum(value, { root: 0 }), 3, false),
  max: reducing(NUMERIC, (value) => world.max(value), 2),
  reduceWith: reducing(PLAIN_DATA, (value) => world.reduce(value, (_, right) => right), 2),
  scalars: steps(true, {
    scan: () => (turn) => world.scan(turn, "sum") === (me + 1) * turn,
    bigint: () => () => world.sum(2n) === 4n,
    boolean: () => () => world.reduce(me === 0, "or"),
    complex: () => (turn) => world.sum({ re: 1, im: turn }).im === 2 * turn,
  }),
  broadcast: over([...PLAIN_DATA, "section", "strided", "records"], (kind, length) => {
    let value = operand(kind, ramp(length, me + 1));
    return {
      collective: true,
      run: repeat((turn) => (value = world.broadcast(value, turn & 1))),
      verify: () => holds(value, ramp(length)),
    };
  }),
  allGather: exchanging((value) => world.allGather(value)[other]),
  allToAll: exchanging((value) => world.allToAll([value, value])[other]),
  allGatherInto: filling(1, (source, into) => world.allGather(source, into)),
  allToAllInto: filling(2, (source, into) => world.allToAll(source, into)),
  lifetime: steps(true, {
    coarray: () => () => (world.allocate("f64", 1).free(), true),
    channel: () => () => (world.channel().free(), true),
    window: () => () => (world.allocateWindow(8).free(), true),
    team: () => () => (world.split(0).free(), true),
    run: () => (turn) => world.run(() => turn) === turn,
  }),
};
