import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, filled, isBig, range, ring, scalar, tabulate, TYPES } from "../kit/helpers.js";

export const { cases, test } = group("sections");

const index = (i) => i;

test("an index drops its axis, null keeps it, and missing subscripts keep theirs", (team) => {
  const a = filled(team, "i32", [2, 3, 4], index).on(ring(team).right);
  const check = (section, shape, values) =>
    equal([section.type, section.shape, section.length, section.get()], ["i32", shape, values.length, values]);
  check(a.section(), [2, 3, 4], range(24));
  check(
    a.section(1),
    [3, 4],
    range(12, (i) => 12 + i),
  );
  check(a.section(null, 1), [2, 4], [4, 5, 6, 7, 16, 17, 18, 19]);
  check(a.section(null, null, 3), [2, 3], [3, 7, 11, 15, 19, 23]);
  check(a.section([1, 2], 2, [1, 3]), [1, 2], [21, 22]);
  check(a.section(1, 2, 3), [], [23]);
  equal(a.section(1, 2, 3).at(), 23);
});

test("a range excludes its stop, and may step either way", (team) => {
  const a = filled(team, "i16", 8, index).on(ring(team).right);
  const expected = [
    [
      [3, -1, -1],
      [3, 2, 1, 0],
    ],
    [
      [0, 8, 3],
      [0, 3, 6],
    ],
    [
      [1, 8, 3],
      [1, 4, 7],
    ],
    [
      [7, 0, -3],
      [7, 4, 1],
    ],
    [
      [7, -1, -7],
      [7, 0],
    ],
    [[2, 3, 100], [2]],
    [[5, 4, -1], [5]],
    [
      [2, 5],
      [2, 3, 4],
    ],
  ];
  for (const [subscript, values] of expected) equal(a.section(subscript).get(), values, `[${subscript}]`);
});

test("[k, k] is empty for any k from 0 to the extent", (team) => {
  const a = filled(team, "f64", [3, 2], index);
  for (const k of range(4)) {
    const empty = a.on(ring(team).right).section([k, k]);
    equal([empty.shape, empty.length, empty.get()], [[0, 2], 0, new Float64Array(0)]);
    empty.put([]);
    empty.put(7);
    empty.put(a.section(null, [2, 2]).transpose().section(null, [0, 2]));
    empty.accumulate("sum", 7);
    equal(empty.startGet().wait(), []);
  }
  team.sync();
  equal(a.local, range(6));
});

test("overruns and negative indices throw, and nothing is clamped", (team) => {
  const a = filled(team, "i32", [4, 3], index).on(ring(team).right);
  const outside = [4, -1, [0, 5], [-1, 2], [5, 5], [-1, -1], [4, 0, -1], [3, -2, -1], [2 ** 32, 2 ** 32 + 1], 2 ** 32];
  for (const subscript of outside) throws("OUT_OF_BOUNDS", () => a.section(subscript));
  throws("OUT_OF_BOUNDS", () => a.section(0, 3));
  throws("OUT_OF_BOUNDS", () => a.section([1, 3]).section(2));
  throws("INVALID_ARGUMENT", () => a.section([0, 4, 0]));
  for (const subscript of [0.5, NaN, "1", [0, 1.5], [0, 4, 0.5], [1], [], {}, 1n, true, [0, Infinity]]) {
    throws(["INVALID_ARGUMENT", "OUT_OF_BOUNDS"], () => a.section(subscript));
  }
  throws("SHAPE_MISMATCH", () => a.section(0, 0, 0));
});

test("sections of sections compose", (team) => {
  const a = filled(team, "u8", [6, 8], index).on(ring(team).right);
  const inner = a.section([5, -1, -1], [1, 8, 2]).section([1, 6, 2], [3, 0, -2]);
  equal(
    [inner.shape, inner.get()],
    [
      [3, 2],
      [39, 35, 23, 19, 7, 3],
    ],
  );
  equal(inner.transpose().section(1).get(), [35, 19, 3]);
});

