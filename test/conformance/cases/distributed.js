// Distributed arrays against one plain array, which every image keeps whole.

import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, isBig, range, scalar, TYPES, until } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";
import { Dice } from "../random/dice.js";

export const { cases, test, job } = group("distributed arrays");

const product = (list) => list.reduce((a, b) => a * b, 1);
/** Every index of a box, in row-major order. */
const indices = (lists) => lists.reduce((heads, list) => heads.flatMap((head) => list.map((k) => [...head, k])), [[]]);
const between = (start, stop) => range(stop - start, (k) => start + k);
const positionOf = (shape, index) => index.reduce((position, k, axis) => position * shape[axis] + k, 0);

function allGrids(rank, images) {
  return indices(range(rank, () => between(1, images + 1))).filter((grid) => product(grid) === images);
}

function randomArray(dice, team) {
  const type = dice.pick(TYPES);
  const shape = range(dice.between(1, team.size > 16 ? 2 : 3), () => dice.pick([0, 1, 2, 3, 4, 5, 5, 7, 7, 9, 9, 12]));
  const grid = dice.pick(allGrids(shape.length, team.size)).map((blocks) => (dice.chance(0.3) ? 0 : blocks));
  const halo = shape.map(() => dice.pick([0, 1, 1, 2, 5]));
  const periodic = shape.map(() => dice.chance(0.5));
  const array = team.distribute(type, shape, { grid, halo, periodic, fill: scalar(type, 7) });
  return { array, type, shape, halo, periodic };
}

/** Subscripts, and the indices that each selects. */
function randomSubscripts(dice, lists) {
  return lists.slice(0, dice.between(0, lists.length)).map((list) => {
    if (list.length === 0 || dice.chance(0.2)) return { subscript: null, list };
    const [first, last, step] = [dice.below(list.length), dice.below(list.length), dice.between(1, 3)];
    if (dice.chance(0.2)) return { subscript: first, list: [list[first]], dropped: true };
    const subscript = first <= last ? [first, last + 1, step] : [first, last - 1, -step];
    const count = Math.floor(Math.abs(last - first) / step) + 1;
    return { subscript, list: range(count, (k) => list[first + k * subscript[2]]) };
  });
}

/** A section of a section, and the positions of its elements in the whole array. */
function randomSection(dice, section, shape) {
  const axes = shape.map((extent) => ({ list: range(extent) }));
  for (let depth = dice.between(0, 2); depth > 0; depth--) {
    const kept = axes.filter(({ dropped }) => !dropped);
    const chosen = randomSubscripts(
      dice,
      kept.map(({ list }) => list),
    );
    section = section.section(...chosen.map(({ subscript }) => subscript));
    chosen.forEach((choice, k) => Object.assign(kept[k], choice));
  }
  const extents = axes.filter(({ dropped }) => !dropped).map(({ list }) => list.length);
  equal(section.shape, extents, "the shape");
  return { section, positions: indices(axes.map(({ list }) => list)).map((index) => positionOf(shape, index)) };
}

test("the blocks are those of `block`, on the grid with the least surface", (team, api) => {
  const dice = new Dice(team.size);
  for (let round = 0; round < 8; round++) {
    const shape = range(dice.between(1, team.size > 16 ? 2 : 3), () => dice.between(1, 11));
    const a = team.distribute("u8", shape, { halo: round % 3, periodic: round > 4 });
    const surface = (grid) => grid.reduce((sum, blocks, k) => sum + ((blocks - 1) * product(shape)) / shape[k], 0);
    equal(surface(a.grid), Math.min(...allGrids(shape.length, team.size).map(surface)), `the surface of ${shape}`);
    indices(a.grid.map((blocks) => range(blocks))).forEach((blocks, image) => {
      const bounds = blocks.map((block, axis) => api.block(shape[axis], a.grid[axis], block));
      equal(a.bounds(image), bounds);
      for (const index of indices(bounds.map((ends) => between(...ends)))) equal(a.owner(...index), image);
    });
    const extents = a.bounds().map(([start, stop]) => stop - start);
    equal([a.own().shape, a.part.shape], [extents, extents.map((extent) => extent + 2 * (round % 3))]);
    equal([a.local.length, a.length, a.type], [a.part.length, product(shape), "u8"]);
    a.free();
  }
});

