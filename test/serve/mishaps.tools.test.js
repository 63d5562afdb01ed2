// Handlers throw, are aborted, or lose their process, at seeded points inside every kind of wait.

import { describe, expect, test } from "vitest";
import { Dice } from "../conformance/random/dice.js";
import { callWith, startServer } from "./mishaps.js";

const ROUNDS = Number(process.env.SERVE_ROUNDS ?? 1);
const SEED = Number(process.env.SERVE_SEED ?? 0);

describe.each([
  { images: 2 },
  { images: 5 },
  { images: 3, processes: 3, transport: "shared" },
  { images: 2, processes: 2, transport: "websocket" },
  { images: 5, processes: 3, transport: "websocket" },
])("%j", { timeout: 120_000 * ROUNDS }, (placement) => {
  const { images, processes } = placement;

  test("an error or an abort costs one call, and leaves nothing allocated", async () => {
    const { job, lines } = await startServer(placement);
    const dice = new Dice(SEED + images);
    const offsets = new Set();
    for (let round = 0; round < 6 * ROUNDS; round++) {
      await callWith(job, images, dice, undefined, { steps: 1, keep: "make" });
      for (let k = 0; k < 12; k++) {
        await callWith(job, images, dice, dice.pick(["throw", "abort", "abort", undefined]), { steps: 4, long: true });
      }
      await callWith(job, images, dice, "abort", { steps: 0, keep: "free" });
      for (const offset of await job.call({ keep: "check" })) offsets.add(offset);
    }
    expect(offsets.size).toBe(1);
    expect([(await job.close()).exitCode, lines]).toEqual([0, []]);
  });

  for (let seed = 0; seed < 2 * ROUNDS && processes; seed++) {
    test(`after a process is lost the call rejects with that, and the job ends with it: seed ${seed}`, async () => {
      const { job } = await startServer(placement);
      const dice = new Dice(SEED + 100 * images + seed);
      await callWith(job, images, dice, "throw", { steps: 3 });
      await callWith(job, images, dice, "kill", { steps: 5, long: true });
      await expect(job.call()).rejects.toThrow(/SIGKILL/);
      expect(await job.done).toMatchObject({ exitCode: 1, error: expect.stringMatching(/SIGKILL/) });
    });
  }
});

test("the race checker finds no race in a recovery", async () => {
  const { job } = await startServer({ images: 3, check: true });
  const dice = new Dice(SEED);
  for (let k = 0; k < 30; k++) await callWith(job, 3, dice, dice.pick(["throw", undefined]), { steps: 3 });
  expect(await job.close()).toEqual({ exitCode: 0, results: [undefined, undefined, undefined] });
});
