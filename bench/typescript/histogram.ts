// A histogram of random keys, whose bins are dealt out to the images. Its arguments are BUDGET_MS mailbox|buckets KEYS.
import { measure, names, world } from "./timing.ts";

const BINS = 2 ** 16;
const [way, total] = names;
const { size } = world;
let state = 1 + world.image;
const keys = new Int32Array(Number(total) / size).map(() => (state = Math.imul(state, 1664525) + 1013904223) >>> 16);
const counts = new Int32Array(BINS);

function count(items: Int32Array): void {
  for (let k = 0; k < items.length; k++) counts[items[k]]++;
}

const box = world.mailbox("i32", count);

function mailbox(): void {
  for (let k = 0; k < keys.length; k++) box.send(keys[k] % size, keys[k]);
  box.drain();
}

// Each could take every key, and they are kept, so that one pass fills them.
const kept = Array.from({ length: size }, () => new Int32Array(keys.length));

function buckets(): void {
  const filled = new Int32Array(size);
  for (let k = 0; k < keys.length; k++) {
    const owner = keys[k] % size;
    kept[owner][filled[owner]++] = keys[k];
  }
  world.allToAll(kept.map((bucket, owner) => bucket.subarray(0, filled[owner]))).forEach(count);
}

measure(way, {
  collective: true,
  run(times) {
    for (let k = 0; k < times; k++) (way === "mailbox" ? mailbox : buckets)();
  },
  verify: (times) => world.sum(counts.reduce((sum, bin) => sum + bin, 0)) === times * Number(total),
});
