// Stencil: a star of radius 2 over bands of rows, with a halo exchange.
import { measure, world } from "./timing.ts";

const N = 2048,
  R = 2;
const { image: me, size: images } = world;
const rows = N / images,
  first = me * rows;
const input = world.allocate("f64", [rows + 2 * R, N]),
  output = world.allocate("f64", [rows + 2 * R, N]);
const top = me === 0 ? 2 * R : R,
  bottom = me === images - 1 ? rows : rows + R;
// Arrays and sizes that are constants of the module are compiled into the loops.
const u = input.local,
  out = output.local;
for (let i = R; i < rows + R; i++) for (let j = 0; j < N; j++) u[i * N + j] = first + i - R + j;

// V8 does not vectorise, and checks every index. So this takes two rows at once, and keeps in variables the cells
// from two to the left (a, A) to two to the right (e, E).
function apply() {
  for (let i = top; i < bottom; i += 2) {
    let k = i * N + 2;
    let a = u[k - 2],
      b = u[k - 1],
      c = u[k],
      d = u[k + 1];
    let A = u[k + N - 2],
      B = u[k + N - 1],
      C = u[k + N],
      D = u[k + N + 1];
    for (const end = k + N - 4; k < end; k++) {
      const e = u[k + 2],
        E = u[k + N + 2],
        above = u[k - N],
        below = u[k + 2 * N];
      out[k] += 0.25 * (d - b + C - above) + 0.125 * (e - a + below - u[k - 2 * N]);
      out[k + N] += 0.25 * (D - B + below - c) + 0.125 * (E - A + u[k + 3 * N] - above);
      a = b;
      b = c;
      c = d;
      d = e;
      A = B;
      B = C;
      C = D;
      D = E;
    }
  }
}

measure("heat", {
  collective: true,
  run(count) {
    for (let step = 0; step < count; step++) {
      if (me > 0)
        input
          .on(me - 1)
          .section([rows + R, rows + 2 * R])
          .put(input.section([R, 2 * R]));
      if (me < images - 1)
        input
          .on(me + 1)
          .section([0, R])
          .put(input.section([rows, rows + R]));
      world.sync();
      apply();
      input.section([R, rows + R]).accumulate("sum", 1);
      world.sync();
    }
  },
  verify: (total) =>
    output
      .section([top, bottom], [R, N - R])
      .get()
      .every((value) => value === 2 * total),
});
