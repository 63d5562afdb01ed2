import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, filled, isBig, isFloat, range, ring, scalar, tabulate, TYPES } from "../kit/helpers.js";

export const { cases, test } = group("transfers");

const index = (i) => i;

test("put takes a typed array, an array, an array-like, a scalar or a section", (team) => {
  const { left, me, right } = ring(team);
  for (const type of TYPES) {
    const values = (image) => tabulate(type, 3, (i) => image + i);
    const source = filled(team, type, 3, (i, image) => image + i);
    const a = team.allocate(type, [3, 6]);
    const sources = [values(me), [...values(me)], { ...values(me), length: 3 }, source, source.local];
    sources.forEach((from, column) => a.on(right).section(null, column).put(from));
    a.on(right).section(null, 5).put(scalar(type, me));
    team.sync();
    equal(
      a.local,
      tabulate(type, 18, (i) => left + (i % 6 === 5 ? 0 : Math.floor(i / 6))),
      type,
    );
  }
});

test("get returns a new array, or fills an array or a section and returns that", (team) => {
  const { right } = ring(team);
  for (const type of TYPES) {
    const from = filled(team, type, [2, 3], (i, image) => image + i)
      .on(right)
      .transpose();
    const expected = tabulate(type, 6, (i) => right + [0, 3, 1, 4, 2, 5][i]);
    equal(from.get(), expected, type);
    ok(from.get().buffer instanceof ArrayBuffer, "a new array is ordinary memory");
    const around = new ARRAYS[type](8);
    const b = team.allocate(type, [3, 6]);
    for (const into of [around.subarray(1, 7), b.local.subarray(0, 6), b.section([1, 3], [0, 6, 2]).transpose()]) {
      ok(from.get(into) === into, "get returns `into`");
      equal(into.get?.() ?? into, expected, type);
    }
    equal([around[0], around[7]], [scalar(type, 0), scalar(type, 0)], "beside `into`");
  }
});

test("a source or a destination may lie on any image", { crowd: true }, (team) => {
  const { me, n, left, right } = ring(team);
  const a = filled(team, "i32", [2, 2]);
  const b = team.allocate("i32", [2, 4]);
  b.on(right).section(0).put(a.on(left).transpose());
  a.on((me + 2) % n).get(b.on(right).section(1));
  team.sync();
  const [second, next] = [1000 * ((me + 2 * n - 2) % n), 1000 * right];
  equal(b.local, [second, second + 2, second + 1, second + 3, next, next + 1, next + 2, next + 3]);
});

test("a single element of any type passes between two other images", { max: 7 }, (team) => {
  const { me, n, left, right } = ring(team);
  for (const type of TYPES) {
    const a = filled(team, type, 3, (_, image) => image + 1);
    a.on(right).section(1).put(a.on(left).section(0));
    a.on(left)
      .section([0, 1])
      .get(a.on(right).section([2, 3]));
    team.sync();
    equal(
      a.local,
      tabulate(type, 3, (i) => 1 + (i === 0 ? me : (me + 2 * n - 2) % n)),
      type,
    );
  }
});

test("startGet holds the data once wait has returned, or test has returned true", (team) => {
  const { right } = ring(team);
  const a = filled(team, "f64", [20, 50]).on(right);
  const row = (r) => tabulate("f64", 50, (i) => 1000 * right + 50 * r + i);
  const into = new Float64Array(50);
  const pending = range(20, (r) => a.section(r).startGet(r === 7 ? into : undefined));
  while (!pending[7].test());
  equal(into, row(7));
  ok(pending[7].wait() === into && pending[7].test(), "wait returns `into`, and test stays true");
  for (let r = 19; r >= 0; r--) equal(pending[r].wait(), row(r));
  ok(pending[0].wait() === pending[0].wait(), "a second wait returns the same array");
});

test("put returns when the source may be reused", { max: 7 }, (team) => {
  const a = team.allocate("i32", [4, 100_000]);
  const shared = team.allocate("i32", 100_000);
  const target = a.on(ring(team).right);
  const [plain, small] = [new Int32Array(100_000), new Int32Array(4)];
  [
    [plain, plain],
    [shared, shared.local],
    [shared.local, shared.local],
    [small, small],
  ].forEach(([from, view], r) => {
    view.fill(r + 1);
    target.section(r, [0, view.length]).put(from);
    view.fill(-1);
  });
  team.sync();
  equal(
    a.local,
    tabulate("i32", 400_000, (i) => (i < 300_004 ? Math.floor(i / 100_000) + 1 : 0)),
  );
  a.free();
});

test("put, then get the same element, with no flush", (team) => {
  const a = team.allocate("i32", 2000).on(ring(team).right);
  for (let step = 1; step <= 10; step++) {
    a.put(step);
    a.set(1999, -step);
    a.accumulate("sum", 100);
    equal([a.at(1999), a.section([0, 2]).get(), a.gather([5])], [100 - step, [100 + step, 100 + step], [100 + step]]);
    const before = a.startGet();
    a.put(0);
    equal(before.wait()[1998], 100 + step, "a started get, overtaken by a later put");
  }
});

