// @draw height halo=1 colors=owner range=-0.3..0.5
import { Coarray, index, init } from "coarray";

const world = init();
const image = world.image, size = world.size;
const n = 384, steps = 1000;
const rows = (n + size - 1) / size, width = n + 2;
const height = world.allocate<f32>([rows + 2, width], {
  name: "height",
});
const speed = new Float32Array((rows + 2) * width);
const never = memory.data(4, 4);

drop(110, 120);
drop(250, 270);
const before = world.sum(water(height));
for (let step = 0; step < steps; step++) {
  world.sync();
  height.on((image + size - 1) % size).section(index(rows + 1))
    .put(height.section(index(1)));
  height.on((image + 1) % size).section(index(0))
    .put(height.section(index(rows)));
  world.sync();
  ripple();
  atomic.wait<i32>(never, 0, 5_000_000); // 5 ms, to watch it by.
}
const after = world.sum(water(height));
if (image == 0) {
  console.log(`water before: ${<i32>Math.round(before)}`);
  console.log(`water after:  ${<i32>Math.round(after)}`);
}

function ripple(): void {
  const h = height.local;
  for (let i = 1; i <= rows; i++) {
    const first = i * width + 1, last = first + n - 1;
    h[first - 1] = h[last];
    h[last + 1] = h[first];
    for (let k = first; k <= last; k++) {
      speed[k] += 0.25 * (h[k - 1] + h[k + 1]
        + h[k - width] + h[k + width] - 4 * h[k]);
    }
  }
  for (let i = 1; i <= rows; i++) {
    for (let k = i * width + 1; k <= i * width + n; k++) {
      h[k] += speed[k];
    }
  }
}

function drop(row: i32, column: i32): void {
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < n; j++) {
      const r = Math.hypot(image * rows + i - row, j - column);
      const k = (i + 1) * width + j + 1;
      const bump = 2 * Math.exp(-r * r / 400) * (0.3 + Math.cos(r / 3));
      height.local[k] += <f32>bump;
    }
  }
}

function water(surface: Coarray<f32>): f64 {
  let total: f64 = 0;
  for (let i = 1; i <= rows; i++) {
    for (let j = 1; j <= n; j++) total += surface.at(i, j);
  }
  return total;
}
