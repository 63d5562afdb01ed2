// Heat spreads from a hot ring over a square plate whose opposite edges are joined.
//   coarray run -n 4 heat.ts [SIZE] [STEPS] [PICTURE.png]
import { errorStop, fold, init } from "coarray";

const world = await init();
const { image: me, size: images } = world;
const [size = "256", stepCount = "500", picture] = process.argv.slice(2);
const n = Number(size), steps = Number(stepCount);
if (!Number.isInteger(steps) || steps < 0) errorStop(`heat: STEPS must be a whole number, not ${stepCount}`);
if (!Number.isInteger(n) || n < images) errorStop(`heat: SIZE must be a whole number from ${images} up, not ${size}`);

let [u, v] = ["u", "v"].map((name) => world.distribute("f64", [n, n], { halo: 1, periodic: true, name }));
u.generate((row, column) => {
  const x = (column + 0.5) / n - 0.5, y = (row + 0.5) / n - 0.5;
  return x * x + y * y > 0.04 && x * x + y * y < 0.09 ? 100 : 20;
});
const totalHeat = () => world.sum(fold("sum", (cell) => cell, u.own()));
const before = totalHeat();

for (let step = 1; step <= steps; step++) {
  u.exchange();
  v.own().assign((c, w, e, n, s) => 0.2 * (c + w + e + n + s), u.own(), u.own(0, -1), u.own(0, 1), u.own(-1, 0), u.own(1, 0));
  [u, v] = [v, u];
  if (me === 0 && step % Math.ceil(steps / 5) === 0) console.log(`step ${step} of ${steps}`);
}

// Like any collective, this sum also lets image 0 read what the others have stored.
const after = totalHeat();
if (!(Math.abs(after - before) <= 1e-9 * before)) errorStop(`heat: the total went from ${before} to ${after}`);

if (me === 0) {
  const plate = u.get();
  const checksum = new Uint32Array(plate.buffer).reduce((sum, word, k) => (sum + Math.imul(word, 2 * k + 1)) >>> 0, 0);
  console.log(`heat: ${n} x ${n}, ${steps} steps, checksum ${checksum.toString(16).padStart(8, "0")}`);
  if (picture) (await import("./lib/png.ts")).writePng(picture, n, plate.map((cell) => (cell - 20) / 80));
}