test("element counts must match, and two sections of rank above 1 must have one shape", (team) => {
  const a = filled(team, "i32", [2, 3], index);
  const b = filled(team, "i32", [3, 1, 2], (i) => 10 + i);
  const there = a.on(ring(team).right);
  for (const source of [[], [1], range(5), new Int32Array(7), b.section(0), b, b.section(null, 0)]) {
    throws("SHAPE_MISMATCH", () => there.put(source));
    throws("SHAPE_MISMATCH", () => there.accumulate("sum", source));
  }
  for (const into of [new Int32Array(5), new Int32Array(7), b]) throws("SHAPE_MISMATCH", () => there.get(into));
  throws("SHAPE_MISMATCH", () => there.startGet(new Int32Array(5)));
  team.sync();
  equal([a.local, b.local], [range(6), range(6, (i) => 10 + i)]);
  team.sync();
  there.put(b.transpose());
  equal(there.get(), [10, 12, 14, 11, 13, 15], "axes of length 1 aside");
  there.put(filled(team, "i32", 6, (i) => -1 - i));
  equal(there.get(), [-1, -2, -3, -4, -5, -6], "from rank 1");
});

test("a source that is not numbers, or a bad option, is refused and changes nothing", (team) => {
  const a = filled(team, "f64", 2, index);
  const there = a.on(ring(team).right);
  for (const source of [undefined, null, "12", {}, true, () => 1, [7, 1n], [7, "x"], [7, undefined]]) {
    throws("INVALID_ARGUMENT", () => there.put(source));
  }
  for (const into of [[0, 0], "ab", 5, {}]) throws("INVALID_ARGUMENT", () => there.get(into));
  for (const notify of [{}, 1, a]) throws("INVALID_ARGUMENT", () => there.put(9, { notify }));
  team.sync();
  equal(a.local, [0, 1]);
});

test("an i32 section put into an f64 coarray is converted, not reinterpreted", (team) => {
  const a = team.allocate("f64", 3);
  a.on(ring(team).right).put(filled(team, "i32", 3, (i) => i + 1));
  team.sync();
  equal(a.local, [1, 2, 3]);
});

const AWKWARD = [
  0,
  -0,
  1,
  -1,
  1.9,
  -1.9,
  127,
  128,
  255,
  256,
  -129,
  32768,
  65535,
  65537,
  2 ** 24 + 1,
  2 ** 31,
  -(2 ** 31) - 1,
  2 ** 32 - 1,
  2 ** 32 + 7,
  2 ** 53,
  2 ** 63,
  -(2 ** 63) - 4096,
  2 ** 64 + 8192,
  2 ** 83 + 2 ** 31,
  1e300,
  1e-320,
  0.1,
  NaN,
  Infinity,
  -Infinity,
];
const AWKWARD_BIG = [0n, 1n, -1n, 2n ** 63n, 2n ** 63n - 1n, 2n ** 64n - 1n, 2n ** 53n + 1n];

test("every pair of types converts as a typed array's set does", { max: 3 }, (team) => {
  const { left, right } = ring(team);
  for (const from of TYPES) {
    const values = ARRAYS[from].from(isBig(from) ? AWKWARD_BIG : AWKWARD);
    const source = team.allocate(from, values.length);
    source.local.set(values);
    for (const to of TYPES.filter((type) => isBig(type) === isBig(from))) {
      const expected = new ARRAYS[to](values.length);
      expected.set(values);
      const a = team.allocate(to, [values.length, 2]);
      const targets = [a.on(right).section(null, 1), team.allocate(to, values.length).on(right)];
      for (const target of targets) {
        for (const given of [source, source.on(left), values, [...values]]) {
          target.put(scalar(to, 5));
          target.put(given);
          equal(target.get(), expected, `${from} to ${to}`);
        }
      }
    }
  }
});

test("a scalar fills, converted as a typed array's fill does", (team) => {
  for (const type of TYPES) {
    const a = team.allocate(type, [5, 37]).on(ring(team).right);
    for (const value of isBig(type) ? [-2n, 2n ** 64n + 1n] : [-1.5, 2 ** 32 + 300, isFloat(type) ? -0 : NaN]) {
      a.put(value);
      equal(a.get(), new ARRAYS[type](185).fill(value), `${value} as ${type}`);
    }
  }
});

