import { expect, test } from "vitest";
import { expectFlat, footprints } from "./footprint.js";
import { run } from "./support.js";

test("each further image takes under 20 MiB", async () => {
  const resident = async (images) => {
    const body =
      'world.allocate("i32", 1); console.error(image); world.sync(); if (image === 0) console.log(String(process.memoryUsage.rss())); world.sync();';
    return Number((await run(`-n ${images}`, body)).stdout) / 2 ** 20;
  };
  const each = ((await resident(5)) - (await resident(1))) / 4;
  expect(each).toBeGreaterThan(0);
  expect(each).toBeLessThan(20);
});

test("jobs leave no memory, thread or descriptor in the process that launched them", async () => {
  expectFlat(await footprints(20, 1));
}, 120_000);
