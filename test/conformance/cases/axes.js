// Broadcasting, `reshape`, `fold` along axes and `matmul` on sections, against loops over indices.

import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, isBig, range, TYPES } from "../kit/helpers.js";
import { Dice } from "../random/dice.js";
import { broadcastOf, foldAlong, product, productOf, stridedIn } from "../random/shapes.js";

export const { cases, test, job } = group("broadcasts, axes and products");

const NUMBER_TYPES = TYPES.filter((type) => !isBig(type));
const FUNCTIONS = [(a) => a, (a, b) => a - b, (a, b, c) => (a - b) ** 2 + c];
const OPS = ["sum", "sum", "min", "max", "argmin", "argmax"];

/** An operand that broadcasts to `shape`, and the shape of its values. */
function randomOperand(dice, api, arrays, shape) {
  const type = dice.pick(["f64", "f64", dice.pick(NUMBER_TYPES)]);
  const own = dice.chance(0.5) ? shape : shape.slice(dice.below(2)).map((n) => (dice.chance(0.3) ? 1 : n));
  const values = dice.values(type, product(own));
  if (dice.chance(0.3)) values.forEach((_, k) => (values[k] = dice.pick([0, -0, 1, 1, 2, Infinity, -3])));
  if (dice.chance(0.3)) values.forEach((value, k) => (values[k] = Number.isFinite(value) ? Math.round(value % 40) : 0));
  if (dice.chance(0.15)) return { operand: own.length === 1 ? values : api.overlay(values, type, 0, own), own, values };
  const operand = stridedIn(dice, api, arrays, type, own);
  operand.put(values);
  return { operand, own, values };
}

export function tryRandomAxes(api, seed, shape) {
  const dice = new Dice(seed);
  const arrays = [];
  shape ??= range(dice.between(0, 4), (axis) =>
    dice.pick([1, 2, 3, 5, ...(axis < 2 ? [0, 8, 9, 15, 16, 21, 43, 64] : [])]),
  );
  shape = dice.shuffled(shape);
  const compiled = dice.pick(FUNCTIONS);
  const f = dice.chance(0.25) ? compiled.bind(null) : compiled;
  const given = range(compiled.length, () => randomOperand(dice, api, arrays, shape));
  const operands = given.map(({ operand }) => operand);
  const columns = given.map(({ own, values }) => broadcastOf(values, own, shape));
  const values = range(product(shape), (k) => f(...columns.map((column) => column[k])));
  const what = `seed ${seed}, shape [${shape}] from ${given.map(({ own }) => `[${own}]`)}`;

  const type = dice.pick(["f64", "f64", "f32", "i32"]);
  const target = stridedIn(dice, api, arrays, type, shape);
  target.assign(f, ...operands);
  equal(target.get(), ARRAYS[type].from(values), `${what}: assign`);

  // The target gives the whole shape, and the function ignores it.
  const kept = shape.map((extent) => (dice.chance(0.5) ? 1 : extent));
  const op = dice.pick(OPS);
  const outside = api.overlay(new ARRAYS[type](product(kept)), type, 0, kept);
  const results = dice.chance(0.1) ? outside : stridedIn(dice, api, arrays, type, kept[0] === 1 ? kept.slice(1) : kept);
  if (op.startsWith("arg") && values.length === 0 && results.length > 0) {
    throws("SHAPE_MISMATCH", () => results.fold(op, f, ...operands, target), /empty/);
  } else {
    results.fold(op, f, ...operands, target);
    equal(results.get(), ARRAYS[type].from(foldAlong(op, values, shape, kept)), `${what}: ${op} into [${kept}]`);
  }
  for (const array of arrays) array.free();
}

test("random broadcasts and folds", { max: 4 }, (team, api, { processes }) => {
  const first = 10_000 * processes + 1000 * team.size + 100 * team.image;
  for (let k = 0; k < 40 / team.size; k++) tryRandomAxes(api, first + k);
});

test("a target may overlap what broadcasts to it, or is folded into it", (_, api) => {
  const a = api.allocateLocal("f64", [3, 2]);
  a.put([1, 2, 3, 4, 5, 6]);
  a.assign((x, first) => x - first, a, a.section(0));
  equal(a.local, [0, 0, 2, 2, 4, 4]);
  a.section(2).fold("sum", (x, k) => x + k, a, a.local.subarray(1, 3));
  equal(a.local, [0, 0, 2, 2, 6, 12]);
  a.section([0, 3], [0, 1]).fold("argmax", (x) => x, a.section([2, -1, -1]));
  equal(a.local, [1, 0, 0, 2, 0, 12]);
  const outside = Float64Array.of(1, 2, 3);
  api.overlay(outside, "f64", 1, 2).assign((x) => x, outside.subarray(0, 2));
  equal([outside, api.fold("sum", (x) => x, outside)], [[1, 1, 2], 4]);
  a.free();
});

test("`reshape` keeps the order of the elements, and copies nothing", (team, api) => {
  const a = team.allocate("i32", [4, 6]);
  a.put(range(24));
  team.sync();
  const there = a.on(team.size - 1).reshape([2, -1, 3]);
  equal([there.shape, there.at(1, 2, 1), a.reshape(-1).shape], [[2, 4, 3], 19, [24]]);
  equal(
    a.section(null, [0, 6, 2]).reshape(12).get(),
    range(12, (k) => 2 * k),
  );
  equal(a.transpose().reshape([3, 2, 1, 4]).section(1, 1, 0).get(), [3, 9, 15, 21]);
  equal([a.section([0, 0]).reshape([5, -1]).shape, a.section(1, 1).reshape([1, 1]).at(0, 0)], [[5, 0], 7]);
  team.sync();
  a.reshape([6, 4]).set(5, 3, -1);
  equal(a.at(3, 5), -1);
  const z = api.allocateLocal("c128", 6, {});
  z.reshape([2, 3]).set(1, 0, { re: 1, im: 2 });
  equal(z.at(3), { re: 1, im: 2 });
  throws("SHAPE_MISMATCH", () => a.transpose().reshape(24), /copy it first/);
  for (const shape of [25, [5, -1], [0, -1]]) throws("SHAPE_MISMATCH", () => a.reshape(shape), /24 elements/);
  for (const shape of [[-1, -1], [-2, -12], [1.5, 16], "24"]) throws("INVALID_ARGUMENT", () => a.reshape(shape));
  for (const array of [a, z]) array.free();
});

