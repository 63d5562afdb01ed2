import { test } from "vitest";
import { expectFlat, footprints } from "../job/footprint.js";

test.each([
  [1000, 1],
  [100, 2],
])(
  "%i launches of %i process(es) leak nothing",
  async (count, processes) => {
    const samples = await footprints(count, processes);
    console.table(samples);
    expectFlat(samples);
  },
  3_600_000,
);
