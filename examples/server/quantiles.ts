// The images of main.mjs. They keep a million values between them, and find a quantile by bisection, with a sum for each step.
import { fold, init, serve } from "coarray";

const world = await init();
const n = 1_000_000;
const values = world.distribute("f64", n);
values.generate((k) => (k * 7919) % n);

await serve((q: number) => {
  if (!(q >= 0 && q <= 1)) throw new RangeError(`q must be between 0 and 1, not ${q}`);
  let low = 0, high = n - 1;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const count = world.sum(fold("sum", (value, limit) => (value <= limit ? 1 : 0), values.own(), middle));
    if (count >= q * n) high = middle;
    else low = middle + 1;
  }
  // The values are 0 to n - 1, shuffled.
  if (low !== Math.max(0, Math.ceil(q * n) - 1)) throw new Error(`the quantile ${q} is not ${low}`);
  return low;
});
