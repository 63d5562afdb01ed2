// C = A B on a grid of images. A stays where it is: each image gets the rows of B that match its tile
// of A from its column team, multiplies, and accumulates the product into C over its row team.
//   coarray run -n 4 matmul.ts [SIZE]
import { allocateLocal, block, errorStop, init } from "coarray";

const world = await init();
const n = Number(process.argv[2] ?? 240);
if (!Number.isInteger(n) || n < 1) errorStop("matmul: SIZE must be a whole number from 1 up");

let height = Math.floor(Math.sqrt(world.size));
while (world.size % height !== 0) height--;
const width = world.size / height;
const row = world.split(Math.floor(world.image / width)), column = world.split(world.image % width);
const [i0, i1] = block(n, height, column.image), [k0, k1] = block(n, width, row.image);
const tall = i1 - i0, wide = k1 - k0;

// This image holds rows i0..i1 and columns k0..k1 of A and C, and rows k0..k1 and columns i0..i1 of B.
const a = new Float64Array(tall * wide).map((_, at) => (i0 + Math.floor(at / wide)) + (k0 + at % wide));
const b = column.allocate("f64", [wide, Math.ceil(n / height)], { name: "b" });
const c = row.allocate("f64", [tall, Math.ceil(n / width)], { name: "c" });
for (let k = k0; k < k1; k++) for (let j = i0; j < i1; j++) b.set(k - k0, j - i0, k - j);
column.sync();

function multiply(x: Float64Array, y: Float64Array, sum: Float64Array, rows: number, inner: number, columns: number) {
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < inner; k++) {
      const factor = x[i * inner + k];
      for (let j = 0; j < columns; j++) sum[i * columns + j] += factor * y[k * columns + j];
    }
  }
}

const panel = allocateLocal("f64", [wide, n]), product = allocateLocal("f64", [tall, n]);
for (let image = 0; image < height; image++) {
  const [start, stop] = block(n, height, image);
  b.on(image).section(null, [0, stop - start]).get(panel.section(null, [start, stop]));
}
multiply(a, panel.local, product.local, tall, wide, n);
for (let image = 0; image < width; image++) {
  const [start, stop] = block(n, width, image);
  c.on(image).section(null, [0, stop - start]).accumulate("sum", product.section(null, [start, stop]));
}
row.sync();

// The sum over k of (i + k) (k - j). All terms are whole numbers, so the order of adding them cannot matter.
const exact = (i: number, j: number) => (i - j) * n * (n - 1) / 2 - i * j * n + (n - 1) * n * (2 * n - 1) / 6;
const tile = c.section(null, [0, wide]).get();
const right = tile.every((value, at) => value === exact(i0 + Math.floor(at / wide), k0 + at % wide));
if (!world.reduce(right, "and")) errorStop("matmul: the product is wrong");
if (world.image === 0) console.log(`matmul: ${n} x ${n}, every element exact`);
