// Counts the wire messages and bytes of one collective: the most that any image causes, and the sum over all.
import { errorStop, stats } from "coarray";
import { names, report, world } from "./timing.ts";

const REPEATS = 4;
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

for (const name of names) {
  rows[name](); // Opens the connections.
  const before = stats();
  for (let i = 0; i < REPEATS; i++) if (!rows[name]()) errorStop(`${name}: wrong data on image ${world.image}`);
  const after = stats();
  for (const count of ["messages", "wireBytes"] as const) {
    const each = (after[count] - before[count]) / REPEATS;
    report(`${name}.${count}.most`, world.max(each));
    report(`${name}.${count}.all`, world.sum(each));
  }
}
