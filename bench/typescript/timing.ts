// The timing loop, the same as c/timing.h and fortran/timing.f90. Programs take BUDGET_MS ROW...
import { errorStop, init } from "coarray";

const BATCH_MS = 4;
const LEAST_BATCHES = 3;

export const world = await init();
export const [budget, ...names] = process.argv.slice(2);

export interface Row {
  /** Otherwise image 0 acts while the others wait in a barrier. */
  collective?: boolean;
  run(count: number): void;
  /** Whether this image's data is right after `total` operations. */
  verify(total: number): boolean;
}

export function report(name: string, value: number): void {
  if (world.image === 0) console.log(`result ${name} ${value}`);
}

/** Reports nanoseconds for one operation in the best batch. The short batches before it are the warm-up. */
export function measure(name: string, row: Row): void {
  let best = Infinity,
    total = 0;
  for (let count = 2, spent = 0, batches = 0; spent < Number(budget) || batches < LEAST_BATCHES;) {
    world.sync();
    const start = performance.now();
    if (row.collective || world.image === 0) row.run(count);
    const mine = performance.now() - start;
    world.sync();
    const elapsed = world.max(mine);
    total += count;
    spent += elapsed;
    if (elapsed < BATCH_MS) {
      count *= 2;
      batches = 0; // A compiler may just have sped the code up.
    } else {
      best = Math.min(best, elapsed / count);
      batches++;
    }
  }
  if (!row.verify(total)) errorStop(`${name}: wrong data on image ${world.image}`);
  world.sync();
  report(name, best * 1e6);
}
