// @draw picture colors=images
import { init } from "coarray";

const world = await init();
const rows = Math.ceil(480 / world.size), n = rows * world.size;
const limit = 8000;
const picture = world.allocate("f32", [rows, n], {
  name: "picture",
});
const nextRow = world.allocate("i32", 1).on(0).atomic(0);

const line = new Float32Array(n);
let drawn = 0, inside = 0;
// `add` returns the old value, so no two images get one row.
for (let i = nextRow.add(4); i < n; i = nextRow.add(4)) {
  for (let row = i; row < Math.min(i + 4, n); row++, drawn++) {
    for (let j = 0; j < n; j++) {
      const steps = escape(2.6 * j / n - 2.05, 2.6 * row / n - 1.3);
      if (steps === limit) inside++;
      // The whole part says who drew it; the fraction is a shade.
      line[j] = world.image + shade(steps);
    }
    const owner = Math.floor(row / rows);
    picture.on(owner).section(row % rows).put(line);
  }
}

console.log(`drew ${drawn} rows`);
inside = world.sum(inside);
if (world.image === 0) console.log(`${inside} points in the set`);

function escape(re: number, im: number) {
  let x = 0, y = 0, steps = 0;
  for (; steps < limit && x * x + y * y <= 4; steps++) {
    const old = x;
    x = x * x - y * y + re;
    y = 2 * old * y + im;
  }
  return steps;
}

function shade(steps: number) {
  return steps === limit ? 0 : Math.min(0.99, 0.2 + steps / 32);
}
