// Image 0 puts 4 GiB to image 1, and each reports by how much its process grew.
import { flush, init } from "coarray";

const MiB = 2 ** 20;
const world = await init();
const block = world.allocate("f64", (16 * MiB) / 8);
block.local.fill(-1);
world.sync();
const before = process.memoryUsage.rss();
if (world.image === 1) console.log(`receiver ${process.pid}`);
if (world.image === 0) {
  for (let round = 1; round <= 256; round++) {
    block.local[0] = block.local[block.local.length - 1] = round;
    block.on(1).put(block);
  }
  flush(1);
}
world.sync();
const growth = (process.resourceUsage().maxRSS * 1024 - before) / MiB;
console.log(`result ${growth} ${block.local[0]} ${block.local.at(-1)}`);
