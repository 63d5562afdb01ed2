// `assign` and `fold`, against calling the function for each element.

import { equal, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, isBig, range, TYPES } from "../kit/helpers.js";
import { Dice } from "../random/dice.js";
import { randomFunction } from "../random/functions.js";
import { FOLDS } from "../random/shapes.js";

export const { cases, test, job } = group("assign and fold");

const NUMBER_TYPES = TYPES.filter((type) => !isBig(type));
const HARD = [NaN, -0, 0, Infinity, -Infinity, 0.5, -0.5, 1.5, 2.5, 0.49999999999999994, 2 ** 31, -(2 ** 53), 1e300];

/** What calling `f` gives for each element. */
function valuesOf(f, operands, length) {
  const columns = operands.map((operand) =>
    typeof operand === "number" ? range(length, () => operand) : operand.get(),
  );
  return range(length, (k) => +f(...columns.map((column) => column[k])));
}

/** A section of this shape in a cube of side 24, with any strides and order of axes. */
function sectionIn(dice, cube, shape) {
  const order = dice.chance(0.7) ? [0, 1, 2] : dice.shuffled([0, 1, 2]);
  const subscripts = shape.map((extent) => {
    const step = extent <= 8 ? dice.pick([1, 1, 1, 2, 3, -1, -2]) : dice.pick([1, 1, 1, -1]);
    const span = Math.max(0, (extent - 1) * Math.abs(step) + 1);
    const low = dice.below(Math.min(3, 25 - span));
    return step > 0 || extent === 0 ? [low, low + span, Math.abs(step)] : [low + span - 1, low - 1, step];
  });
  return cube.transpose(...order).section(...range(3 - shape.length, () => dice.below(2)), ...subscripts);
}

/** The function of every third seed hides its source, and so runs as a JavaScript loop. */
export function tryRandomFunctions(api, firstSeed, count) {
  const filling = new Dice(firstSeed);
  const fill = (cube) => {
    const some = ARRAYS[cube.type].from(range(251), () =>
      filling.chance(0.15) ? filling.pick(HARD) : filling.value(cube.type),
    );
    for (let k = 0; k < cube.length; k += 251) cube.local.set(some.subarray(0, cube.length - k), k);
    return cube;
  };
  const cubes = NUMBER_TYPES.map((type) => fill(api.allocateLocal(type, [24, 24, 24])));
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const dice = new Dice(seed);
    const shape = range(dice.between(0, 3), () => dice.pick([0, 1, 2, 3, 3, 5, 8, 8, 17, 24]));
    const cube = dice.pick(cubes);
    const target = sectionIn(dice, cube, shape);
    const operands = range(dice.between(0, 4), () => {
      if (dice.chance(0.3)) return dice.pick([target, dice.pick(HARD), dice.value("f64")]);
      if (dice.chance(0.1)) return flatIn(api, dice.pick(cubes), target.length);
      return sectionIn(dice, dice.chance(0.3) ? cube : dice.pick(cubes), shape);
    });
    const source = randomFunction(dice, operands.length);
    const compiled = new Function(`return ${source}`)();
    const f = seed % 3 === 0 ? compiled.bind(null) : compiled;
    const values = valuesOf(f, operands, target.length);
    const op = dice.pick(["sum", "min", "max"]);
    equal(api.fold(op, f, ...operands, target), FOLDS[op](values), `seed ${seed}: ${op} of ${source}`);
    // A put of the right values shows what else must stay as it is.
    const before = cube.get();
    target.put(Float64Array.from(values));
    const expected = cube.get();
    cube.put(before);
    target.assign(f, ...operands);
    equal(cube.local, expected, `seed ${seed}: ${cube.type} [${shape}] from ${source}`);
    fill(cube);
  }
  for (const cube of cubes) cube.free();
}

/** One axis conforms with any shape. */
function flatIn(api, cube, length) {
  return api.overlay(cube, cube.type, 0, length);
}

test("random functions, types, strides and overlaps", { max: 7 }, (team, api, { processes }) => {
  tryRandomFunctions(api, 10_000 * processes + 1000 * team.size + 100 * team.image, Math.ceil(60 / team.size));
});

