import { beforeAll, describe, expect, test } from "vitest";
import { coarray, compile, EVERY_REACH, inRepository, needsClang, overSockets, run } from "./support.js";

describe.runIf(needsClang())("other images' pages in a compiled program's memory", () => {
  let program;
  beforeAll(async () => {
    program = await compile("cc", inRepository("test/abi/programs/aliases.c"));
  });

  test.each([
    [1, ["4 1", "4 1", "4 1", "4 1"]],
    [2, ["4 1", "4 1", "4 1", "4 1"]],
    [overSockets(4), ["1 0", "1 0", "1 0", "1 0"]],
  ])("shmem_ptr reaches all of an object, with --procs %s", async (processes, lines) => {
    expect(await run(program, 4, processes, ["pointers"])).toMatchObject({ code: 0, stderr: "", lines });
  });

  test("a program has the same pointers under the race checker, and no false alarm", async () => {
    const result = await coarray(["run", "-n", 2, "--check", program, "pointers"]);
    expect(result).toMatchObject({ code: 0, stderr: "", lines: ["2 1", "2 1"] });
  });

  test.each([1, 2])("blocks too large to map all at once, with --procs %i", async (processes) => {
    const result = await run(program, 4, processes, ["crowded"], { env: { COARRAY_HEAP: "1500M" } });
    expect(result).toMatchObject({ code: 0, stderr: "", lines: Array(4).fill("ok") });
  });

  test.each(EVERY_REACH)("atomics from near and far lose nothing, with --procs %s", async (processes) => {
    expect(await run(program, 4, processes, ["contended"])).toMatchObject({ code: 0, lines: Array(4).fill("ok") });
  });

  test.each([
    ["freed", "USE_AFTER_FREE"],
    ["overrun", "OUT_OF_BOUNDS"],
  ])("an earlier access allows no later one: %s", async (mistake, error) => {
    const { code, stderr } = await run(program, 2, 1, [mistake]);
    expect(stderr).toMatch(new RegExp(`^image 0: put: .*${error}.*\\n +at ${mistake} `));
    expect(code).toBe(1);
  });
});
