// Counts the wire messages and bytes of one collective: the most that any image causes, and the sum over all.
import { errorStop, stats } from "coarray";
import { names, report, world } from "./timing.ts";

const SETTLE_MS = 300;
const a = world.allocate("f64", 131072);
const rows: Record<string, () => boolean> = {
  barrier() {
    world.sync();
    return true;
  },
  sum1: () => world.sum(1) === world.size,
  sum1m() {
    a.local.fill(1);
    return world.sum(a).local.every((value) => value === world.size);
  },
};

/** A message is counted when it is sent, which may be after the call that caused it has returned. */
async function settled() {
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  return stats();
}

for (const name of names) {
  const before = await settled();
  if (!rows[name]()) errorStop(`${name}: wrong data on image ${world.image}`);
  const after = await settled();
  for (const count of ["messages", "wireBytes"] as const) {
    const each = after[count] - before[count];
    report(`${name}.${count}.most`, world.max(each));
    report(`${name}.${count}.all`, world.sum(each));
  }
}