test("random transfers by global indices", (team, api) => {
  for (let seed = 0; seed < 14; seed++) {
    const dice = new Dice(100 * team.size + seed);
    const { array, type, shape } = randomArray(dice, team);
    const model = new ARRAYS[type](product(shape)).fill(scalar(type, 7));
    const read = (positions) => ARRAYS[type].from(positions, (position) => model[position]);
    for (let step = 0; step < 8; step++) {
      const acts = dice.below(team.size) === team.image;
      const { section, positions: all } = randomSection(dice, array, shape);
      const listed = all.length > 0 && dice.chance(0.3) ? range(dice.below(20), () => dice.below(all.length)) : null;
      const positions = listed?.map((k) => all[k]) ?? all;
      const op = dice.pick([undefined, undefined, "sum", "max"]);
      const values = dice.values(type, positions.length);
      const form = dice.pick(["typed", "list", "scalar", "section"]);
      if (form === "scalar") values.fill(values[0] ?? scalar(type, 0));
      if (acts) {
        const room = api.allocateLocal(type, listed ? [values.length] : section.shape.toReversed());
        const turned = room.transpose();
        turned.put(values);
        const source = { typed: values, list: [...values], scalar: values[0] ?? scalar(type, 0), section: turned }[
          form
        ];
        equal(listed ? section.gather(listed) : section.get(), read(positions), `seed ${seed}, step ${step}`);
        if (listed) section.scatter(Uint32Array.from(listed), source, { op });
        else if (op) section.accumulate(op, source);
        else section.put(source);
        if (!listed && !op) equal(section.get(turned).get(), values, "what was put");
        room.free();
      }
      positions.forEach((at, k) => (model[at] = op ? operator(type, op)(model[at], values[k]) : values[k]));
      team.sync();
    }
    const bounds = array.bounds().map((ends) => between(...ends));
    equal(
      array.own().get(),
      read(indices(bounds).map((index) => positionOf(shape, index))),
      `the block of seed ${seed}`,
    );
    array.free();
  }
});

test("random halos hold their owners' elements, and `generate` fills what lies beyond an edge", (team) => {
  for (let seed = 0; seed < 14; seed++) {
    const dice = new Dice(1000 * team.size + seed);
    const { array, type, shape, halo, periodic } = randomArray(dice, team);
    const bounds = array.bounds();
    const cells = indices(bounds.map(([start, stop], axis) => between(start - halo[axis], stop + halo[axis])));
    const model = new ARRAYS[type](cells.length).fill(scalar(type, 7));
    for (let step = 0; step < 3; step++) {
      const [edges, corners] = [dice.chance(0.5), dice.chance(0.5)];
      const f = (...index) =>
        scalar(
          type,
          index.reduce((sum, k) => sum * 5 + k, step),
        );
      array.generate(f, { halo: edges });
      array.exchange({ corners });
      cells.forEach((index, k) => {
        const wrapped = index.map((i, axis) =>
          periodic[axis] && shape[axis] ? (i + 60 * shape[axis]) % shape[axis] : i,
        );
        const outside = index.filter((i, axis) => i < bounds[axis][0] || i >= bounds[axis][1]).length;
        const beyond = wrapped.map((i, axis) => i < 0 || i >= shape[axis]);
        const fixed = beyond.some((is, axis) => is && !periodic[axis]);
        if (fixed ? edges : !beyond.includes(true) && (corners || outside < 2)) model[k] = f(...wrapped);
      });
      equal(array.local, model, `seed ${seed}, step ${step}`);
    }
    const offsets = halo.map((width) => dice.between(-width, width));
    const shifted = bounds.map(([start, stop], axis) => range(stop - start, (k) => k + halo[axis] + offsets[axis]));
    const expected = ARRAYS[type].from(indices(shifted), (index) => model[positionOf(array.part.shape, index)]);
    equal(array.own(...offsets).get(), expected, "the shifted block");
    array.free();
  }
});

test("a time loop needs no sync but `exchange`, also in place", (team) => {
  const [rows, columns, steps] = [9, 14, 40];
  const u = team.distribute("i32", [rows, columns], { halo: 1, periodic: true });
  let model = Int32Array.from(range(rows * columns, (k) => k * k));
  u.generate((i, j) => model[i * columns + j]);
  for (let step = 0; step < steps; step++) {
    u.exchange();
    u.own().assign((a, b, c) => 3 * a - b + c, u.own(-1, -1), u.own(1, 0), u.own(0, 1));
    const at = (i, j) => model[((i + rows) % rows) * columns + ((j + columns) % columns)];
    model = Int32Array.from(
      indices([range(rows), range(columns)]),
      ([i, j]) => 3 * at(i - 1, j - 1) - at(i + 1, j) + at(i, j + 1),
    );
  }
  team.sync();
  equal(u.get(), model);
  u.free();
});

