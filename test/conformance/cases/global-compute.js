// The collective `assign` and `matmul`, `accumulateHalo`, complex arrays and `team.load`, against plain arrays.

import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, range, scalar, TYPES } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";
import { Dice } from "../random/dice.js";
import { broadcastOf, product, productOf, stridedBy } from "../random/shapes.js";

export const { cases, test, job } = group("computing on distributed arrays");

/** A section of this shape in a new distributed array, on any grid, which holds `values`. */
function distributed(dice, team, arrays, type, shape, values) {
  const section = stridedBy(dice, shape, (extents) => {
    const [along, any] = [dice.below(extents.length), dice.chance(0.4)];
    const grid = extents.map((_, axis) => (any || axis === along ? 0 : 1));
    return arrays[arrays.push(team.distribute(type, extents, { grid, halo: dice.below(2) })) - 1];
  });
  if (team.image === team.size - 1) section.put(values);
  return section;
}

export function tryRandomAssign(team, api, seed, shape) {
  const dice = new Dice(seed);
  const arrays = [];
  shape ??= range(dice.between(1, 3), () => dice.pick([0, 1, 2, 3, 5, 5, 9, 9, 18]));
  const length = product(shape);
  const compiled = dice.pick([(a) => a, (a, b) => a - b, (a, b, c) => a * b + c]);
  const given = range(compiled.length, () => {
    const type = dice.pick(["f64", "f64", "i16"]);
    const repeated = shape.slice(dice.below(shape.length)).map((extent) => (dice.chance(0.3) ? 1 : extent));
    const paired = dice.pick([
      [length],
      [...shape, 1],
      shape.length === 1 && length % 3 === 0 ? [3, length / 3] : shape,
    ]);
    const own = dice.pick([shape, shape, repeated, paired]);
    const values = dice.values(type, product(own));
    const column = own === paired ? values : broadcastOf(values, own, shape);
    const outside = dice.chance(0.2);
    return {
      column,
      operand: outside ? api.overlay(values, type, 0, own) : distributed(dice, team, arrays, type, own, values),
    };
  });
  const type = dice.pick(["f64", "f64", "i32"]);
  const target = distributed(dice, team, arrays, type, shape, 0);
  target.assign(dice.chance(0.2) ? compiled.bind(null) : compiled, ...given.map(({ operand }) => operand));
  const expected = ARRAYS[type].from(range(length, (k) => compiled(...given.map(({ column }) => column[k]))));
  equal(target.get(), expected, `seed ${seed}, shape [${shape}]`);
  for (const array of arrays) array.free();
}

export function tryRandomProduct(team, seed, sizes) {
  const dice = new Dice(seed);
  const arrays = [];
  const type = dice.pick(["f32", "f64"]);
  const [m, n, k] =
    sizes ??
    [
      [0, 1, 5, 11],
      [1, 1, 6, 9],
      [0, 7, 130, 300],
    ].map((list) => dice.pick(list));
  const shapes = [
    [m, k],
    ...(n === 1
      ? [[k], [m]]
      : [
          [k, n],
          [m, n],
        ]),
  ];
  const values = shapes.map((shape) => ARRAYS[type].from(range(product(shape), () => dice.between(-999, 999) / 7)));
  const [a, b, c] = shapes.map((shape, which) => distributed(dice, team, arrays, type, shape, values[which]));
  const options = dice.pick([undefined, { alpha: 2, beta: 0.7 }]);
  c.matmul(a, b, options);
  if (team.image === 0) equal(c.get(), productOf(type, [m, n, k], ...values, options), `seed ${seed}`);
  for (const array of arrays) array.free();
}

test("random assignments between grids that do not line up", { max: 7 }, (team, api) => {
  for (let seed = 0; seed < 10; seed++) tryRandomAssign(team, api, 100 * team.size + seed);
});

test("random products have the bits of one image's", { max: 7 }, (team) => {
  for (let seed = 0; seed < 5; seed++) tryRandomProduct(team, 100 * team.size + seed);
});

test("all operands are read before anything is written", (team) => {
  const a = team.distribute("f64", [5, 5]);
  const check = (f) => (
    equal(
      a.get(),
      range(25, (k) => f(Math.floor(k / 5), k % 5)),
    ),
    team.sync()
  );
  a.generate((i, j) => 5 * i + j);
  a.assign((x) => x, a.transpose());
  check((i, j) => 5 * j + i);
  a.assign((x, row, k) => x - row + k, a, a.section(0), 1);
  check((i) => i + 1);
  a.section([1, 5]).assign((x) => x, a.section([0, 4]));
  check((i) => Math.max(1, i));
  a.matmul(a, a, { beta: -1 });
  check((i) => 10 * Math.max(1, i));
  equal([a.transpose().at(0, 4), a.section([1, 4]).transpose().section(2).get()], [40, [10, 20, 30]]);
  a.free();
});

