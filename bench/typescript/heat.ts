// Stencil: a star of radius 2 over bands of rows, with a halo exchange.
import { measure, world } from "./timing.ts";

const N = 2048, R = 2;
const { image: me, size: images } = world;
const rows = N / images, first = me * rows;
const input = world.allocate("f64", [rows + 2 * R, N]), output = world.allocate("f64", [rows + 2 * R, N]);
const top = me === 0 ? 2 * R : R, bottom = me === images - 1 ? rows : rows + R;
for (let i = R; i < rows + R; i++) for (let j = 0; j < N; j++) input.local[i * N + j] = first + i - R + j;

function apply(u: Float64Array, out: Float64Array, top: number, bottom: number, n: number) {
  for (let i = top; i < bottom; i++) {
    for (let k = i * n + 2, end = i * n + n - 2; k < end; k++) {
      out[k] += 0.25 * (u[k + 1] - u[k - 1] + u[k + n] - u[k - n])
        + 0.125 * (u[k + 2] - u[k - 2] + u[k + 2 * n] - u[k - 2 * n]);
    }
  }
}

function increment(u: Float64Array, start: number, stop: number) {
  for (let k = start; k < stop; k++) u[k] += 1;
}

measure("heat", {
  collective: true,
  run(count) {
    for (let step = 0; step < count; step++) {
      if (me > 0) input.on(me - 1).section([rows + R, rows + 2 * R]).put(input.section([R, 2 * R]));
      if (me < images - 1) input.on(me + 1).section([0, R]).put(input.section([rows, rows + R]));
      world.sync();
      apply(input.local, output.local, top, bottom, N);
      increment(input.local, R * N, (rows + R) * N);
      world.sync();
    }
  },
  verify: (total) => output.section([top, bottom], [R, N - R]).get().every((value) => value === 2 * total),
});
