import { expect, test } from "vitest";
import { INDEX, run, start } from "../job/support.js";

test("100,000 calls, a tenth of them failing, keep memory flat", { timeout: 300_000 }, async () => {
  const caller = `import { launch } from "${INDEX}";
    const job = await launch("${new URL("program.js", import.meta.url)}", { images: 2, heap: "8M" });
    const least = [Infinity, Infinity, Infinity, Infinity];
    let failed = 0;
    for (let seed = 0; seed < 100_000; seed++) {
      const mishap = seed % 10 === 0 && { mishap: "throw", victim: (seed / 10) % 2, after: seed % 7 };
      await job.call({ seed, steps: seed % 5 ? 0 : 1, ...mishap }).catch((error) => (failed += error.message.endsWith("planned " + seed)));
      if (seed % 100 === 0) least[Math.floor(seed / 25_000)] = Math.min(least[Math.floor(seed / 25_000)], process.memoryUsage.rss());
    }
    await job.close();
    console.log(JSON.stringify({ failed, least }));`;
  // V8's young generations would otherwise grow throughout, to 100 MiB in all.
  const { stdout } = await start(process.execPath, ["--max-semi-space-size=1", "--input-type=module", "-e", caller])
    .done;
  const { failed, least } = JSON.parse(stdout);
  expect(failed).toBe(10_000);
  expect(least[3]).toBeLessThan(1.1 * least[1] + 16 * 2 ** 20);
});

test.each(["1", "2 --transport websocket"])(
  "a mailbox's memory does not grow with the count: --procs %s",
  async (procs) => {
    const body = `let count = 0;
    const box = world.mailbox("i32", (items) => (count += items.length));
    const peaks = [5e6, 45e6].map((items) => {
      for (let k = 0; k < items; k++) box.send(1, k);
      box.drain();
      return process.resourceUsage().maxRSS / 1024;
    });
    console.log(world.sum(count), peaks[1] - peaks[0] < 64);`;
    expect((await run(`-n 2 --procs ${procs}`, body)).stdout).toBe("100000000 true\n".repeat(2));
  },
);