test("many positions, with few or with all of the elements among them", { max: 4 }, (team) => {
  const dice = new Dice(team.size);
  for (const [type, op] of [
    ["f64", "sum"],
    ["i64", "sum"],
    ["i8", "sum"],
    ["i32", "prod"],
    ["i64", "min"],
    ["f32", "max"],
    ["u8", "xor"],
    ["u64", undefined],
  ]) {
    const a = team.distribute(type, [9, 11], { fill: scalar(type, 3), halo: 1 });
    const [model, section, reach] = [a.get(), a.transpose(), dice.pick([50, 99])];
    const positions = Int32Array.from(range(5000, () => dice.below(reach)));
    const values = ARRAYS[type].from(positions, () => scalar(type, 2 * dice.between(-99, 99) + 1));
    team.sync();
    if (team.image === 0) {
      throws("OUT_OF_BOUNDS", () => section.scatter(positions.with(4999, -1), values, { op }), /positions\[4999\]/);
      section.scatter(positions, values, { op });
      positions.forEach((at, k) => (model[at] = op ? operator(type, op)(model[at], values[k]) : values[k]));
      equal(section.get(), model, `${op} of ${type}`);
      equal(
        section.gather(positions),
        ARRAYS[type].from(positions, (at) => model[at]),
      );
    }
    a.free();
  }
});

test("`accumulateHalo` combines each halo cell into the element that it stands for", (team) => {
  for (let seed = 0; seed < 6; seed++) {
    const dice = new Dice(100 * team.size + seed);
    const [shape, halo, periodic] = [
      [1, 4, 7],
      [0, 1, 1, 5],
      [false, true],
    ].map((list) => range(2, () => dice.pick(list)));
    const op = dice.pick(["sum", "sum", "max", "xor"]);
    const a = team.distribute("i32", shape, { halo, periodic });
    const cellsOf = (image) => {
      const [rows, columns] = a.bounds(image).map(([start, stop], axis) =>
        range(stop - start + 2 * halo[axis], (k) => {
          const index = start - halo[axis] + k;
          return { index: periodic[axis] ? (index + 28) % shape[axis] : index, own: index >= start && index < stop };
        }),
      );
      return rows.flatMap((i) => columns.map((j) => ({ i: i.index, j: j.index, own: i.own && j.own })));
    };
    const valueOf = (image, k) => 1 + ((image * 37 + k * 11) % 101);
    const model = new Int32Array(product(shape));
    for (let image = 0; image < team.size; image++) {
      cellsOf(image).forEach(({ i, j }, k) => {
        if (i < 0 || j < 0 || i >= shape[0] || j >= shape[1]) return;
        model[i * shape[1] + j] = operator("i32", op)(model[i * shape[1] + j], valueOf(image, k));
      });
    }
    a.local.set(range(a.local.length, (k) => valueOf(team.image, k)));
    a.accumulateHalo(op);
    equal(
      a.local,
      cellsOf(team.image).map(({ i, j, own }, k) => (own ? model[i * shape[1] + j] : valueOf(team.image, k))),
    );
    a.free();
  }
});

test("a complex array exchanges whole elements, and computes through its fields", (team) => {
  for (const type of ["c64", "c128"]) {
    const z = team.distribute(type, [6, 2], { halo: [1, 0], periodic: true, grid: [0, 1], fill: { re: 1, im: 0 } });
    z.field("im").assign((k, re) => k - re, Float32Array.from(range(12)), z.field("re"));
    z.exchange();
    const [[start, stop]] = z.bounds();
    equal(
      z.own(1, 0).get(),
      range(2 * (stop - start), (k) => ({ re: 1, im: ((2 * start + 2 + k) % 12) - 1 })),
    );
    equal(
      [z.field("im").type, z.field("im").transpose().at(1, 5), z.at(1, 1)],
      [type === "c64" ? "f32" : "f64", 10, { re: 1, im: 2 }],
    );
    throws("INVALID_ARGUMENT", () => z.field("x"));
    throws("INVALID_ARGUMENT", () => z.assign(() => 1), /one field at a time/);
    throws("INVALID_ARGUMENT", () => z.generate(() => 1), /one field at a time/);
    z.free();
  }
});

