import { join } from "node:path";
import { expect } from "vitest";
import { INDEX, program, start } from "./support.js";

/** Launches `count` jobs from one process, and gives what it holds after a tenth of them, and after all. */
export async function footprints(count, processes) {
  const cwd = program(`world.allocate("u8", 2 ** 22, { fill: 1 }); console.log(image); export default world.sum(1);`);
  const script = `
    import { readdirSync, readFileSync } from "node:fs";
    import { setTimeout as delay } from "node:timers/promises";
    import { launch } from ${JSON.stringify(INDEX)};
    for (let k = 1; k <= ${count}; k++) {
      const job = await launch(${JSON.stringify(join(cwd, "main.ts"))}, { images: 2, processes: ${processes}, onOutput() {} });
      if (k % 7 === 0) await job.terminate();
      else if (String((await job.done).results) !== "2,2") throw new Error("job " + k + " went wrong");
      if (k !== ${Math.ceil(count / 10)} && k !== ${count}) continue;
      for (let round = 0; round < 3; round++) await delay(100), gc();
      const { rss, heapUsed } = process.memoryUsage();
      const virtual = /VmSize:\\s+(\\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] * 1024;
      const [descriptors, threads] = ["fd", "task"].map((name) => readdirSync("/proc/self/" + name).length);
      console.log(JSON.stringify({ rss, heapUsed, virtual, descriptors, threads }));
    }`;
  const { code, stdout, stderr } = await start(process.execPath, ["--expose-gc", "--input-type=module", "-e", script])
    .done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function expectFlat([early, late]) {
  expect(late.descriptors).toBeLessThanOrEqual(early.descriptors);
  expect(late.threads).toBeLessThanOrEqual(early.threads);
  expect(late.heapUsed - early.heapUsed).toBeLessThan(2 * 2 ** 20);
  expect(late.rss - early.rss).toBeLessThan(50 * 2 ** 20);
  // Each Wasm memory that is kept holds 10 GiB of it.
  expect(late.virtual - early.virtual).toBeLessThan(15 * 2 ** 30);
}
