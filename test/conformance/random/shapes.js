// Random sections of a given shape, and naive models of what computes on them.

import { ARRAYS, range } from "../kit/helpers.js";

export const product = (list) => list.reduce((a, b) => a * b, 1);

/** A section of this shape with any steps and order of axes, in an array that `allocate` makes. */
export function stridedBy(dice, shape, allocate) {
  if (dice.chance(0.4)) return allocate(shape);
  const order = dice.chance(0.5) ? range(shape.length) : dice.shuffled(range(shape.length));
  const steps = shape.map((extent) => (extent === 0 ? 1 : dice.pick([1, 1, 2, -1])));
  const spans = shape.map((extent, axis) => extent * Math.abs(steps[axis]));
  const array = allocate(order.map((axis) => spans[axis] + 1));
  const ranges = steps.map((step, axis) => (step > 0 ? [1, spans[axis] + 1, step] : [spans[axis] - 1, -1, step]));
  return array.transpose(...range(shape.length, (axis) => order.indexOf(axis))).section(...ranges);
}

/** The same in a local array, which is added to `arrays`. */
export function stridedIn(dice, api, arrays, type, shape) {
  return stridedBy(dice, shape, (extents) => arrays[arrays.push(api.allocateLocal(type, extents)) - 1]);
}

/** For each element of `shape`, its position in an array of shape `own`, which broadcasts to it. */
function positionsIn(own, shape) {
  return shape.reduce(
    (positions, extent, axis) => {
      const mine = own[axis - shape.length + own.length] ?? 1;
      return positions.flatMap((position) => range(extent, (k) => position * mine + (mine === 1 ? 0 : k)));
    },
    [0],
  );
}

export const broadcastOf = (values, own, shape) => positionsIn(own, shape).map((position) => values[position]);

/** Element k goes to accumulator k % 8, and those are combined in pairs. */
export function sumOf(values) {
  const lanes = range(8, () => -0);
  values.forEach((value, k) => (lanes[k % 8] += value));
  const tree = (low, count) => (count === 1 ? lanes[low] : tree(low, count / 2) + tree(low + count / 2, count / 2));
  return values.length === 0 ? 0 : tree(0, 8);
}

const firstBest = (better) => (values) =>
  values.some(Number.isNaN)
    ? values.findIndex(Number.isNaN)
    : values.reduce((best, value, k) => (better(value, values[best]) ? k : best), 0);

export const FOLDS = {
  sum: sumOf,
  min: (values) => values.reduce((a, b) => Math.min(a, b), Infinity),
  max: (values) => values.reduce((a, b) => Math.max(a, b), -Infinity),
  argmin: firstBest((a, b) => a < b),
  argmax: firstBest((a, b) => a > b),
};

/** Reduces the values of `shape` to `kept`. A sum adds the sums along the last axes, where those are reduced, in order. */
export function foldAlong(op, values, shape, kept) {
  const lists = range(product(kept), () => []);
  positionsIn(kept, shape).forEach((position, k) => lists[position].push(values[k]));
  if (op !== "sum" || values.length === 0) return lists.map(FOLDS[op]);
  const run = product(shape.slice(kept.findLastIndex((extent) => extent > 1) + 1));
  const sums = (list) => range(list.length / run, (k) => sumOf(list.slice(k * run, (k + 1) * run)));
  return lists.map((list) => sums(list).reduce((a, b) => a + b, -0));
}

/** alpha a b + beta c, whose products are summed 128 at a time. */
export function productOf(type, [m, n, k], a, b, c, { alpha = 1, beta = 0 } = {}) {
  const round = type === "f32" ? Math.fround : (x) => x;
  return ARRAYS[type].from(range(m * n), (position) => {
    const [i, j] = [Math.floor(position / n), position % n];
    let total = c[position];
    for (let first = 0; first === 0 || first < k; first += 128) {
      let sum = 0;
      for (let l = first; l < Math.min(k, first + 128); l++) sum = round(sum + round(a[i * k + l] * b[l * n + j]));
      const [scaled, weight] = [round(sum * round(alpha)), first === 0 ? round(beta) : 1];
      total = weight === 0 ? scaled : round(scaled + round(total * weight));
    }
    return total;
  });
}
