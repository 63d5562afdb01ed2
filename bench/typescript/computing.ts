// Computing on whole arrays. A row is a name and a shape, as in "centre/1000x10". Some have a plainer twin here.
import { allocateLocal, random } from "coarray";
import { measure, names, world, type Row } from "./timing.ts";

const CENTRES = 8;

/** The elements of python/computing.py. */
const valueAt = (position: number) => (position * 7919) % 1009;

function matrix(rows: number, columns: number) {
  const array = allocateLocal("f64", [rows, columns]);
  array.local.forEach((_, k, local) => (local[k] = valueAt(k)));
  return array;
}

function distributed(...shape: number[]) {
  const array = world.distribute("f64", shape);
  array.generate((i, j = 0) => valueAt(i * (shape[1] ?? 1) + j));
  world.sync();
  return array;
}

const list = (length: number, item: (k: number) => number) => Array.from({ length }, (_, k) => item(k));
const total = (length: number, item: (k: number) => number) => list(length, item).reduce((a, b) => a + b, 0);

function row(step: () => void, verify: Row["verify"]): Row {
  return {
    collective: true,
    run(count) {
      for (let k = 0; k < count; k++) step();
    },
    verify,
  };
}

/** A formula, and the plain loop that computes the same. */
function elementwise(name: string, f: (x: number) => number, loop: (to: Float64Array, from: Float64Array) => void) {
  const rowFor = (plain: boolean) => (length: number) => {
    const [x, y] = [matrix(1, length), matrix(1, length)];
    x.assign((x) => x / 1000, x);
    return row(plain ? () => loop(y.local, x.local) : () => y.assign(f, x), () => y.local[1] === f(x.local[1]));
  };
  return { [name]: rowFor(false), [`${name}Loop`]: rowFor(true) };
}

const positionsIn = (length: number, count: number) =>
  Uint32Array.from(list(count, (k) => random(world.image, k) * length));
const scale = world.size + 0.5;

