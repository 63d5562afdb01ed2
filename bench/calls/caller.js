// node caller.js coarray|piscina BUDGET_MS ROW...  Reports nanoseconds for a call, in the best batch.
import { equal } from "node:assert/strict";

const BATCH_MS = 20;
const LENGTH = 2 ** 20;
const [peer, budget, ...rows] = process.argv.slice(2);

async function connect() {
  if (peer === "coarray")
    return (await import("../../dist/index.js")).launch(new URL("image.js", import.meta.url), { images: 2 });
  const { Piscina } = await import("piscina");
  const pool = new Piscina({ filename: new URL("work.js", import.meta.url).href, minThreads: 2, maxThreads: 2 });
  return {
    call: (input) => Promise.all([0, 1].map((half) => pool.run({ half, ...input }))),
    close: () => pool.destroy(),
  };
}

const shared = () => new Float64Array(new SharedArrayBuffer(8 * LENGTH));
const ROWS = {
  small: () => [{ number: 5 }, ([, second]) => second],
  copied: () => [{ values: new Float64Array(LENGTH).fill(3) }, ([, second]) => second.at(-1)],
  shared: (into = shared()) => [{ values: shared().fill(3), into }, () => into.at(-1)],
};

const { call, close } = await connect();
for (const row of rows) {
  const [input, last] = ROWS[row]();
  let best = Infinity;
  for (const end = performance.now() + Number(budget); best === Infinity || performance.now() < end;) {
    const start = performance.now();
    let count = 0;
    for (; count < 5 || performance.now() - start < BATCH_MS; count++) equal(last(await call(input)), 6);
    best = Math.min(best, (performance.now() - start) / count);
  }
  console.log(`result ${row} ${best * 1e6}`);
}
await close();
