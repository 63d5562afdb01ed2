import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, filled, range, ring, scalar, tabulate, TYPES } from "../kit/helpers.js";

export const { cases, test } = group("gather and scatter");

test("gather reads the positions in the order given", (team) => {
  for (const type of TYPES) {
    const a = filled(team, type, 4, (i) => 10 * (i + 1)).on(ring(team).right);
    const expected = ARRAYS[type].of(scalar(type, 40), scalar(type, 20));
    for (const positions of [[3, 1], Int32Array.of(3, 1), Float64Array.of(3, 1), Uint8Array.of(3, 1)]) {
      equal(a.gather(positions), expected, type);
    }
    equal(a.startGather({ 0: 3, 1: 1, length: 2 }).wait(), expected, type);
    const into = new ARRAYS[type](2);
    ok(a.gather([3, 1], into) === into && a.startGather([3, 1], into).wait() === into, "gather returns `into`");
    equal([into, a.gather([])], [expected, []], type);
  }
});

test("positions count in the section's own row-major order", (team) => {
  const a = filled(team, "i32", [3, 4], (i) => i);
  const part = a.on(ring(team).right).section([2, -1, -2], [1, 4]).transpose();
  equal(part.gather([0, 1, 5, 2, 2]), [9, 1, 3, 10, 10]);
  part.scatter([5, 0], [-1, -2]);
  team.sync();
  equal(a.local, [0, 1, 2, -1, 4, 5, 6, 7, 8, -2, 10, 11]);
});

test("of repeated positions the last wins, and with an operator all count", (team) => {
  const { left, right } = ring(team);
  const source = filled(team, "u8", 4, (i) => i + 1);
  const a = team.allocate("f64", [5, 3]);
  const row = (r) => a.on(right).section(r);
  row(0).scatter([1, 0, 1, 1], [1, 2, 3, 4]);
  row(1).scatter([1, 0, 1, 1], source.on(left), { op: "sum" });
  row(2).scatter([2, 2, 0], 7, { op: "sum" });
  row(3).scatter([2, 2, 0, 2], Int16Array.of(5, 9, -1, 6), { op: "max" });
  row(4).scatter([2, 0], 8);
  row(4).scatter([], []);
  team.sync();
  equal(a.local, [2, 4, 0, 2, 8, 0, 7, 0, 14, 0, 0, 9, 8, 0, 8]);
});

test("scatters with an operator from all images lose nothing", (team) => {
  const bins = team.allocate("i32", 7);
  for (let round = 0; round < 10; round++)
    bins.on(0).scatter(
      range(700, (i) => i % 7),
      1,
      { op: "sum" },
    );
  team.sync();
  equal(
    bins.on(0).get(),
    range(7, () => 1000 * team.size),
  );
});

test("positions may be reused as soon as the call returns", (team) => {
  const a = filled(team, "i32", 4, (i) => i).on(ring(team).right);
  const positions = Int32Array.of(3, 1);
  const pending = a.startGather(positions);
  a.scatter(positions, [30, 10]);
  positions.fill(0);
  equal(
    [pending.wait(), a.get()],
    [
      [3, 1],
      [0, 10, 2, 30],
    ],
  );
});

test("one bad position, even the last of many, changes nothing", { max: 3 }, (team) => {
  const a = team.allocate("f64", 10);
  const there = a.on(ring(team).right).section([0, 8]);
  for (const length of [3, 70_000]) {
    for (const bad of [8, -1, 2 ** 32, 0.5, NaN]) {
      const code = Number.isInteger(bad) ? "OUT_OF_BOUNDS" : ["OUT_OF_BOUNDS", "INVALID_ARGUMENT"];
      const positions = tabulate("f64", length, (i) => (i === length - 1 ? bad : i % 8));
      const into = new Float64Array(length).fill(5);
      throws(code, () => there.scatter(positions, 1));
      throws(code, () => there.scatter(positions, into, { op: "sum" }));
      throws(code, () => there.gather(positions, into));
      throws(code, () => there.startGather(positions, into));
      ok(
        into.every((value) => value === 5),
        "`into` is untouched",
      );
    }
  }
  throws("OUT_OF_BOUNDS", () => there.gather(Int32Array.of(0, -1)));
  throws("OUT_OF_BOUNDS", () => there.gather(Uint32Array.of(2 ** 31)));
  throws("SHAPE_MISMATCH", () => there.scatter([0, 1], [1, 2, 3]));
  throws("SHAPE_MISMATCH", () => there.gather([0, 1], new Float64Array(1)));
  throws("INVALID_ARGUMENT", () => there.scatter([0], 1, { op: "mean" }));
  for (const positions of [3, null, undefined]) throws("INVALID_ARGUMENT", () => there.gather(positions));
  team.sync();
  equal(a.local, new Float64Array(10));
});

test("long position lists keep their order", { max: 3 }, (team) => {
  const n = 400_000;
  const a = filled(team, "f64", 1009, (i) => i).on(ring(team).right);
  const positions = tabulate("i32", n, (i) => (i * 31) % 1009);
  equal(a.gather(positions), Float64Array.from(positions));
  const expected = new Float64Array(1009);
  positions.forEach((position, i) => (expected[position] = i));
  a.scatter(positions, tabulate("f64", n));
  equal(a.get(), expected);
});