const ROWS: Record<string, (...shape: number[]) => Row> = {
  centre(rows, columns) {
    const [X, Y, mean] = [matrix(rows, columns), matrix(rows, columns), matrix(1, columns)];
    return row(
      () => Y.assign((x, m) => x - m, X, mean),
      () => Y.at(1, 1) === valueAt(columns + 1) - valueAt(1),
    );
  },
  sumDown(rows, columns) {
    const [X, sums] = [matrix(rows, columns), allocateLocal("f64", columns)];
    return row(
      () => sums.fold("sum", (x) => x, X),
      () => sums.at(0) === total(rows, (i) => valueAt(i * columns)),
    );
  },
  sumAlong(rows, columns) {
    const [X, sums] = [matrix(rows, columns), allocateLocal("f64", [rows, 1])];
    return row(
      () => sums.fold("sum", (x) => x, X),
      () => sums.at(0, 0) === total(columns, valueAt),
    );
  },
  argmin(rows, columns) {
    const [X, labels] = [matrix(rows, columns), allocateLocal("i32", [rows, 1])];
    return row(
      () => labels.fold("argmin", (x) => x, X),
      () => X.at(1, labels.at(1, 0)) === Math.min(...X.section(1).get()),
    );
  },
  distances(rows, columns) {
    const [X, C, D] = [matrix(rows, columns), matrix(CENTRES, columns), matrix(rows, CENTRES)];
    return row(
      () => D.reshape([rows, CENTRES, 1]).fold("sum", (x, c) => (x - c) ** 2, X.reshape([rows, 1, columns]), C),
      () => D.at(0, 1) === total(columns, (k) => (valueAt(k) - valueAt(columns + k)) ** 2),
    );
  },
  ...elementwise(
    "exp",
    (x) => Math.exp(-x * x),
    (to, from) => {
      for (let k = 0; k < to.length; k++) to[k] = Math.exp(-from[k] * from[k]);
    },
  ),
  ...elementwise(
    "power",
    (x) => x ** 1.5 + 1,
    (to, from) => {
      for (let k = 0; k < to.length; k++) to[k] = from[k] ** 1.5 + 1;
    },
  ),
  ...elementwise(
    "captured",
    (x) => scale * x + 1,
    (to, from) => {
      for (let k = 0; k < to.length; k++) to[k] = scale * from[k] + 1;
    },
  ),
  matmul(n) {
    const [a, b, c] = [matrix(n, n), matrix(n, n), matrix(n, n)];
    return row(
      () => c.matmul(a, b),
      () => c.at(0, 0) === total(n, (k) => valueAt(k) * valueAt(k * n)),
    );
  },
  globalMatmul(n) {
    const [a, b, c] = [distributed(n, n), distributed(n, n), distributed(n, n)];
    return row(
      () => c.matmul(a, b),
      () => c.at(0, 0) === total(n, (k) => valueAt(k) * valueAt(k * n)),
    );
  },
  globalTranspose(n) {
    const [a, b] = [distributed(n, n), distributed(n, n)];
    return row(
      () => b.assign((x) => x, a.transpose()),
      () => b.at(0, n - 1) === valueAt((n - 1) * n),
    );
  },
  route(rows) {
    const to = Int32Array.from(list(rows, (k) => valueAt(k) % world.size));
    const [ids, places] = [to.map((_, k) => k), new Float64Array(3 * rows).map((_, k) => k)];
    const found = { ids, places };
    return row(
      () => ([found.ids, found.places] = world.route(to, ids, places)),
      () =>
        found.ids.length > 0 && found.ids.every((id, k) => to[id] === world.image && found.places[3 * k] === 3 * id),
    );
  },
  generate(n) {
    const a = distributed(n, n);
    return row(
      () => a.generate((i, j) => scale * i + j),
      () => a.own().at(0, 1) === scale * a.bounds()[0][0] + 1,
    );
  },
  generateLoop(n) {
    const a = distributed(n, n);
    const loop = (local: Float64Array, [start, stop]: number[]) => {
      for (let i = start, k = 0; i < stop; i++) for (let j = 0; j < n; j++) local[k++] = scale * i + j;
    };
    return row(
      () => loop(a.local, a.bounds()[0]),
      () => a.own().at(0, 1) === scale * a.bounds()[0][0] + 1,
    );
  },
  gather(length, count) {
    const [a, positions, into] = [distributed(length), positionsIn(length, count), new Float64Array(count)];
    return row(
      () => a.gather(positions, into),
      () => into[1] === valueAt(positions[1]),
    );
  },
  gatherLoop(length, count) {
    const [a, positions, into] = [distributed(length), positionsIn(length, count), new Float64Array(count)];
    const loop = (all: Float64Array) => {
      for (let k = 0; k < count; k++) into[k] = all[positions[k]];
    };
    return row(
      () => loop(a.get()),
      () => into[1] === valueAt(positions[1]),
    );
  },
  scatter(length, count) {
    const [a, positions, ones] = [
      world.distribute("f64", length),
      positionsIn(length, count),
      new Float64Array(count).fill(1),
    ];
    return row(
      () => (a.scatter(positions, ones, { op: "sum" }), world.sync()),
      (turns) => a.get().reduce((x, y) => x + y) === turns * count * world.size,
    );
  },
  scatterLoop(length, count) {
    const [positions, ones, sums] = [
      positionsIn(length, count),
      new Float64Array(count).fill(1),
      new Float64Array(length),
    ];
    const loop = () => {
      sums.fill(0);
      for (let k = 0; k < count; k++) sums[positions[k]] += ones[k];
      world.sum(sums);
    };
    return row(loop, () => sums.reduce((x, y) => x + y) === count * world.size);
  },
  globalAt(length) {
    const a = distributed(length * world.size);
    const [[start, stop]] = a.bounds();
    let found = 0;
    const loop = () => {
      let sum = 0;
      for (let k = start; k < stop; k++) sum += a.at(k);
      found = sum;
    };
    return row(loop, () => found === total(length, (k) => valueAt(start + k)));
  },
  globalAtLoop(length) {
    const { local } = matrix(1, length);
    let found = 0;
    const loop = () => {
      let sum = 0;
      for (let k = 0; k < length; k++) sum += local[k];
      found = sum;
    };
    return row(loop, () => found === total(length, valueAt));
  },
};

for (const name of names) {
  const [kind, shape] = name.split("/");
  world.run(() => measure(name, ROWS[kind](...shape.split("x").map(Number))));
}