test("`route` gives each image its rows, by sender and in order", (team, api) => {
  for (let seed = 0; seed < 6; seed++) {
    const dice = new Dice(100 * team.size + seed);
    const kinds = range(dice.between(1, 3), () => [dice.pick(TYPES), dice.pick([1, 1, 2, 3, 9])]);
    const senders = range(team.size, () => {
      const [rows, few] = [dice.pick([0, 1, 7, team.size < 8 ? 600 : 20]), dice.chance(0.3)];
      const to = range(rows, () => dice.below(few ? 1 : team.size));
      return { to, columns: kinds.map(([type, width]) => dice.values(type, rows * width)) };
    });
    const { to, columns } = senders[team.image];
    const heaped = api.allocateLocal("i32", to.length);
    heaped.put(to);
    const form = [to, Uint8Array.from(to), Float64Array.from(to), heaped.local][(seed + team.image) % 4];
    const expected = kinds.map(([type, width], k) =>
      ARRAYS[type].from(
        senders.flatMap(({ to, columns }) =>
          [...columns[k]].filter((_, at) => to[Math.floor(at / width)] === team.image),
        ),
      ),
    );
    equal(team.route(form, ...columns), expected, `seed ${seed}`);
    heaped.free();
  }
  const shared = team.allocate("i32", 1, { fill: -1 });
  shared.on((team.image + 1) % team.size).put(team.image);
  equal(team.route(shared.local, shared.local), [[team.image]], "what was put before the call");
  shared.free();
  const one = Int8Array.of(1);
  for (const image of [team.size, -1, 0.5, NaN, "0"])
    throws("INVALID_IMAGE", () => team.route([image], one), /to\[0\]/);
  throws("SHAPE_MISMATCH", () => team.route([0, 0], Int8Array.of(1, 2, 3)));
  throws("SHAPE_MISMATCH", () => team.route([], one));
  throws("INVALID_ARGUMENT", () => team.route([0], [1]));
  throws("INVALID_ARGUMENT", () => team.route(0, one));
  if (team.size === 1) return;
  const odd = team.image === 1;
  throws("COLLECTIVE_MISMATCH", () => team.route([0], odd ? Uint8Array.of(1) : one));
  throws(
    "COLLECTIVE_MISMATCH",
    () => team.route([0], odd ? Int8Array.of(1, 2) : one),
    /1 on image 0, but 2 on image 1/,
  );
  throws(odd ? "INVALID_IMAGE" : "COLLECTIVE_MISMATCH", () => team.route([odd ? -1 : 0], one));
});

job(
  "exchanges with and without corners are a deadlock that names them",
  { images: 2, exitCode: 1, output: [/for image 1 to exchange without corners/] },
  (team) => team.distribute("u8", [4, 4], { halo: 1 }).exchange({ corners: team.image === 1 }),
);