test("transpose reverses or permutes the axes", (team) => {
  const a = filled(team, "f32", [2, 3, 4], index).on(ring(team).right);
  equal(a.transpose().shape, [4, 3, 2]);
  equal(a.transpose().section(1).get(), [1, 13, 5, 17, 9, 21]);
  equal(a.transpose(1, 2, 0).shape, [3, 4, 2]);
  equal(a.transpose(1, 2, 0).at(2, 3, 1), 23);
  equal(a.transpose(0, 1, 2).get(), range(24));
  for (const axes of [
    [0, 1],
    [0, 1, 1],
    [0, 1, 3],
    [0, 1, -1],
    [0, 1, 2, 3],
    [0, 1, 1.5],
  ]) {
    throws(["INVALID_ARGUMENT", "SHAPE_MISMATCH"], () => a.transpose(...axes));
  }
});

test("fifteen dimensions move with any strides", { max: 7 }, (team) => {
  const shape = range(15, () => 2);
  const a = filled(team, "u16", shape, index);
  const b = team.allocate("u16", shape);
  const flipped = a.section(...range(15, (axis) => (axis % 2 ? [1, -1, -1] : null)));
  b.on(ring(team).right).transpose().put(flipped);
  team.sync();
  const reverseBits = (i) => parseInt([...i.toString(2).padStart(15, "0")].reverse().join(""), 2);
  equal(
    b.local,
    range(2 ** 15, (i) => reverseBits(i) ^ 0b010101010101010),
  );
});

test("making a section moves no data, and a kept one sees later values", (team, api) => {
  const { left, right } = ring(team);
  const a = team.allocate("i32", [3, 3]);
  const make = () => ({ before: api.stats(), column: a.on(right).section(null, 1).transpose(), after: api.stats() });
  // A message of `allocate` can be counted late, in the middle of one attempt.
  const attempts = range(5, make);
  const { before, column, after } = attempts.find((one) => one.before.messages === one.after.messages) ?? attempts[0];
  equal(after, before);
  for (const step of [1, 2, 3]) {
    column.put([step, step, team.image]);
    team.sync();
    equal(
      [a.local, column.get()],
      [
        [0, step, 0, 0, step, 0, 0, left, 0],
        [step, step, team.image],
      ],
    );
    team.sync();
  }
});

test("a section keeps its meaning when the arrays that made it change", (team) => {
  const [shape, rows] = [
    [4, 2],
    [1, 3],
  ];
  const a = filled(team, "i32", shape, index);
  const part = a.on(ring(team).right).section(rows);
  shape[0] = rows[1] = 100;
  equal(
    [a.shape, part.shape, part.get()],
    [
      [4, 2],
      [2, 2],
      [2, 3, 4, 5],
    ],
  );
});

test("at and set reach single elements of every type", (team) => {
  const { left, me, right } = ring(team);
  for (const type of TYPES) {
    const a = team.allocate(type, [2, 3]);
    a.on(right).set(1, 2, scalar(type, me + 1));
    a.on(right).section(null, [2, -1, -1]).transpose().set(2, 0, scalar(type, 100));
    equal(a.on(right).at(1, 2), scalar(type, me + 1), type);
    team.sync();
    equal(
      a.local,
      tabulate(type, 6, (i) => [100, 0, 0, 0, 0, left + 1][i]),
      type,
    );
    equal(a.at(0, 0), scalar(type, 100), type);
  }
});

test("at and set keep the extremes of each type, and wrap as a typed array does", (team) => {
  const numbers = [-1, 255, 256, -129, 65537, 2 ** 31, 2 ** 32 - 1, 2 ** 53, -0, 0.1, -1.9, NaN, Infinity, 1e40];
  const bigints = [-1n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 64n + 5n, -(2n ** 63n), 2n ** 53n + 1n];
  for (const type of TYPES) {
    const a = team.allocate(type, 1).on(ring(team).right);
    for (const value of team.image > 1 ? [] : isBig(type) ? bigints : numbers) {
      a.set(0, value);
      equal(a.at(0), ARRAYS[type].of(value)[0], `${value} as ${type}`);
    }
  }
});

