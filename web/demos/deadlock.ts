// @draw holder colors=images
import { init, stop } from "coarray";

const world = await init();
const { image, size } = world;

// One fork lies on each image, and a meal takes two.
const forks = world.lock();
const holder = world.allocate("f32", [1, 1], {
  name: "holder", coshape: [1, size],
});
const left = image, right = (image + 1) % size;
if (size === 1) {
  console.log("A philosopher alone waits for nobody: try two.");
  stop();
}

// The cure is one order for all. Try this instead:
// const first = Math.min(left, right);
const first = left;
const second = left + right - first;

forks.acquire(first);
holder.on(first).set(0, 0, image + 0.6);
console.log(`has fork ${first}, wants fork ${second}`);
await new Promise((wake) => setTimeout(wake, 500));

forks.acquire(second);
console.log("eats");
holder.on(first).set(0, 0, 0);
forks.release(second);
forks.release(first);
world.sync();
