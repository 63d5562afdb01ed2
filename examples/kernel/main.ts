// The partial sums of 1/k^2. Each depends on the one before, which `assign` cannot say, so a C function does that part.
//   coarray cc -shared series.c -o series.wasm && coarray run -n 4 main.ts series.wasm
import { errorStop, init, loadKernel, type Section } from "coarray";

const world = await init();
const kernel = await loadKernel<{ partial_sums(terms: Section<"f64">, count: number): number }>(process.argv[2]);
const n = 1_000_000;
const sums = world.distribute("f64", n), own = sums.own();

sums.generate((k) => 1 / (k + 1) ** 2);
const before = world.scan(kernel.partial_sums(own, own.length), "sum", { exclusive: true });
own.assign((sum, before) => before + sum, own, before);
world.sync();

const total = sums.at(n - 1);
if (!(Math.abs(total - (Math.PI ** 2 / 6 - 1 / n)) < 1e-10)) errorStop(`series: the sum is ${total}`);
if (world.image === 0) console.log(`series: ${n} terms, sum ${total.toFixed(6)}`);
