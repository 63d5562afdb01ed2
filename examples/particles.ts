// Particles on a ring drift away from crowded cells, and migrate to the image that owns theirs. The result has the same
// bits on any number of images.
//   coarray run -n 4 particles.ts [COUNT] [STEPS]
import { block, errorStop, init, random } from "coarray";

const world = await init();
const [count, steps, cells] = [Number(process.argv[2] ?? 100_000), Number(process.argv[3] ?? 50), 64];
const density = world.distribute("i32", cells, { halo: 1, periodic: true, name: "density" });
const [[start, stop]] = density.bounds();
const [first, last] = block(count, world.size, world.image);
let id = Uint32Array.from({ length: last - first }, (_, k) => first + k);
let x = Float64Array.from(id, (k) => cells * random(1, k) ** 2);

const migrate = () => ([id, x] = world.route(Int32Array.from(x, (at) => density.owner(Math.floor(at))), id, x));
migrate();
for (let step = 0; step < steps; step++) {
  // A particle counts in the two nearest cells, one of which may lie in the halo.
  density.part.put(0);
  for (const side of [-0.5, 0.5]) density.part.scatter(Int32Array.from(x, (at) => Math.floor(at + side) - start + 1), 1, { op: "sum" });
  density.accumulateHalo("sum");
  density.exchange();
  const { local } = density;
  x = x.map((at, k) => {
    const [left, right] = [local[Math.floor(at) - start], local[Math.floor(at) - start + 2]];
    return (at + (left - right) / (left + right + 1) + random(2, id[k], step) - 0.5 + cells) % cells;
  });
  migrate();
}

const counted = world.sum(density.own().get().reduce((a, b) => a + b, 0));
if (counted !== 2 * count || world.sum(id.length) !== count) errorStop("particles: some were lost");
if (x.some((at) => at < start || at >= stop)) errorStop("particles: one is on the wrong image");
const checksum = world.reduce(new BigInt64Array(x.buffer, x.byteOffset, x.length).reduce((a, b) => a ^ b, 0n), "xor");
if (world.image === 0) console.log(`particles: ${count} after ${steps} steps, checksum ${checksum.toString(16)}`);