test("random products, whose bits depend on no stride", { max: 4 }, (team, api) => {
  const dice = new Dice(100 * team.size + team.image);
  for (let round = 0; round < 16 / team.size; round++) {
    const arrays = [];
    const type = dice.pick(["f32", "f64"]);
    const [m, n, k] = dice.shuffled(
      [
        [0, 1, 4, 9],
        [1, 3, 8, 13],
        [0, 2, 128, 261],
      ].map((list) => dice.pick(list)),
    );
    const vector = n === 1 && dice.chance(0.5);
    const [a, b, c] = [[m, k], vector ? [k] : [k, n], vector ? [m] : [m, n]].map((shape) => {
      const values = ARRAYS[type].from(range(product(shape), () => dice.between(-999, 999) / 7));
      if (dice.chance(0.15)) return api.overlay(values, type, 0, shape);
      const section = stridedIn(dice, api, arrays, type, shape);
      return (section.put(values), section);
    });
    const options = dice.pick([undefined, { alpha: -0.3 }, { beta: 1 }, { alpha: 2, beta: 0.7 }]);
    if (!options?.beta) c.put(NaN);
    const expected = productOf(type, [m, n, k], a.get(), b.get(), c.get(), options);
    c.matmul(a, b, options);
    equal(c.get(), expected, `${type} ${m} by ${k} by ${n}`);
    for (const array of arrays) array.free();
  }
  const square = api.allocateLocal("f64", [2, 2]);
  square.put([1, 2, 3, 4]);
  square.matmul(square, square.transpose(), { beta: 1 });
  equal(square.local, [6, 13, 14, 29]);
  square.free();
});

test("`random` depends on its integers alone", (team, api) => {
  // The first known answer of Philox4x32-10.
  equal(api.random(0), (0x6627e8d5 * 2 ** 21 + (0xe169c58d >>> 11)) / 2 ** 53);
  const lists = [
    [1],
    [-1],
    [2 ** 32 + 1],
    [1, 0],
    [1, 0, 0],
    [1, 2 ** 32],
    [1, -(2 ** 32)],
    [1, 0, 1],
    [1, 1, 0],
    [1, 0, 0, 1],
  ];
  const drawn = lists.map((list) => api.random(...list));
  equal([new Set(drawn).size, team.broadcast(drawn, 0)], [lists.length, drawn]);
  const bins = range(10, () => 0);
  for (let k = 0; k < 2000; k++) bins[Math.floor(10 * api.random(7, k))]++;
  ok(bins.length === 10 && bins.every((count) => Math.abs(count - 200) < 50), `bins ${bins}`);
  for (const list of [[], [0.5], [1, NaN], [1, undefined], [1n], [1, 2 ** 53], [1, 2, 3, 4, 5]]) {
    throws("INVALID_ARGUMENT", () => api.random(...list), /random: /);
  }
});

test("mistakes are refused, and change nothing", (team, api) => {
  const [a, v, small] = [team.allocate("f64", [300, 3]), api.allocateLocal("f64", 300), api.allocateLocal("u8", 3)];
  const same = (x) => x;
  v.put(1);
  throws("SHAPE_MISMATCH", () => a.assign(same, v), /shape \[300\] does not fit shape \[300, 3\]/);
  throws("SHAPE_MISMATCH", () => v.fold("sum", same, a), /\[300, 3\] does not reduce to shape \[300\]/);
  throws("SHAPE_MISMATCH", () => small.fold("sum", same, a, a.reshape(900)), /do not broadcast/);
  throws("SHAPE_MISMATCH", () => api.fold("sum", same, a, small));
  throws("INVALID_ARGUMENT", () => small.fold("argmin", same, a), /up to 299 do not fit u8/);
  throws("INVALID_ARGUMENT", () => small.fold("prod", same, a));
  throws("INVALID_ARGUMENT", () => api.fold("argmin", same, a));
  throws("INVALID_ARGUMENT", () => v.assign(same, new BigInt64Array(300)), /i64/);
  throws("INVALID_ARGUMENT", () => v.reshape([300, 1]).fold("sum", () => "x", a), /must return a number/);
  throws("SHAPE_MISMATCH", () => v.matmul(a, v), /no product/);
  throws("INVALID_ARGUMENT", () => v.matmul(a, small), /all f64/);
  throws("INVALID_ARGUMENT", () => v.matmul(a, a.section(0), { alpha: "2" }));
  throws("INVALID_ARGUMENT", () => v.matmul(a, a.section(0), { gamma: 2 }), /no option/);
  throws("INVALID_ARGUMENT", () => v.matmul(a, [1, 2, 3]));
  if (team.size > 1) {
    throws("INVALID_ARGUMENT", () => v.matmul(a.on((team.image + 1) % team.size), a.section(0)), /another image/);
  }
  ok(v.local.every((value) => value === 1));
  const doomed = api.allocateLocal("f64", 2);
  throws("USE_AFTER_FREE", () => doomed.assign((x) => (x && doomed.free(), 0), Int8Array.of(1, 0)));
  for (const array of [a, v, small]) array.free();
});
