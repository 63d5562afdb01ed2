import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, program, ROOT } from "../job/support.js";

test.each([
  ["-n 2", 0, 600],
  ["-n 3", 600, 900],
  ["-n 3 --procs 3 --transport websocket", 900, 1000],
])("race-free random programs give no alarm: %s", { timeout: 400_000 }, async (placement, first, last) => {
  const cwd = program(`import { runRandomProgram } from "./random/program.js";
    import { withoutInlining } from "./kit/image-side.js";
    withoutInlining();
    for (let seed = ${first}; seed < ${last}; seed++) runRandomProgram(world, coarray, seed);
    if (image === 0) console.log("done");`);
  for (const folder of ["random", "kit"])
    cpSync(join(ROOT, "test/conformance", folder), join(cwd, folder), { recursive: true });
  const { code, stdout, stderr } = await cli(["run", ...placement.split(" "), "--check", "main.ts"], { cwd }).done;
  expect(stderr.replace(/^no race found.*\n/m, "")).toBe("");
  expect([code, stdout]).toEqual([0, "done\n"]);
});
