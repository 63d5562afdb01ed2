// What a job costs as it grows. Takes BUDGET_MS ROW AMOUNT, and reports milliseconds and MiB.
import { allocateLocal, errorStop } from "coarray";
import { measure, names, report, world } from "./timing.ts";

const MiB = 2 ** 20;
const [name, amount] = [names[0], Number(names[1])];

/** Times `work` once, first touches included, and reports the process's peak memory beyond what it had. */
function once(work: () => boolean) {
  world.sync();
  const before = process.memoryUsage.rss();
  world.sync();
  const start = performance.now();
  if (!work()) errorStop(`${name}: wrong data on image ${world.image}`);
  world.sync();
  report("time", performance.now() - start);
  report("memory", (process.resourceUsage().maxRSS * 1024 - before) / MiB);
}

/** Frees every other block first, so that the allocator has many gaps to track and then to join. */
function churn(allocate: (length: number) => { local: Int32Array; free(): void }) {
  once(() => {
    const blocks = Array.from({ length: amount }, (_, k) => allocate(1 + (k % 61)));
    blocks.forEach((block, k) => block.local.fill(k));
    const intact = blocks.every((block, k) => block.local.every((value) => value === k));
    for (const first of [0, 1]) for (let k = first; k < amount; k += 2) blocks[k].free();
    return intact;
  });
}

const rows: Record<string, () => void> = {
  data: () =>
    once(() => {
      const length = (amount * MiB) / 8;
      const a = world.allocate("f64", length, { fill: world.image + 1 }),
        b = world.allocate("f64", length);
      b.on(1 - world.image).put(a.section([length - 1, -1, -1]));
      world.sync();
      return world.sum(b).local.every((value) => value === 3);
    }),
  local: () => churn((length) => allocateLocal("i32", length)),
  coarrays: () => churn((length) => world.allocate("i32", length)),
  resident() {
    if (world.sum(1) !== world.size) errorStop("resident: wrong sum");
    report("memory", process.memoryUsage.rss() / MiB);
    world.sync();
  },
  waiting() {
    measure("barrier", {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) world.sync();
      },
      verify: () => true,
    });
    if (world.image === 0) {
      const sleep = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      sleep(amount / 2); // Compilers and collectors finish what the barriers gave them.
      const before = process.cpuUsage();
      sleep(amount);
      const { user, system } = process.cpuUsage(before);
      report("idle", (100 * (user + system)) / (1000 * amount));
    }
    world.sync();
  },
};

rows[name]();