test("a name means what it means in the function's own scope", (team, api) => {
  const [x, y] = range(2, () => api.allocateLocal("f64", 4));
  x.put([-2, -1, 3, 400]);
  const check = (f) => {
    y.assign(f, x);
    equal(y.local, valuesOf(f, [x], 4), String(f));
    equal(api.fold("sum", f, x), FOLDS.sum(valuesOf(f, [x], 4)), String(f));
  };
  const stand = [
    Math,
    { abs: (a) => a + 1 },
    { abs: (a) => (a > 100 ? 0 : Math.abs(a)) },
    Object.create(Math, { abs: { value: (a) => -a } }),
    new Proxy({}, { get: (_, name) => (name === "abs" ? Math.sign : Math[name]) }),
    Math,
  ];
  for (const math of stand) check(new Function("Math", "return (a) => Math.abs(a)")(math));
  for (const math of stand) check(new Function("Math", "return (a) => (a === 20 * 20 ? Math.abs(a) : a)")(math));
  for (const math of [Math, { PI: 3 }]) check(new Function("Math", "return (a) => a * Math.PI")(math));
  for (const top of [Infinity, 5]) check(new Function("Infinity", "return (a) => (a > 0 ? a : Infinity)")(top));
  for (const k of [1, 2]) check((a) => k * a);
  for (const f of [Math.abs, Math.max, Math.sin, (a) => a % 3, (a) => a > 0 === 1, (a, b = 2) => a * b]) check(f);
  const { abs } = Math;
  Math.abs = (a) => 2 * a;
  try {
    check((a) => Math.abs(a));
  } finally {
    Math.abs = abs;
  }
});

test("operands may be fields of packed records, windows, or typed arrays", (team, api) => {
  const record = api.datatype.resized("f64", 0, 9);
  const bytes = api.allocateLocal("u8", 200);
  const odd = api.overlay(bytes, "f64", 1, 20);
  const outside = api.overlay(Float32Array.from(range(20)), "f32", 0, [4, 5]);
  odd.assign((a) => a + 0.5, outside);
  outside.assign((a, b) => a * b, odd, outside);
  equal(outside.get(), Float32Array.from(range(20, (k) => k * (k + 0.5))));
  const z = api.allocateLocal("c128", 20);
  z.field("im").assign((a) => -a, odd);
  equal([z.at(19), api.fold("min", (a) => a, z.field("im"))], [{ re: 0, im: -19.5 }, -19.5]);
  throws("INVALID_ARGUMENT", () => api.overlay(bytes, record, 0, 20).assign(() => 1), /one field at a time/);
  const window = team.allocateWindow(160);
  const exposed = window.on(team.image, "f64", 0, 20);
  throws("NO_EPOCH", () => exposed.assign(() => 1));
  window.fence();
  exposed.assign((a) => 2 * a, odd);
  window.fence();
  equal(exposed.at(3), 7);
  window.free();
});

test("an operand may overlap the target through another buffer object", { node: true }, (team, api) => {
  const x = api.allocateLocal("f64", 40);
  const shared = new Float64Array(new SharedArrayBuffer(8 * 40));
  for (const [target, array] of [
    [x, x.local],
    [api.overlay(shared, "f64", 0, 40), shared],
  ]) {
    array.set(range(40));
    target.section([39, -1, -1]).assign((a) => a + 1, structuredClone(array));
    equal(
      [...array],
      range(40, (k) => 40 - k),
    );
  }
  x.free();
});

test("a function may make calls of its own, and one that throws changes nothing", (team, api) => {
  const [x, y] = range(2, () => api.allocateLocal("i32", 3000));
  x.put(range(3000));
  y.assign((a) => api.fold("sum", (b, c) => b + c, x.section([0, 3]), a), x);
  equal(y.local, Int32Array.from(range(3000, (k) => 3 + 3 * k)));
  throws("OUT_OF_BOUNDS", () => x.assign((a) => y.at(a + 1), x));
  throws("INVALID_ARGUMENT", () => x.assign((a) => (a < 2999 ? 0 : undefined), x), /assign to .*must return a number/);
  equal(x.local, Int32Array.from(range(3000)));
});

test("mistakes are refused", (team, api) => {
  const [a, b, big] = [team.allocate("f64", [2, 3]), team.allocate("f64", [3, 2]), team.allocate("i64", 6)];
  const same = (x) => x;
  throws("SHAPE_MISMATCH", () => a.assign(same, b));
  throws("SHAPE_MISMATCH", () => api.fold("sum", same, a, b.section(0)));
  throws("INVALID_ARGUMENT", () => a.assign(1));
  throws("INVALID_ARGUMENT", () => a.assign(same, [1, 2, 3]), /operand 0 must be a section/);
  throws("INVALID_ARGUMENT", () => a.assign(same, big), /i64/);
  throws("INVALID_ARGUMENT", () => big.assign(() => 1), /i64/);
  throws("INVALID_ARGUMENT", () => api.fold("prod", same, a));
  throws("INVALID_ARGUMENT", () => api.fold(undefined, same, a));
  throws("INVALID_ARGUMENT", () => api.fold("sum", same, 1), /at least one/);
  if (team.size > 1) {
    const there = a.on((team.image + 1) % team.size);
    throws("INVALID_ARGUMENT", () => there.assign(() => 1), /another image/);
    throws("INVALID_ARGUMENT", () => a.assign(same, there), /another image/);
  }
  for (const array of [b, big]) array.free();
  throws("USE_AFTER_FREE", () => a.assign(same, b.transpose()));
  a.free();
});
