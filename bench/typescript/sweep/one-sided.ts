// Image 0 acts on image 1. Every write is followed by a flush.
import { flush, type Section } from "coarray";
import { world } from "../timing.ts";
import { ARRAYS, type Call, holds, type Kind, me, type Operand, operand, over } from "./operands.ts";
import { ramp, remote, repeat, steps, zeros } from "./operands.ts";

type Transfer = (far: Section<"f64">, near: Operand, positions: Int32Array) => unknown;

/** Every position once: the length is a power of two, and the step is odd. */
const shuffled = (length: number) => new Int32Array(length).map((_, k) => (k * 7919) % length);
const inOrder = (length: number) => new Int32Array(length).map((_, k) => k);

const writing = (kinds: Kind[], write: Transfer, { adds = false, order = inOrder } = {}) =>
  over(kinds, (kind, length) => {
    const [far, near, positions] = [remote(kind, zeros(length)), operand(kind, ramp(length)), order(length)];
    return {
      run: repeat(() => (write(far, near, positions), flush(1))),
      verify(total) {
        const expected = zeros(length);
        ramp(length, adds ? total : 1).forEach((value, k) => (expected[positions[k]] = value));
        return me === 1 || holds(far, expected);
      },
    };
  });

const reading = (kinds: Kind[], read: Transfer, order = inOrder) =>
  over(kinds, (kind, length) => {
    const values = ramp(length);
    const [far, near, positions] = [remote(kind, values), operand(kind, zeros(length)), order(length)];
    const expected = values.map((_, k) => values[positions[k]]);
    let result: unknown;
    return {
      run: repeat(() => (result = read(far, near, positions))),
      verify: () => me === 1 || holds(result, expected),
    };
  });

const cell = () => remote("number", zeros(1));
const atomic = () => cell().atomic(0);

export const oneSided: Record<string, Call> = {
  put: writing(["number", ...ARRAYS, "array", "records"], (far, near) => far.put(near)),
  accumulate: writing(["number", ...ARRAYS, "array"], (far, near) => far.accumulate("sum", near), { adds: true }),
  scatter: writing([...ARRAYS, "array"], (far, near, at) => far.scatter(at, near), { order: shuffled }),
  scatterSum: writing([...ARRAYS, "array"], (far, near, at) => far.scatter(at, near, { op: "sum" }), {
    adds: true,
    order: shuffled,
  }),
  get: reading([...ARRAYS, "records"], (far, near) => far.get(near)),
  getNew: reading(["typed", "records"], (far) => far.get()),
  startGet: reading(["typed", "local"], (far, near) => far.startGet(near).wait()),
  getAccumulate: reading(ARRAYS, (far, near) => far.getAccumulate("max", near, near)),
  gather: reading(["typed", "local"], (far, near, at) => far.gather(at, near), shuffled),
  startGather: reading(["typed", "local"], (far, near, at) => far.startGather(at, near).wait(), shuffled),
  at: steps(false, {
    number() {
      const far = remote("number", ramp(2));
      return (turn) => far.at(turn & 1) === (turn & 1) + 1;
    },
  }),
  setThenAt: steps(false, {
    number() {
      const far = cell();
      return (turn) => (far.set(0, turn), flush(1), far.at(0) === turn);
    },
  }),
  atomic: steps(false, {
    load() {
      const far = remote("number", ramp(1)).atomic(0);
      return () => far.load() === 1;
    },
    add() {
      const far = atomic();
      return (turn) => far.add(1) === turn;
    },
    exchange() {
      const far = atomic();
      return (turn) => far.exchange(turn + 1) === turn;
    },
    compareExchange() {
      const far = atomic();
      return (turn) => far.compareExchange(turn, turn + 1) === turn;
    },
    "xor,i32"() {
      const far = world.allocate("i32", 1).on(1).atomic(0);
      return (turn) => far.xor(1) === (turn & 1);
    },
    "add,i64"() {
      const far = world.allocate("i64", 1).on(1).atomic(0);
      return (turn) => Number(far.add(1n)) === turn;
    },
  }),
};
