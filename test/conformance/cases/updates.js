import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, filled, isBig, opsOf, range, ring, scalar, tabulate, TYPES } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";

export const { cases, test } = group("accumulate and atomics");

const INTEGERS = ["i32", "u32", "i64", "u64"];

test("accumulate combines with what is there, for every type and operator", { max: 7 }, (team) => {
  for (const type of TYPES) {
    const wide = (i, factor) => (isBig(type) ? BigInt(i * factor) ** 3n : i * factor);
    const old = ARRAYS[type].from(range(37, (i) => wide(i - 18, 123456791)));
    const given = ARRAYS[type].from(range(37, (i) => wide(((i * 7) % 37) - 11, 98765431)));
    const a = team.allocate(type, [37, 2]).on(ring(team).right);
    const b = team.allocate(type, 37).on(ring(team).right);
    for (const op of opsOf(type)) {
      const combine = operator(type, op);
      for (const target of [b, a.section([36, -1, -1], 1)]) {
        target.put(old);
        target.accumulate(op, given);
        target.accumulate(op, given[3]);
        equal(
          target.get(),
          old.map((value, i) => combine(combine(value, given[i]), given[3])),
          `${op} of ${type}`,
        );
      }
    }
  }
});

test("min and max treat NaN and signed zeros as Math does", (team) => {
  const [old, given] = [
    [NaN, 1, 0, -0, -Infinity],
    [1, NaN, -0, 0, Infinity],
  ];
  for (const type of ["f32", "f64"]) {
    const a = team.allocate(type, 5).on(ring(team).right);
    for (const op of ["min", "max"]) {
      a.put(old);
      a.accumulate(op, given);
      equal(
        a.get(),
        old.map((value, i) => Math[op](value, given[i])),
        `${op} of ${type}`,
      );
    }
  }
});

test("a source of another type is converted before it is combined", (team) => {
  const { left, right } = ring(team);
  const source = team.allocate("f64", 3, { fill: -1.75 });
  const a = team.allocate("i32", 3, { fill: 10 });
  a.on(right).accumulate("sum", source.on(left));
  a.on(right).accumulate("prod", Float32Array.of(2.5, 3.5, 4.5));
  team.sync();
  equal(a.local, [18, 27, 36]);
});

test("an unknown operator, or a bitwise one on floats, changes nothing", (team) => {
  const a = team.allocate("f64", 2, { fill: 3 });
  for (const op of ["and", "or", "xor", "add", "toString", undefined, (x, y) => x + y]) {
    throws("INVALID_ARGUMENT", () => a.on(ring(team).right).accumulate(op, [1, 1]));
  }
  team.sync();
  equal(a.local, [3, 3]);
});

test("accumulates and atomics from all images are atomic with each other", (team) => {
  const rounds = team.size > 7 ? 10 : 300;
  for (const type of ["i32", "f64", "u64"]) {
    const a = team.allocate(type, 1500);
    const [one, ones, there] = [scalar(type, 1), tabulate(type, 1500, () => 1), a.on(team.size - 1)];
    for (let round = 0; round < rounds; round++) {
      there.accumulate("sum", ones);
      there.atomic(1499).add(one);
      there.section([1499, -1, -1499]).accumulate("sum", one);
      there.scatter([1499], one, { op: "sum" });
    }
    team.sync();
    equal(
      there.get(),
      tabulate(type, 1500, (i) => rounds * team.size * (i === 1499 ? 4 : i === 0 ? 2 : 1)),
      type,
    );
  }
});

test("narrow accumulates leave the bytes beside them alone", (team) => {
  const a = team.allocate("u8", team.size);
  for (let round = 0; round < 200; round++)
    a.on(0)
      .section([team.image, team.image + 1])
      .accumulate("sum", 1);
  team.sync();
  equal(
    a.on(0).get(),
    range(team.size, () => 200),
  );
});

test("images accumulate large arrays into each other with no deadlock and no lost update", { max: 4 }, (team) => {
  const { left, right } = ring(team);
  const a = team.allocate("f64", 1 << 20);
  const values = tabulate("f64", a.length);
  for (const image of [right, left, team.image, right]) a.on(image).accumulate("sum", values);
  team.sync();
  equal(
    a.local,
    tabulate("f64", a.length, (i) => 4 * i),
  );
  a.free();
});

test("atomic updates return the old value, as Atomics does", { max: 7 }, (team) => {
  for (const type of INTEGERS) {
    const a = team.allocate(type, [2, 2]);
    const cell = a.on(ring(team).right).transpose().atomic(0, 1);
    const twin = new ARRAYS[type](1);
    const top = isBig(type) ? 2n ** 63n : 2 ** 31;
    const steps = [
      ["add", 5],
      ["or", 24],
      ["and", 13],
      ["xor", -1],
      ["exchange", top],
      ["add", -1],
      ["compareExchange", 1, 2],
      ["add", 1],
      ["compareExchange", top, -1],
      ["compareExchange", -1, 77],
      ["load"],
    ];
    for (const [name, ...values] of steps) {
      const operands = values.map((value) => scalar(type, value));
      equal(cell[name](...operands), Atomics[name](twin, 0, ...operands), `${name} of ${type}`);
    }
    cell.store(scalar(type, -3));
    team.sync();
    equal(
      a.local,
      tabulate(type, 4, (i) => (i === 2 ? -3 : 0)),
      type,
    );
  }
});

test("atomic add takes floats", (team) => {
  for (const type of ["f32", "f64"]) {
    const cell = team.allocate(type, 1, { fill: 0.5 }).on(0).atomic(0);
    const seen = team.allGather(cell.add(0.25)).sort((x, y) => x - y);
    equal([seen, cell.load()], [range(team.size, (i) => 0.5 + i / 4), 0.5 + team.size / 4], type);
  }
});

test("atomics refuse narrow types, bitwise updates of floats and the wrong kind of value", (team) => {
  const { right } = ring(team);
  for (const type of ["i8", "u8", "i16", "u16"]) {
    const narrow = team.allocate(type, 1);
    throws("INVALID_ARGUMENT", () => narrow.on(right).atomic(0).add(1));
  }
  const arrays = ["f64", "i64", "i32"].map((type) => filled(team, type, 1, () => 3));
  const [float, big, small] = arrays.map((array) => array.on(right).atomic(0));
  for (const name of ["and", "or", "xor"]) throws("INVALID_ARGUMENT", () => float[name](1));
  throws("INVALID_ARGUMENT", () => big.add(1));
  throws("INVALID_ARGUMENT", () => big.compareExchange(3n, 1));
  throws("INVALID_ARGUMENT", () => small.store(1n));
  throws("INVALID_ARGUMENT", () => small.exchange());
  team.sync();
  equal(
    arrays.map((array) => array.at(0)),
    [3, 3n, 3],
  );
});

test("a shared counter gives each ticket once", { crowd: true }, (team) => {
  const counter = team.allocate("i64", 1).on(0).atomic(0);
  const tickets = range(30, () => Number(counter.add(1n)));
  ok(
    tickets.every((ticket, i) => i === 0 || ticket > tickets[i - 1]),
    "an image's tickets rise",
  );
  equal(
    team
      .allGather(tickets)
      .flat()
      .sort((a, b) => a - b),
    range(30 * team.size),
  );
});

test("exactly one image wins a compareExchange", (team) => {
  const slots = team.allocate("i32", 10, { fill: -1 }).on(team.size - 1);
  const won = range(10, (i) => slots.atomic(i).compareExchange(-1, team.image) === -1);
  team.sync();
  equal(
    won,
    Array.from(slots.get(), (winner) => winner === team.image),
  );
});
