// A hash table spread over all images. Any image updates any part, under that part's lock;
// the owner takes no part in it.
//   coarray run -n 4 hash-table.ts
import { block, errorStop, init } from "coarray";

const KEYS = 500, REPEATS = 4, EMPTY = -1;
const world = await init();
const slots = 2 * Math.ceil(KEYS / world.size) + 1;
const keys = world.allocate("i32", slots, { fill: EMPTY, name: "keys" });
const counts = world.allocate("i32", slots, { name: "counts" });
const lock = world.lock();

/** The slot on `owner` that holds the key, or else the empty one where it belongs. */
function find(owner: number, key: number): number {
  for (let slot = (Math.imul(key, 0x9e3779b1) >>> 8) % slots; ; slot = (slot + 1) % slots) {
    const found = keys.on(owner).at(slot);
    if (found === key || found === EMPTY) return slot;
  }
}

function increment(key: number) {
  const owner = key % world.size;
  lock.acquire(owner);
  const slot = find(owner, key);
  keys.on(owner).set(slot, key);
  counts.on(owner).set(slot, counts.on(owner).at(slot) + 1);
  lock.release(owner);
}

for (let k = world.image; k < KEYS * REPEATS; k += world.size) increment(Math.floor(k / REPEATS));
world.sync();

// Nobody writes any more, so reading needs no lock.
const [start, stop] = block(KEYS, world.size, world.image);
for (let key = start; key < stop; key++) {
  const owner = key % world.size, count = counts.on(owner).at(find(owner, key));
  if (count !== REPEATS) errorStop(`hash-table: key ${key} was counted ${count} times, not ${REPEATS}`);
}
const stored = world.sum(keys.local.filter((key) => key !== EMPTY).length);
if (world.image === 0) console.log(`hash-table: ${stored} keys, each counted ${REPEATS} times`);