test("bigint and number do not mix", (team) => {
  const { right } = ring(team);
  const [big, small] = [filled(team, "i64", 2, index), filled(team, "f64", 2, index)];
  for (const [target, sources] of [
    [big, [1, [1, 2], [1n, 2], small, small.local]],
    [small, [1n, big, big.local]],
  ]) {
    for (const source of sources) {
      throws("INVALID_ARGUMENT", () => target.on(right).put(source));
      throws("INVALID_ARGUMENT", () => target.on(right).accumulate("sum", source));
      throws("INVALID_ARGUMENT", () => target.on(right).scatter([0, 1], source));
    }
  }
  throws("INVALID_ARGUMENT", () => big.on(right).get(new Float64Array(2)));
  team.sync();
  equal(
    [big.local, small.local],
    [
      [0n, 1n],
      [0, 1],
    ],
  );
});

test("an overlapping source is read before anything is written", (team) => {
  const { me, right } = ring(team);
  const a = team.allocate("i32", [4, 4]);
  for (const image of [me, right]) {
    const there = a.on(image);
    const check = (move, expected) => {
      there.put(range(16));
      move();
      equal(there.get().subarray(0, expected.length), expected, String(move));
    };
    const row = there.section(0);
    check(() => row.put(row.section([3, -1, -1])), [3, 2, 1, 0]);
    check(() => row.section([3, -1, -1]).get(row), [3, 2, 1, 0]);
    check(() => row.section([1, 4]).put(row.section([0, 3])), [0, 0, 1, 2]);
    check(() => row.section([0, 3]).put(row.section([1, 4])), [1, 2, 3, 3]);
    check(() => there.section(null, 1).put(row), [0, 0, 2, 3, 4, 1, 6, 7, 8, 2]);
    check(() => there.put(there.transpose()), [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]);
    check(() => row.section([1, 4]).accumulate("sum", row.section([0, 3])), [0, 1, 3, 5]);
    check(() => row.scatter([1, 2, 3, 0], row), [3, 0, 1, 2]);
    if (image === me) {
      check(() => row.section([3, -1, -1]).put(a.local.subarray(0, 4)), [3, 2, 1, 0]);
      check(() => row.section([3, -1, -1]).get(a.local.subarray(0, 4)), [3, 2, 1, 0]);
      check(() => row.gather([3, 2, 1, 0], a.local.subarray(0, 4)), [3, 2, 1, 0]);
      check(() => row.put(new Uint16Array(a.local.buffer, a.local.byteOffset, 4)), [0, 0, 1, 0]);
      check(() => row.scatter(a.local.subarray(0, 4), [3, 3, 0, 0]), [3, 3, 0, 0]);
    }
    team.sync();
  }
});

test("a large overlapping source is read first too", { max: 3 }, (team) => {
  const { me, right } = ring(team);
  const n = 700_001;
  const a = filled(team, "f64", n, index);
  a.on(right).put(a.on(right).section([n - 1, -1, -1]));
  team.sync();
  equal(
    a.local,
    tabulate("f64", n, (i) => n - 1 - i),
    "reversed on another image",
  );
  a.on(me)
    .section([n - 1, -1, -1])
    .put(a.local);
  equal(a.local, tabulate("f64", n), "reversed from `local`");
  team.sync();
  a.on(right)
    .section([1, n])
    .accumulate("sum", a.on(right).section([0, n - 1]));
  team.sync();
  equal(
    a.local,
    tabulate("f64", n, (i) => Math.max(0, 2 * i - 1)),
    "shifted and added",
  );
  a.free();
});

test("large strided and converted transfers arrive whole", { max: 3 }, (team) => {
  const { left, right } = ring(team);
  const [rows, columns] = [1021, 515];
  const a = filled(team, "i32", [rows, columns], (i, image) => i + image);
  const b = team.allocate("f64", [columns, 2 * rows]);
  const odd = (image) =>
    b
      .on(image)
      .section([columns - 1, -1, -1], [1, 2 * rows, 2])
      .transpose();
  odd(right).put(a.on(left));
  equal(
    odd(right).get(),
    tabulate("f64", rows * columns, (i) => i + left),
  );
  odd(right).put(tabulate("f32", rows * columns));
  equal(odd(right).startGet().wait(), tabulate("f64", rows * columns));
  team.sync();
  ok(
    b.local.every((value, i) => i % 2 === 1 || value === 0),
    "the elements between are untouched",
  );
  a.free();
  b.free();
});

test("every length and alignment copies exactly its bytes", { max: 3 }, (team) => {
  const a = team.allocate("u8", 70_000).on(ring(team).right);
  const bytes = tabulate("u8", 70_000, (i) => (i % 251) + 1);
  for (const length of [1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 129, 1023, 4097, 65535, 65536, 65537]) {
    for (const [to, from] of [
      [1, 0],
      [8, 3],
      [16, 16],
      [5, 6],
    ]) {
      const around = a.section([0, to + length + 9]);
      const expected = new Uint8Array(around.length);
      expected.set(bytes.subarray(from, from + length), to);
      around.put(0);
      around.section([to, to + length]).put(bytes.subarray(from, from + length));
      equal(around.get(new Uint8Array(around.length + from).subarray(from)), expected, `${length} bytes at ${to}`);
    }
  }
});
