// Fortran's parallel features, under every placement. Each source names its checks, and says WRONG of one that fails.
import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { compile, EVERY_REACH, inRepository, run, save } from "../abi/support.js";
import { COUNTING_HEAP, native, needsFortran, PLACEMENTS, program } from "./support.js";

const sourcesOf = (...names) => ["checks", ...names].map((name) => program(`${name}.f90`));

function checksOf(...names) {
  const source = names.map((name) => readFileSync(program(`${name}.f90`), "utf8")).join("");
  return [...source.matchAll(/call check\("([^"]+)"/g)].map(([, check]) => check).sort();
}

/** The sources of one program that calls each file's subroutine in turn, since starting a job costs more than they do. */
function inTurn(names) {
  const calls = names.map((name) => `call test_${name}()\nsync all\n`).join("");
  return [...sourcesOf(...names), save("in-turn.f90", `use checks\ncall start()\n${calls}end\n`)];
}

/** For one image, gfortran has no teams, and checks no image index. */
const FOR_ONE_IMAGE = ["access", "components", "collectives"];
const FEATURES = [...FOR_ONE_IMAGE, "mended", "objects", "lifetimes", "arguments", "synchronisation", "teams"];

describe.runIf(needsFortran())("coarray Fortran", () => {
  describe.each([
    ["features", () => [...COUNTING_HEAP, ...inTurn(FEATURES)], checksOf(...FEATURES), /^$/],
    ["failures", () => sourcesOf("failures"), checksOf("failures"), /^image \d failed: .*\n$/],
  ])("%s", (_, sources, checks, errors) => {
    let module;
    beforeAll(async () => void (module = await compile("fc", ...sources())), 600_000);

    test.each(PLACEMENTS)("on %i images, with --procs %s", async (images, processes) => {
      const { lines, stderr, code } = await run(module, images, processes);
      expect({ lines, stderr, code }).toEqual({ lines: checks, stderr: expect.stringMatching(errors), code: 0 });
    });
  });

  test("unoptimised on one image, a program prints what the native one does", async () => {
    const { stdout } = await run(await compile("fc", "-O0", ...inTurn(FOR_ONE_IMAGE)), 1);
    expect(stdout).toBe(native(inTurn(FOR_ONE_IMAGE)));
  });

  test("heat has the bits of its twin in TypeScript", async () => {
    const args = [37, 60];
    const twin = (await run(inRepository("examples/heat.ts"), 2, 1, args)).lines.find((line) => /checksum/.test(line));
    const module = await compile("fc", inRepository("examples/heat.f90"));
    for (const [images, processes] of [[1, 1], ...PLACEMENTS]) {
      expect(await run(module, images, processes, args)).toMatchObject({ code: 0, stdout: `${twin}\n` });
    }
  });

  test("sections and subscripts reach past 2 GiB", async () => {
    const module = await compile("fc", ...sourcesOf("vast"));
    for (const processes of EVERY_REACH) {
      const result = await run(module, 2, `${processes} --heap 2500M`);
      expect(result).toMatchObject({ lines: checksOf("vast"), stderr: "", code: 0 });
    }
  });

  describe("endings", () => {
    let module;
    beforeAll(async () => {
      module = await compile("fc", "-ftrapv", program("endings.f90"));
    });

    describe.each(PLACEMENTS.map(([, processes]) => processes))("with --procs %s", (processes) => {
      test.each([
        ["stop code", { code: 3, stdout: "T 2\nT 2\n", stderr: "STOP 3\n" }],
        ["all stop", { code: 11, stdout: "done\ndone\ndone\n", stderr: "" }],
        ["stop text", { code: 0, stdout: "", stderr: "STOP enough\n" }],
        ["error stop", { code: 7, stderr: "ERROR STOP 7\n" }],
        ["error text", { code: 1, stderr: "ERROR STOP bad input\n" }],
        ["no memory", { code: 0, stdout: "5014 F\n".repeat(3) }],
      ])("%s", async (scenario, expected) => {
        const options = { env: { COARRAY_HEAP: "256M" } };
        expect(await run(module, 3, processes, [scenario], options)).toMatchObject(expected);
      });
    });

    test.each([
      ["no image", 34, "there is no image 7: the job has images 1 to 3"],
      ["out of bounds", 36, "it lies at bytes 24 to 27 of a coarray of 16 bytes"],
      ["not allocated", 38, "the component is not allocated or associated on image 1"],
      ["component bounds", 42, "subscript 2 in dimension 1 is outside the bounds 1:1 that the array has on image 1"],
      ["shapes", 45, "2 elements on the left, and 3 on the right"],
      ["atomic", 52, "a is out of bounds: subscript 7 in dimension 1 is outside the bounds 1:4 .*"],
      ["long subscript", 54, "a is out of bounds: subscript 4294967298 .*"],
      ["section", 61, "a is out of bounds: subscript 7 .*"],
      ["long extent", 83, "4294967298 is too large for a bound, a subscript or a length, which has 32 bits"],
      ["vast extent", 83, "the automatic array is too large: a size has 32 bits"],
      ["long allocation", 65, "cannot allocate the bounds 1:4294967298: .*"],
      ["long string", 67, "4294967298 is too large .*"],
      ["overflow", 69, "integer overflow"],
    ])("a mistake is reported with its image and line: %s", async (scenario, line, message) => {
      const { code, stderr } = await run(module, 3, 1, [scenario]);
      expect(stderr).toMatch(new RegExp(`^image 2: .*${message}\\n +at .*endings.f90:${line}\\b`));
      expect(code).toBe(1);
    });

    test("a trap names the procedures that were inlined, and no others", async () => {
      expect((await run(module, 3, 1, ["trap"])).stderr).toMatch(
        /^image 2: .*divide by zero\n +at divide \(.*endings.f90:78:1\)\n +at endings \(.*endings.f90:57:1\)\n$/,
      );
    });

    test("an error in libgfortran is reported with its image and line", async () => {
      const { code, stderr } = await run(module, 3, 1, ["library"]);
      expect(stderr).toMatch(/Bad integer for item 1(.|\n)*\nimage 2: .*\n +at endings \(.*endings.f90:59:1\)\n$/);
      expect(code).toBe(1);
    });

    test("a deadlock is reported with its images and line", async () => {
      const { code, stderr } = await run(module, 3, 1, ["deadlock"]);
      expect(stderr).toMatch(/^deadlock: .*\n +images 1-3 .*endings.f90:47\n/);
      expect(code).toBe(1);
    });
  });
});
