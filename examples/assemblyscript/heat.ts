// The heat example in AssemblyScript. It prints the same checksum as its twins in TypeScript and C.
//   coarray build heat.ts -o heat.wasm && coarray run -n 4 heat.wasm [SIZE] [STEPS]
import { Coarray, Section, block, errorStop, index, init, range } from "coarray";

const world = init();
const me = world.image, images = world.size;
const n = process.argv.length > 1 ? i32.parse(process.argv[1]) : 256;
const steps = process.argv.length > 2 ? i32.parse(process.argv[2]) : 500;
if (n < images || steps < 0) errorStop(`heat: SIZE must be ${images} or more, and STEPS 0 or more`);

const rowsOf = (image: i32): i32 => block(n, images, image)[1] - block(n, images, image)[0];
const first = block(n, images, me)[0], rows = rowsOf(me), width = n + 2;
const up = (me + images - 1) % images, down = (me + 1) % images;
let u = world.allocate<f64>([rowsOf(0) + 2, width], { name: "u" });
let v = world.allocate<f64>([rowsOf(0) + 2, width], { name: "v" });
const interior = (): Section<f64> => u.section(range(1, rows + 1), range(1, n + 1));
const totalHeat = (): f64 => world.sum(interior().get().reduce((sum: f64, cell: f64): f64 => sum + cell, 0.0));

// Two cells at a time: the compiler does not vectorise loops by itself.
function diffuse(from: Coarray<f64>, to: Coarray<f64>, rows: i32, width: i32): void {
  const a = from.local, b = to.local;
  const source = a.dataStart, target = b.dataStart, pitch = <usize>width << 3;
  for (let row = width; row <= rows * width; row += width) {
    a[row] = a[row + width - 2];
    a[row + width - 1] = a[row + 1];
    const end = row + width - 1;
    let k = row + 1;
    for (; k + 1 < end; k += 2) {
      const at = source + (<usize>k << 3);
      const across = f64x2.add(f64x2.add(v128.load(at), v128.load(at - 8)), v128.load(at, 8));
      const sum = f64x2.add(f64x2.add(across, v128.load(at - pitch)), v128.load(at + pitch));
      v128.store(target + (<usize>k << 3), f64x2.mul(f64x2.splat(0.2), sum));
    }
    if (k < end) b[k] = 0.2 * (a[k] + a[k - 1] + a[k + 1] + a[k - width] + a[k + width]);
  }
}

interior().put(new Float64Array(rows * n).map((_: f64, k: i32): f64 => {
  const x = (<f64>(k % n) + 0.5) / n - 0.5, y = (<f64>(first + k / n) + 0.5) / n - 0.5;
  return x * x + y * y > 0.04 && x * x + y * y < 0.09 ? 100 : 20;
}));
const before = totalHeat();

for (let step = 1; step <= steps; step++) {
  u.on(up).section(index(rowsOf(up) + 1)).put(u.section(index(1)));
  u.on(down).section(index(0)).put(u.section(index(rows)));
  world.syncImages(up == down ? [up] : [up, down]);
  diffuse(u, v, rows, width);
  const older = u;
  u = v;
  v = older;
}

const after = totalHeat();
if (!(abs(after - before) <= 1e-9 * before)) errorStop(`heat: the total went from ${before} to ${after}`);

const words = Uint32Array.wrap(interior().getInto(new Float64Array(rows * n)).buffer);
const mine = words.reduce(
  (sum: u32, word: u32, k: i32): u32 => sum + word * <u32>(2 * (2 * first * n + k) + 1), <u32>0,
);
const checksum = world.sum(mine).toString(16).padStart(8, "0");
if (me == 0) console.log(`heat: ${n} x ${n}, ${steps} steps, checksum ${checksum}`);
