// Memory, null pointers, the stack, and files at an early end.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { compile, EVERY_REACH, folder, inRepository, needsClang, overSockets, run } from "./support.js";

const SOURCE = inRepository("test/abi/programs/room.c");
const QUIET = { code: 0, stderr: "" };

describe.runIf(needsClang())("a compiled program", () => {
  let program;
  beforeAll(async () => void (program = await compile("cc", SOURCE)));
  const alone = (...args) => run(program, 1, 1, args);

  test.each([1, overSockets(2)])("has 3 GiB for plain and symmetric data, with --procs %s", async (processes) => {
    expect(await run(program, 2, processes, ["room"])).toMatchObject(QUIET);
  });

  test("borrows blocks of every kind from the heap", async () => {
    expect(await alone("borrow")).toMatchObject(QUIET);
  });

  test.each([
    ["store", 0],
    ["load", 5_000_000],
    ["fill", 100],
    ["copy", 2],
  ])("traps at the line of a %s through null", async (access, number) => {
    const { code, stderr } = await alone(access, number);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/a null pointer.*\n +at main \(.*room.c:\d+/)]);
  });

  test("may copy no bytes from null", async () => {
    expect(await alone("copy", 0)).toMatchObject(QUIET);
  });

  test("fails for a store through null where no page can be protected", async () => {
    // Node's permission model, Bun and a page all lack the addon.
    const env = { NODE_OPTIONS: "--no-addons" };
    expect(await run(program, 1, 1, ["store", 8], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("has stored through a null pointer"),
    });
    expect(await run(program, 1, 1, ["fill", 0], { env })).toMatchObject(QUIET);
  });

  test.each([
    ["leaf", 9e6],
    ["leaf", 2e9],
    ["walk", 3e6],
  ])("names the function and the flag when %s(%i) overflows the stack", async (name, number) => {
    const { code, stderr } = await alone(name, number);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(`stack overflow.*-Wl,-z,stack-size=BYTES\n +at ${name} `),
    ]);
  });

  test("gets the stack that the flag asks for", async () => {
    const roomy = await compile("cc", "-Wl,-z,stack-size=134217728", SOURCE);
    expect(await run(roomy, 1, 1, ["leaf", 1e8])).toMatchObject(QUIET);
    expect(await run(roomy, 1, 1, ["walk", 3e6])).toMatchObject(QUIET);
  });

  const texts = (prefix, count) =>
    Array.from({ length: count }, (_, pe) => readFileSync(join(folder, prefix + pe), "utf8"));

  test.each([
    ["exit", 1, 3],
    ["mistake", 3, 1],
    ["trap", overSockets(3), 1],
  ])("has all its images flush their files at an %s, with --procs %s", async (how, processes, code) => {
    const result = await run(program, 3, processes, ["end", how, how]);
    expect([result.code, texts(how, 3)]).toEqual([code, ["kept", "kept", "kept"]]);
    expect(result.stderr).not.toContain("warning");
  });

  test("names an image that could not flush", async () => {
    const { stderr } = await run(program, 4, 1, ["end", "exit", "busy"]);
    expect(stderr).toMatch(/^warning: image 3 was still computing, and could not flush its files/);
  });

  test.each(EVERY_REACH)(
    "may call the library in a handler of shmem_global_exit, with --procs %s",
    async (processes) => {
      const lines = ["PE 0 cleaned up", "PE 1 cleaned up"];
      expect(await run(program, 2, processes, ["handler"])).toMatchObject({ ...QUIET, lines });
    },
  );
});
