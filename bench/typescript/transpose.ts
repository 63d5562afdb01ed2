// Transpose: B += transpose(A), then A += 1. An image holds a band of columns, as one square block for each image.
import { measure, world } from "./timing.ts";

const N = 2000;
const { image: me, size: images } = world;
const side = N / images,
  area = side * side;
const a = world.allocate("f64", [images, area]),
  b = world.allocate("f64", [images, area]);
const inbox = world.allocate("f64", [images, area]);
const rowOf = (k: number) => Math.floor(k / side),
  columnOf = (k: number) => me * side + (k % side);
a.local.set(a.local.map((_, k) => rowOf(k) * N + columnOf(k)));

function addTransposed(from: Float64Array, to: Float64Array, side: number) {
  const TILE = 32;
  for (let i0 = 0; i0 < side; i0 += TILE) {
    for (let j0 = 0; j0 < side; j0 += TILE) {
      const i1 = Math.min(side, i0 + TILE),
        j1 = Math.min(side, j0 + TILE);
      for (let i = i0; i < i1; i++) for (let j = j0; j < j1; j++) to[i * side + j] += from[j * side + i];
    }
  }
}

measure("transpose", {
  collective: true,
  run(count) {
    for (let step = 0; step < count; step++) {
      for (let turn = 1; turn < images; turn++) {
        const image = (me + turn) % images;
        inbox.on(image).section(me).put(a.section(image));
      }
      world.sync();
      for (let image = 0; image < images; image++) {
        addTransposed((image === me ? a : inbox).local.subarray(image * area), b.local.subarray(image * area), side);
      }
      a.accumulate("sum", 1);
      world.sync();
    }
  },
  verify: (total) => b.local.every((value, k) => value === total * (columnOf(k) * N + rowOf(k) + (total - 1) / 2)),
});
