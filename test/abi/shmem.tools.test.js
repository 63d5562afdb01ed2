import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { coarray, compile, EVERY_REACH, folder, inRepository, needsClang, overSockets, run, save } from "./support.js";

const SMALL_HEAP = { env: { COARRAY_HEAP: "256M" } };

test("cc says what to install", async () => {
  const { code, stderr } = await coarray(["cc", "a.c"], { env: { PATH: folder, COARRAY_CC: "" } });
  expect(stderr).toMatch(/no clang on PATH.*apt-get install clang-22 lld-22 libclang-rt-22-dev-wasm32 wasi-libc/);
  expect(code).toBe(1);
});

describe.runIf(needsClang())("OpenSHMEM", () => {
  let routines, system, limits;
  beforeAll(async () => {
    routines = await compile("cc", "-Wall", "-Wextra", inRepository("test/abi/programs/shmem.c"));
    expect(await coarray(["cc", "-c", "-Werror", inRepository("test/abi/programs/system.c")])).toMatchObject({
      code: 0,
    });
    limits = await compile("cc", inRepository("test/abi/programs/limits.c"));
    system = await compile("cc", "system.o");
  });

  test.each([
    [3, 1],
    [5, 2],
    [3, overSockets(2)],
    [4, overSockets(4)],
  ])("every family of routines, on %i images with --procs %s", async (images, processes) => {
    expect(await run(routines, images, processes)).toMatchObject({
      code: 0,
      stderr: "",
      lines: Array(images).fill("ok"),
    });
  });

  test("random sections, of the ABI itself, match a loop over their elements", async () => {
    const program = await compile("cc", inRepository("test/abi/programs/sections.c"));
    for (const processes of EVERY_REACH) {
      expect(await run(program, 2, processes)).toMatchObject({ code: 0, lines: ["ok"] });
    }
  });

  test("arguments, environment, clocks, and input on image 0", async () => {
    const { lines } = await run(system, 2, 1, ["surroundings", "größe"], { input: "typed\n", env: { GREETING: "hé" } });
    expect(lines).toEqual(["0 größe hé 1.5 1 typed", "1 größe hé 1.5 1 no input"]);
  });

  test("files, by relative and absolute paths", async () => {
    const { stdout, stderr } = await run(system, 2, 1, [
      "files",
      save("in.txt", "0123456789"),
      join(folder, "out.txt"),
    ]);
    expect(stdout, stderr).toBe("0 No such file or directory\n");
    expect(readFileSync(join(folder, "out.txt"), "utf8")).toBe("6 6789!");
  });

  test("malloc gives nearly four gibibytes, and spares the symmetric blocks", async () => {
    expect((await run(system, 1, 1, ["malloc"])).lines).toEqual(["1 1 0"]);
  });

  test("shmem_global_exit flushes, and ends images that wait", async () => {
    const { code, stdout } = await run(system, 2, 1, ["global_exit"]);
    expect([code, stdout.trim()]).toEqual([0, "unfinished"]);
  });

  test.each([1, 2, overSockets(6)])(
    "shmem_global_exit has every PE flush, and those that wait run atexit, with --procs %s",
    async (processes) => {
      const prefix = `exit-${processes}-`;
      expect(await run(limits, 6, processes, ["exit", prefix])).toMatchObject({
        code: 7,
        stderr: expect.stringMatching(/^warning: image 5 was still computing.*\n$/),
      });
      const texts = [0, 1, 2, 3, 4, 5].map((pe) => readFileSync(join(folder, prefix + pe), "utf8"));
      expect(texts).toEqual([...Array(5).fill("early late at exit"), "early"]);
    },
  );

  test.each(EVERY_REACH)(
    "shmem_realloc stays in place where it can, and bounds follow, with --procs %s",
    async (processes) => {
      const { stderr } = await run(limits, 2, processes, ["resize"], SMALL_HEAP);
      expect(stderr).toMatch(/^image .: put: .* overruns the symmetric block of 5 bytes.*\n.*limits.c:24:/);
    },
  );

  test.each([1, overSockets(2)])(
    "a library that starts again has its whole heap, with --procs %s",
    async (processes) => {
      expect(await run(limits, 2, processes, ["restart"], SMALL_HEAP)).toMatchObject({ code: 0, stderr: "" });
    },
  );

  test.each([
    [600_000, 1, 2, 1],
    [100, 2 ** 19, 3, 1],
    [100, 2 ** 19, 3, 2],
    [100, 2 ** 19, 3, overSockets(3)],
  ])("%i locks, %i apart, are taken one at a time by %i PEs with --procs %s", async (count, stride, ...placement) => {
    expect(await run(limits, ...placement, ["lock", count, stride])).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    ["exit", 7, /^/],
    [
      "overrun",
      1,
      /^image 1: put: .* overruns the symmetric block of 16 bytes .*\(OUT_OF_BOUNDS\)\n +at main \(.*system.c:61:\d+\)\n$/,
    ],
    ["pe", 1, /^image 1: put: there is no image 2.*\n +at main \(.*system.c:62:/],
    ["context", 1, /^image 1: abort: 0x\w+ is not a context.*\n +at main \(.*system.c:63:/],
    ["deadlock", 1, /^deadlock.*system.c:69\n.*system.c:64\n/s],
    ["null", 1, /^image 1: put: the remote data is a null pointer plus 400 bytes/],
    ["full", 1, /^image .: atomic: .* null pointer plus 4000000 bytes; an allocation has failed before: raise --heap/],
    ["stack", 1, /^image 1: RuntimeError: stack overflow.*\n +at descend \(.*system.c:\d+:/],
  ])("%s ends the job", async (mistake, code, message) => {
    expect(await run(system, 2, 1, [mistake])).toMatchObject({ code, stderr: expect.stringMatching(message) });
  });
});