/** The bytes of a .npy file. */
function npy(descr, shape, data) {
  const header = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.map((n) => `${n},`).join("")}), }\n`;
  const start = Array.from(`\x93NUMPY\x01\x00${String.fromCharCode(header.length)}\x00${header}`, (c) =>
    c.charCodeAt(0),
  );
  return Uint8Array.from([...start, ...new Uint8Array(data.buffer)]);
}

/** What `numpy.savez_compressed(file, numpy.arange(3))` writes, in base 64. */
const ARCHIVE =
  "UEsDBBQAAAAIAAAAIQD3QBLqTAAAAJgAAAAJABQAYXJyXzAubnB5AQAQAJgAAAAAAAAATAAAAAAAAACb7BfqGxDJyFDGUK2eklqcXKRupaBuk2" +
  "mhrqOgnpZfVFKUmBefX5SSChJ3S8wpTgWKF2ckFqQC+RrGOpo6CrUKFAAuBihghNJMUBoAUEsBAhQDFAAAAAgAAAAhAPdAEupMAAAAmAAAAAkA" +
  "AAAAAAAAAAAAAIABAAAAAGFycl8wLm5weVBLBQYAAAAAAQABADcAAACHAAAAAAA=";

test("`load` takes image 0's bytes, and converts only what fits", (team) => {
  const load = (descr, data, type, shape = [descr.includes("c") ? data.length / 2 : data.length]) => {
    const array = team.load(team.image === 0 ? npy(descr, shape, data) : new Uint8Array(0), type, { halo: 1 });
    const found = [array.shape, array.get()];
    array.free();
    return found;
  };
  equal(load("<i8", BigInt64Array.of(-7n, 2n ** 62n), "f32", [1, 2]), [
    [1, 2],
    [-7, 2 ** 62],
  ]);
  equal(load("<f8", Float64Array.of(0.1), "f32", []), [[1], [Math.fround(0.1)]]);
  equal(load("<f8", Float64Array.of(-(2 ** 63), -5, 2 ** 40), "i64")[1], [-(2n ** 63n), -5n, 2n ** 40n]);
  equal(load("<f2", Uint16Array.of(1, 0x8000, 0x7bff, 0xfc00, 0x7e00), "f32")[1], [
    2 ** -24,
    -0,
    65504,
    -Infinity,
    NaN,
  ]);
  equal(load("<c8", Float32Array.of(3, 0), "u8")[1], [3]);
  equal(load("|i1", Int8Array.of(-3, 4), "c128")[1], [
    { re: -3, im: 0 },
    { re: 4, im: 0 },
  ]);
  for (const [descr, data, type, words] of [
    ["<f8", Float64Array.of(1, 300, 0.5), "u8", "300"],
    ["<f8", Float64Array.of(1, NaN), "i32", "NaN"],
    ["<f8", Float64Array.of(Infinity, 1e300), "f32", "1e\\+300"],
    ["<f8", Float64Array.of(1, 2 ** 63), "i64", "9223372036854776000"],
    ["<i4", Int32Array.of(1, 2 ** 24 + 1), "f32", "16777217"],
    ["<i8", BigInt64Array.of(1n, 2n ** 53n + 1n), "f64", "9007199254740993"],
    ["<i8", BigInt64Array.of(1n, -1n), "u64", "-1"],
    ["<c16", Float64Array.of(1, 0, 2, 3), "f64", "{ re: 2, im: 3 }"],
  ]) {
    const pattern = new RegExp(`element \\[1\\] is ${words}, which does not fit ${type}`);
    throws("INVALID_ARGUMENT", () => load(descr, data, type), pattern);
  }
  const unpacked = team.load(
    Uint8Array.from(atob(ARCHIVE), (c) => c.charCodeAt(0)),
    "f32",
  );
  equal(unpacked.get(), [0, 1, 2]);
  unpacked.free();
  const kept = team.distribute("u8", [2, 2], { fill: 9 });
  throws("INVALID_ARGUMENT", () => kept.load(npy("<i2", [2, 2], Int16Array.of(1, 2, -3, 4))), /element \[1, 0\] is -3/);
  ok(kept.local.every((value) => value === 9));
  throws("INVALID_ARGUMENT", () => load("<f8", Float64Array.of(1), "f64", [2 ** 40]), /truncated/);
  throws("INVALID_ARGUMENT", () => team.load(npy("|u1", [0], new Uint8Array(0)), "u8", { entry: "x" }), /not a .npz/);
  throws("INVALID_ARGUMENT", () => team.load(Uint8Array.of(80, 75, 3, 4), "u8"), /damaged archive/);
  throws("INVALID_ARGUMENT", () => team.load(7, "u8"));
  kept.free();
});

test("mistakes are refused on every image, and change nothing", (team, api) => {
  const [a, b, big] = [
    ["f64", [4, 3]],
    ["f64", [3, 4]],
    ["i64", [4, 3]],
  ].map((both) => team.distribute(...both));
  const same = (x) => x;
  throws("SHAPE_MISMATCH", () => a.assign(same, b));
  throws("INVALID_ARGUMENT", () => a.assign(same, big), /i64/);
  throws("SHAPE_MISMATCH", () => a.matmul(a, b), /no product/);
  throws("INVALID_ARGUMENT", () => a.matmul(a, b.own()), /second factor/);
  throws("INVALID_ARGUMENT", () => a.own().assign(same, a));
  throws("INVALID_ARGUMENT", () => a.accumulateHalo("xor"));
  throws("INVALID_ARGUMENT", () => a.transpose(0, 0));
  const positions = Uint8Array.from(range(12));
  throws("INVALID_ARGUMENT", () => a.assign((k) => (k < 11 ? 1 : "x"), positions), /must return a number/);
  if (team.size > 1) {
    throws("COLLECTIVE_MISMATCH", () => a.assign(same, team.image));
    throws(
      "COLLECTIVE_MISMATCH",
      () => a.assign(same, api.overlay(Int8Array.of(1, team.image, 0), "i8", 0, 3)),
      /checksums/,
    );
    throws("COLLECTIVE_MISMATCH", () => a.section(team.image % 2).assign(() => 1));
  }
  ok(a.get().every((value) => value === 0));
  b.free();
  throws("USE_AFTER_FREE", () => a.assign(same, b.transpose()));
  for (const array of [a, big]) array.free();
});