test("a source or a result may lie in the array itself, on another image, or in another array", (team) => {
  const n = 4 * team.size;
  const [a, b] = [team.distribute("f64", n), team.distribute("i16", n)];
  const there = team.allocate("f32", n);
  const model = Float64Array.from(range(n));
  a.generate((k) => k);
  team.sync();
  if (team.image === 0) {
    const last = Math.min(n, 6);
    a.section([last - 4, last]).put(a.local);
    model.copyWithin(last - 4, 0, 4);
    a.section([last - 1, last - 5, -1]).get(a.own());
    model.set(model.slice(last - 4, last).reverse());
    b.put(a.section([n - 1, -1, -1]));
    a.get(there.on(team.size - 1));
    b.accumulate("sum", there.on(team.size - 1));
    a.set(n - 1, -1);
    equal([a.at(n - 1), a.section([1, n]).at(0)], [-1, model[1]]);
    equal(
      b.get(),
      Int16Array.from(model, (value, k) => value + model[n - 1 - k]),
    );
  }
  for (const array of [a, b, there]) array.free();
});

test("mistakes are refused, and change nothing", (team, api) => {
  const { size } = team;
  throws("SHAPE_MISMATCH", () => team.distribute("f64", [4, 4], { grid: [size + 1, 0] }), /no grid/);
  throws("SHAPE_MISMATCH", () => team.distribute("f64", [4, 4], { halo: [1] }), /each axis/);
  throws("INVALID_ARGUMENT", () => team.distribute("f64", 4, { halo: -1 }));
  throws("INVALID_ARGUMENT", () => team.distribute("f64", 4, { periodic: 1 }));
  throws("INVALID_ARGUMENT", () => team.distribute("f64", 4, { halos: 1 }), /no option/);
  throws("INVALID_ARGUMENT", () => team.distribute("i64", 4, { fill: 1 }));
  throws("INVALID_ARGUMENT", () => team.distribute(api.datatype.resized("u8", 0, 2), 4), /real or complex/);
  throws("OUT_OF_MEMORY", () => team.distribute("f64", [2 ** 20, 2 ** 20]));
  if (size > 1) throws("COLLECTIVE_MISMATCH", () => team.distribute("f64", 4, { halo: team.image }), /halo \[1\]/);
  for (const type of ["f64", "i64"]) {
    const a = team.distribute(type, [4, 6], { halo: 1, name: "a" });
    const one = scalar(type, 1);
    throws("OUT_OF_BOUNDS", () => a.at(4, 0), /at of a: row 4 does not fit shape \[4, 6\]/);
    throws("OUT_OF_BOUNDS", () => a.owner(0, -1));
    throws("OUT_OF_BOUNDS", () => a.section([0, 5]));
    throws("OUT_OF_BOUNDS", () => a.scatter([0, 24], one), /positions\[1\]/);
    throws("OUT_OF_BOUNDS", () => a.own(0, 2), /halo of 1/);
    throws("SHAPE_MISMATCH", () => a.own(1));
    throws("SHAPE_MISMATCH", () => a.set(0, one));
    throws("SHAPE_MISMATCH", () => a.put([one, one]));
    throws("SHAPE_MISMATCH", () => a.section([0, 2], [0, 3]).put(a.section([0, 3], [0, 2])));
    throws("INVALID_ARGUMENT", () => a.put([...range(23, () => one), "x"]));
    throws("INVALID_ARGUMENT", () => a.put(isBig(type) ? 1 : 1n));
    throws("INVALID_ARGUMENT", () => a.exchange({ corners: 0 }));
    throws("INVALID_ARGUMENT", () => a.generate(one));
    throws("INVALID_ARGUMENT", () => a.generate(() => "x", { halo: true }), /generate of a/);
    throws("INVALID_IMAGE", () => a.bounds(size));
    team.sync();
    ok(a.get().every((value) => !value) && a.local.every((value) => !value));
    const [section, own] = [a.section(0), a.own()];
    a.free();
    for (const use of [() => section.get(), () => own.get(), () => a.local, () => a.exchange(), () => a.free()]) {
      throws("USE_AFTER_FREE", use);
    }
  }
  equal(team.stopRequested(), false);
});

job("survivors go on exchanging beside a failed image", { images: 4, finish: [0, 2, 3] }, (team, api) => {
  const a = team.distribute("i32", 4, { halo: 1, fill: -1 });
  if (team.image === 1) api.failImage();
  until(() => team.status(1) === "failed");
  for (let step = 0; step < 3; step++) {
    a.generate((k) => 10 * step + k);
    if (team.image === 3) a.exchange();
    else throws("FAILED_IMAGE", () => a.exchange(), /image 1 has failed/);
    if (team.image > 1) equal(a.local[team.image === 2 ? 2 : 0], 10 * step + 5 - team.image);
  }
  throws("FAILED_IMAGE", () => a.put(5));
  equal(a.own().get(), [20 + team.image]);
});

job(
  "exchanges in different orders are a deadlock that names them",
  { images: 3, exitCode: 1, output: [/exchange of a, for image 1 to exchange/, /exchange of b/] },
  (team) => {
    const [a, b] = ["a", "b"].map((name) => team.distribute("u8", 9, { halo: 1, name }));
    (team.image === 1 ? b : a).exchange();
  },
);