test("at, set and atomic take one index for each axis, inside the shape", (team) => {
  const a = filled(team, "i32", [2, 3], index);
  for (const section of [a, a.on(ring(team).right), a.on(ring(team).right).section([0, 2], [2, -1, -1])]) {
    const refused = (code, indices) => {
      throws(code, () => section.at(...indices));
      throws(code, () => section.set(...indices, 9));
      throws(code, () => section.atomic(...indices));
    };
    for (const indices of [[], [0], [0, 0, 0], [0, 0, 0, 0, 0]]) refused("SHAPE_MISMATCH", indices);
    for (const indices of [
      [2, 0],
      [0, 3],
      [-1, 0],
      [1, -1],
      [0, 2 ** 32],
    ])
      refused("OUT_OF_BOUNDS", indices);
    for (const indices of [
      [0.5, 0],
      [0, NaN],
      ["1", 0],
      [null, 0],
      [0, 1n],
    ]) {
      refused(["OUT_OF_BOUNDS", "INVALID_ARGUMENT"], indices);
    }
    for (const value of [1n, "9", null, {}]) throws("INVALID_ARGUMENT", () => section.set(0, 0, value));
  }
  throws("INVALID_ARGUMENT", () => team.allocate("i64", 1).set(0, 1));
  team.sync();
  equal(a.local, range(6));
});

test("at and set work at every rank", (team) => {
  for (const rank of [0, 1, 2, 3, 4, 5, 9]) {
    const a = team.allocate(
      "f64",
      range(rank, () => 2),
    );
    const indices = range(rank, (axis) => (axis === 1 ? 0 : 1));
    a.on(ring(team).right).set(...indices, 7);
    team.sync();
    equal([a.at(...indices), a.local.indexOf(7)], [7, parseInt(`0${indices.join("")}`, 2)], `rank ${rank}`);
  }
});

test("a coarray is this image's part, and `local` is that part in place", (team) => {
  const a = team.allocate("f64", [2, 2]);
  a.local[1] = 5;
  a.set(1, 0, 6);
  equal(
    [a.get(), a.local, a.on(team.image).get()],
    range(3, () => [0, 5, 6, 0]),
  );
  ok(a.local.buffer instanceof SharedArrayBuffer, "`local` lies in shared memory");
  a.get()[0] = 1;
  equal(a.at(0, 0), 0, "after a change to what get returned, the element");
});

test("at and set allocate nothing", { node: true, max: 3, when: ({ processes }) => processes === 1 }, (team) => {
  const a = team.allocate("f64", [64, 64]).on(ring(team).right);
  const column = team.allocate("i32", [64, 64]).on(ring(team).right).section(null, 3);
  // V8 boxes a float that passes through a call that it has not inlined, and inlines only so much in one function.
  const floats = () => {
    for (let i = 0; i < 64; i++) for (let j = 0; j < 64; j++) a.set(i, j, a.at(i, j) + 0.5);
  };
  const integers = () => {
    for (let i = 0; i < 4096; i++) column.set(i % 64, column.at(i % 64) + 1);
  };
  // The optimising compiler needs a while, and a collection makes a sample negative. One heap number for each
  // call would be 64 KiB for a sweep.
  let quiet = 0;
  for (let tries = 0; tries < 5000 && quiet < 10; tries++) {
    const before = process.memoryUsage().heapUsed;
    floats();
    integers();
    const grown = process.memoryUsage().heapUsed - before;
    quiet = grown >= 0 && grown < 4096 ? quiet + 1 : 0;
  }
  equal(quiet, 10, "sweeps in a row that allocated nothing");
});
