// One step of heat at 256 x 256, written the way that gives the race checker most to do: a plain loop over `local`.
import { measure, world } from "./timing.ts";

const N = 256;
const { image, size } = world;
const rows = N / size;
let [u, v] = [0, 1].map(() => world.allocate("f64", [rows + 2, N], { fill: 1 }));

function diffuse(from: Float64Array, to: Float64Array): void {
  for (let row = N; row <= rows * N; row += N) {
    for (let k = row + 1; k < row + N - 1; k++) {
      to[k] = 0.2 * (from[k] + from[k - 1] + from[k + 1] + from[k - N] + from[k + N]);
    }
  }
}

measure("step", {
  collective: true,
  run(count) {
    for (let step = 0; step < count; step++) {
      u.on((image + size - 1) % size)
        .section(rows + 1)
        .put(u.section(1));
      u.on((image + 1) % size)
        .section(0)
        .put(u.section(rows));
      world.sync();
      diffuse(u.local, v.local);
      [u, v] = [v, u];
    }
  },
  verify: () => u.local.every((cell) => cell === 1),
});
