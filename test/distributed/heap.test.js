// The default heap, and the setting that a shortage names.

import { expect, test } from "vitest";
import { cli, program } from "../job/support.js";

test.each([
  [{}, /heap of \d+ bytes \(10\d\d MiB\).*raise --heap/],
  [{ COARRAY_HEAP: "8M" }, /\(8 MiB\).*raise COARRAY_HEAP/],
])("with the variables %j, two images lie below 2 GiB in one memory", async (env, advice) => {
  const cwd = program(`const { byteLength } = world.allocate("u8", 1).local.buffer;
    try { world.allocate("u8", 2 ** 31); } catch (error) { if (image === 0) console.log(byteLength <= 2 ** 31, error.message); }`);
  const { stdout } = await cli(["run", "-n", 2, "main.ts"], { cwd, env }).done;
  expect(stdout).toMatch(new RegExp(`^true .*${advice.source}`));
});
