// @draw a colors=images
// @draw b colors=images
import { init } from "coarray";

const world = await init();
const { image, size } = world;
const rows = Math.ceil(240 / size), n = rows * size;
const a = world.allocate("f32", [rows, n], { name: "a" });
const b = world.allocate("f32", [rows, n], { name: "b" });

// The whole part of an element is the image that it starts on.
// The fraction is a shade, and draws an arrow.
function element(i: number, j: number) {
  const y = Math.abs(i / n - 0.5), x = j / n;
  const arrow = x < 0.55 ? x > 0.1 && y < 0.1 : y < 0.9 - x;
  return Math.floor(i / rows) + (arrow ? 0.875 : 0.375);
}
for (let i = 0; i < rows; i++) {
  for (let j = 0; j < n; j++) {
    a.set(i, j, element(image * rows + i, j));
  }
}
world.sync();

const mine = [image * rows, (image + 1) * rows] as const;
for (let round = 0; round < size; round++) {
  await new Promise((wake) => setTimeout(wake, 2400 / size));
  // In each round, every image asks a different one.
  const from = (image + round) % size;
  const block = a.on(from).section(null, mine);
  b.section(null, [from * rows, (from + 1) * rows])
    .put(block.transpose());
}

let right = 0;
for (let i = 0; i < rows; i++) {
  for (let j = 0; j < n; j++) {
    if (b.at(i, j) === element(j, image * rows + i)) right++;
  }
}
right = world.sum(right);
if (image === 0) console.log(`${right} of ${n * n} in place`);
