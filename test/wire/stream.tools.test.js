import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { startJob } from "../support/cli.js";

const PROGRAM = fileURLToPath(new URL("stream-program.js", import.meta.url));

test("streaming 4 GiB to a slow receiver grows neither process by 128 MiB", async () => {
  const results = [];
  const throttle = async (pid) => {
    while (results.length === 0) {
      process.kill(pid, "SIGSTOP");
      await setTimeout(100);
      process.kill(pid, "SIGCONT");
      await setTimeout(100);
    }
  };
  const other = [];
  const { done } = startJob(PROGRAM, { images: 2, processes: 2 }, [], (line) => {
    const [word, ...numbers] = line.split(" ");
    if (word === "receiver")
      throttle(Number(numbers[0])).catch(() => undefined); // It has ended.
    else if (word === "result") results.push(numbers.map(Number));
    else other.push(line);
  });
  expect([(await done).exitCode, other]).toEqual([0, []]);
  expect(results.map(([, ...ends]) => ends)).toEqual([
    [256, 256],
    [256, 256],
  ]);
  for (const [growth] of results) expect(growth).toBeLessThan(128);
}, 180_000);
