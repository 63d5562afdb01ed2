import { expect, test } from "vitest";
import { Yielder } from "../../transport/shm/yielder.ts";

/** The share of `total` milliseconds that goes into yields, if the k-th takes `cost(k)` and a refusal costs a sleep. */
function shareOfYields(images, cost, total = 20_000) {
  let [now, spent, count] = [0, 0, 0];
  const schedYield = () => {
    const took = cost(count++);
    now += took;
    spent += took;
  };
  const yielder = new Yielder(schedYield, images, { now: () => now });
  while (now < total) if (!yielder.giveWay(0.02)) now += 0.05;
  return spent / now;
}

test.each([1, 4, 64])("%i images go on yielding while the core comes back soon", (images) => {
  expect(shareOfYields(images, () => 0.01, 1000)).toBe(1);
});

test("a rare lost time slice stops nothing", () => {
  expect(shareOfYields(4, (k) => (k % 1000 === 999 ? 3 : 0.01), 1000)).toBe(1);
});

test.each([1, 4, 16])("beside a busy neighbour, %i images together lose little", (images) => {
  expect(images * shareOfYields(images, (k) => (k % 2 === 0 ? 3 : 0.001))).toBeLessThan(0.1);
});

test("yielding starts again once the neighbour has gone", () => {
  expect(shareOfYields(4, (k) => (k < 5 ? 3 : 0.01))).toBeGreaterThan(0.95);
});
