// Transposes a matrix that is shared out by rows. Each tile moves in one strided get.
//   coarray run -n 4 transpose.ts [SIZE]
import { block, errorStop, init } from "coarray";

const world = await init();
const n = Number(process.argv[2] ?? 1000);
if (!Number.isInteger(n) || n < 1) errorStop("transpose: SIZE must be a whole number from 1 up");

const [first, last] = block(n, world.size, world.image), rows = last - first;
const shape = [Math.ceil(n / world.size), n];
const a = world.allocate("f64", shape, { name: "a" });
const b = world.allocate("f64", shape, { name: "b" });
a.local.set(a.local.map((_, k) => first * n + k));
world.sync();

for (let turn = 0; turn < world.size; turn++) {
  const image = (world.image + turn) % world.size; // No two images start with the same partner.
  const [start, stop] = block(n, world.size, image);
  a.on(image).section([0, stop - start], [first, last]).transpose().get(b.section([0, rows], [start, stop]));
}

const right = b.local.subarray(0, rows * n).every((value, k) => value === (k % n) * n + first + Math.floor(k / n));
if (!world.reduce(right, "and")) errorStop("transpose: some elements are in the wrong place");
if (world.image === 0) console.log(`transpose: ${n} x ${n}, every element in place`);
