// Heat spreads from a hot ring over a square plate whose opposite edges are joined.
// Each image owns a band of rows, with a halo of its neighbours' cells around it.
//   coarray run -n 4 heat.ts [SIZE] [STEPS] [PICTURE.png]
import { block, errorStop, init } from "coarray";

const world = await init();
const { image: me, size: images } = world;
const [size = "256", stepCount = "500", picture] = process.argv.slice(2);
const n = Number(size), steps = Number(stepCount);
if (!Number.isInteger(steps) || steps < 0) errorStop(`heat: STEPS must be a whole number, not ${stepCount}`);
if (!Number.isInteger(n) || n < images) errorStop(`heat: SIZE must be a whole number from ${images} up, not ${size}`);

const rowsOf = (image: number) => block(n, images, image)[1] - block(n, images, image)[0];
const first = block(n, images, me)[0], rows = rowsOf(me), width = n + 2;
const up = (me + images - 1) % images, down = (me + 1) % images;
let u = world.allocate("f64", [rowsOf(0) + 2, width], { name: "u" });
let v = world.allocate("f64", [rowsOf(0) + 2, width], { name: "v" });
const interior = () => u.section([1, rows + 1], [1, n + 1]);
const totalHeat = () => world.sum(interior().get().reduce((sum, cell) => sum + cell, 0));

function diffuse(from: Float64Array, to: Float64Array, rows: number, width: number) {
  for (let row = width; row <= rows * width; row += width) {
    from[row] = from[row + width - 2];
    from[row + width - 1] = from[row + 1];
    for (let k = row + 1, end = row + width - 1; k < end; k++) {
      to[k] = 0.2 * (from[k] + from[k - 1] + from[k + 1] + from[k - width] + from[k + width]);
    }
  }
}

interior().put(new Float64Array(rows * n).map((_, k) => {
  const x = (k % n + 0.5) / n - 0.5, y = (first + Math.floor(k / n) + 0.5) / n - 0.5;
  return x * x + y * y > 0.04 && x * x + y * y < 0.09 ? 100 : 20;
}));
const before = totalHeat();

for (let step = 1; step <= steps; step++) {
  world.sync(up === down ? up : [up, down]);
  u.section(0, [1, n + 1]).put(u.on(up).section(rowsOf(up), [1, n + 1]));
  u.section(rows + 1, [1, n + 1]).put(u.on(down).section(1, [1, n + 1]));
  diffuse(u.local, v.local, rows, width);
  [u, v] = [v, u];
  if (me === 0 && step % Math.ceil(steps / 5) === 0) console.log(`step ${step} of ${steps}`);
}

const after = totalHeat();
if (!(Math.abs(after - before) <= 1e-9 * before)) errorStop(`heat: the total went from ${before} to ${after}`);

// Integer addition is associative, so this sum of weighted 32-bit words is the same on any number of images.
const words = new Uint32Array(interior().get().buffer);
const mine = words.reduce((sum, word, k) => (sum + Math.imul(word, 2 * (2 * first * n + k) + 1)) >>> 0, 0);
const checksum = (world.sum(mine) >>> 0).toString(16).padStart(8, "0");
if (me === 0) console.log(`heat: ${n} x ${n}, ${steps} steps, checksum ${checksum}`);

if (me === 0 && picture) {
  const plate = new Float64Array(n * n);
  for (let image = 0; image < images; image++) {
    const [start, stop] = block(n, images, image);
    u.on(image).section([1, stop - start + 1], [1, n + 1]).get(plate.subarray(start * n, stop * n));
  }
  const { writePng } = await import("./lib/png.ts");
  writePng(picture, n, plate.map((cell) => (cell - 20) / 80));
}
