import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { range } from "../conformance/kit/helpers.js";
import { startJob } from "../support/cli.js";

const PROGRAM = fileURLToPath(new URL("killed-program.js", import.meta.url));
const SEEDS = range(Number(process.env.KILL_SEEDS ?? 1), (k) => String(k + 1));

test.for([
  { images: 5, processes: 5, transport: "shared" },
  { images: 6, processes: 3, transport: "websocket" },
])(
  "survivors of SIGKILL inside a collective agree, and are left alone: $images images over $transport",
  { timeout: 120_000 * SEEDS.length },
  async (placement, { onTestFinished }) => {
    for (const seed of SEEDS) {
      const lines = [];
      const job = startJob(PROGRAM, placement, [seed], (line) => lines.push(line));
      onTestFinished(job.terminate);
      const { exitCode } = await job.done;
      const survivors = lines.filter((line) => line.endsWith(" survived")).length;
      const expected = [0, placement.images / placement.processes];
      expect([exitCode, survivors], `seed ${seed}:\n${lines.join("\n")}`).toEqual(expected);
    }
  },
);
