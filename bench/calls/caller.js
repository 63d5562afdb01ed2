// node caller.js threads|processes|piscina BUDGET_MS ROW...
// Reports nanoseconds for a call, in the best batch; and for an abort, the longest that a call took to reject.
import { equal, rejects } from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";

const BATCH_MS = 20;
const LENGTH = 2 ** 20;
const [peer, budget, ...rows] = process.argv.slice(2);

async function connect() {
  if (peer !== "piscina") {
    const { launch } = await import("../../dist/index.js");
    return launch(new URL("image.js", import.meta.url), { images: 2, processes: peer === "threads" ? 1 : 2 });
  }
  const { Piscina } = await import("piscina");
  const pool = new Piscina({ filename: new URL("work.js", import.meta.url).href, minThreads: 2, maxThreads: 2 });
  return {
    call: (input, options) => Promise.all([0, 1].map((half) => pool.run({ half, ...input }, options))),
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

async function timeCalls(input, last) {
  let best = Infinity;
  for (const end = performance.now() + Number(budget); best === Infinity || performance.now() < end;) {
    const start = performance.now();
    let count = 0;
    for (; count < 5 || performance.now() - start < BATCH_MS; count++) equal(last(await call(input)), 6);
    best = Math.min(best, (performance.now() - start) / count);
  }
  return best;
}

async function timeAborts() {
  let worst = 0;
  for (const end = performance.now() + Number(budget); worst === 0 || performance.now() < end;) {
    await call({ number: 5 });
    const controller = new AbortController();
    const rejection = rejects(call({ busyMs: 50 }, { signal: controller.signal }));
    await delay(5);
    const start = performance.now();
    controller.abort();
    await rejection;
    worst = Math.max(worst, performance.now() - start);
  }
  return worst;
}

for (const row of rows) {
  console.log(`result ${row} ${1e6 * (await (row === "abort" ? timeAborts() : timeCalls(...ROWS[row]())))}`);
}
await close();
