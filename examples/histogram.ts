// Counts the heads in every possible run of 20 coin tosses. Each image tallies a share of the runs,
// then adds its tally to image 0's bins. Accumulates are atomic, so they need no lock.
//   coarray run -n 4 histogram.ts
import { block, errorStop, init } from "coarray";

const TOSSES = 20;
const world = await init();
const bins = world.allocate("i32", TOSSES + 1, { name: "bins" });

function tally(start: number, stop: number): Int32Array {
  const counts = new Int32Array(TOSSES + 1);
  for (let run = start; run < stop; run++) {
    let heads = 0;
    for (let bits = run; bits !== 0; bits &= bits - 1) heads++;
    counts[heads]++;
  }
  return counts;
}

bins.on(0).accumulate("sum", tally(...block(2 ** TOSSES, world.size, world.image)));
world.sync();

if (world.image === 0) {
  let binomial = 1;
  bins.local.forEach((count, heads) => {
    if (count !== binomial) errorStop(`histogram: bin ${heads} holds ${count}, not ${binomial}`);
    console.log(`${String(heads).padStart(2)} ${String(count).padStart(6)} ${"#".repeat(count / 4000)}`.trimEnd());
    binomial = binomial * (TOSSES - heads) / (heads + 1);
  });
}
