// Random: table[r mod size] ^= r for a stream of 64-bit r, sorted by owner and sent 1024 at a time.
// A 64-bit word is a pair of 32-bit ones, low first, because bigint arithmetic is slow.
import { measure, world } from "./timing.ts";

const TABLE = 1 << 22,
  UPDATES = 1 << 20,
  LOOKAHEAD = 1024;
const BUCKET = 2 * (LOOKAHEAD + 1); // The first word is the count.
const { image: me, size: images } = world;
const share = TABLE / images,
  shift = 31 - Math.clz32(share);
const table = world.allocate("i32", 2 * share),
  outbox = world.allocate("i32", [images, BUCKET]);
const inbox = world.allocate("i32", [2, images, BUCKET]); // Two in turn, so that one sync is enough for each batch.
const initial = (k: number) => (k % 2 === 0 ? me * share + k / 2 : 0);
const seed = (image: number) => Int32Array.of(0x7f4a7c15, 0x1e3779b9 * (image + 1));
table.local.set(table.local.map((_, k) => initial(k)));

// Arrays and sizes that are constants of the module are compiled into the loops.
const words = table.local,
  buckets = outbox.local,
  received = inbox.local,
  mask = share - 1;

function sort(state: Int32Array) {
  let low = state[0],
    high = state[1];
  for (let image = 0; image < images; image++) buckets[image * BUCKET] = 0;
  for (let k = 0; k < LOOKAHEAD; k++) {
    const feedback = (high >> 31) & 7;
    high = (high << 1) | (low >>> 31);
    low = (low << 1) ^ feedback;
    const bucket = ((low >> shift) & (images - 1)) * BUCKET,
      at = bucket + 2 * ++buckets[bucket];
    buckets[at] = low;
    buckets[at + 1] = high;
  }
  state[0] = low;
  state[1] = high;
}

function update(from: Int32Array, bucket: number) {
  for (let k = bucket + 2, end = k + 2 * from[bucket]; k < end; k += 2) {
    const low = from[k],
      at = (low & mask) << 1;
    words[at] ^= low;
    words[at | 1] ^= from[k | 1];
  }
}

function run(count: number) {
  for (let step = 0; step < count; step++) {
    const state = seed(me);
    for (let batch = 0; batch < UPDATES / LOOKAHEAD; batch++) {
      sort(state);
      for (let image = 0; image < images; image++) {
        if (image === me) continue;
        const used = [0, 2 * (buckets[image * BUCKET] + 1)] as const;
        inbox
          .on(image)
          .section(batch & 1, me, used)
          .put(outbox.section(image, used));
      }
      world.sync();
      for (let image = 0; image < images; image++) {
        if (image === me) update(buckets, me * BUCKET);
        else update(received, ((batch & 1) * images + image) * BUCKET);
      }
    }
  }
}

/** After an odd number of passes, replaying every image's stream here must undo them. */
function verify(total: number): boolean {
  if (total % 2 === 0) run(1);
  for (let image = 0; image < images; image++) {
    const state = seed(image);
    for (let batch = 0; batch < UPDATES / LOOKAHEAD; batch++) {
      sort(state);
      update(buckets, me * BUCKET);
    }
  }
  return table.local.every((word, k) => word === initial(k));
}

measure("random", { collective: true, run, verify });
