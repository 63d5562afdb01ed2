import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { coarray, compile, folder, inRepository, needsClang, overSockets, run, save } from "./support.js";

const QUICKLY = ["--", "--optimizeLevel", "0"];

describe("the SDK", () => {
  let tour, mistakes;
  beforeAll(async () => {
    mkdirSync(join(folder, "lib"));
    save("lib/check.ts", "export function check(n: i32): void {\n  if (n > 0) throw new Error(`größe ${n}`);\n}");
    save(
      "mistakes.ts",
      `import { Coarray, Team, index, init, range } from "coarray";
      import { check } from "./lib/check";
      const world = init(), mistake = process.argv[1];
      const u = world.allocate<f64>([4, 2], { name: "u" }), inRun: Coarray<f64>[] = [];
      if (mistake == "freed") u.free();
      if (mistake == "team") {
        const team = world.split(0), old = team.allocate<f64>([2], { name: "old" });
        team.free();
        // These take the place of the team and its array.
        for (let k = 0; k < 4; k++) world.allocate<f64>([8]);
        if (world.image == 1) old.set(0, 1);
      }
      if (mistake == "run") world.run((team: Team): void => { inRun.push(team.allocate<f64>([2], { name: "inner" })); });
      if (world.image == 1) {
        if (mistake == "throw") check(3);
        if (mistake == "range") u.on(0).section(range(0, 5));
        if (mistake == "count") u.on(0).section(index(1)).put([1.0, 2.0, 3.0]);
        if (mistake == "local") u.local[8] = 1;
        if (mistake == "freed") u.at(0, 0);
        if (mistake == "run") u.put(1.0);
        if (mistake == "run") inRun[0].at(0);
      }
      world.sync();`,
    );
    [tour, mistakes] = await Promise.all([
      compile("build", inRepository("test/abi/programs/sdk.ts"), ...QUICKLY),
      compile("build", "mistakes.ts", ...QUICKLY),
    ]);
  });

  test.each([
    [1, 1],
    [4, 1],
    [3, 2],
    [5, overSockets(3)],
  ])("works on %i images with --procs %s", async (images, processes) => {
    const result = await run(tour, images, processes, ["ä", "b c"], { env: { GREETING: "a=b" } });
    const lines = Array.from({ length: images }, (_, image) => `${image}: ä|b c a=b`);
    expect(result).toMatchObject({ code: 0, stderr: "", lines });
  });

  test.each([
    ["throw", "image 1: abort: größe 3 at lib/check.ts:2:14\n"],
    ["range", "section of u[0]: range 0..5 does not fit axis 0 of shape [4, 2] (OUT_OF_BOUNDS)"],
    ["count", "put into u[0]: 3 elements do not fit shape [2] (SHAPE_MISMATCH)"],
    ["local", "index 8 does not fit length 8 (OUT_OF_BOUNDS)"],
    ["freed", "at u[1]: it has been freed (USE_AFTER_FREE)"],
    ["team", "set in old[1]: it has been freed (USE_AFTER_FREE)"],
    ["run", "at inner[1]: it has been freed (USE_AFTER_FREE)"],
  ])("reports a mistake: %s", async (mistake, message) => {
    expect(await run(mistakes, 2, 1, [mistake])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });

  test("reports give the user's lines alone, also where the library was inlined", async () => {
    const source = `import { init } from "coarray";
      const world = init(), mistake = process.argv[1], list = [1, 2];
      function inner(): void {
        if (mistake == "array") list[0] = list[world.size];
        if (mistake == "deadlock") world.syncImages([0]);
      }
      if (world.image == 1) inner();
      world.sync();`;
    const program = await compile("build", save("lines.ts", source));
    const reports = [await run(program, 2, 1, ["array"]), await run(program, 2, 2, ["deadlock"])];
    expect(reports.map(({ stderr }) => stderr)).toEqual([
      expect.stringMatching(/^image 1: abort: Index out of range\n {4}at lines.ts:4:\d+\n( {4}at lines.ts:7:\d+\n)?$/),
      expect.stringMatching(/^deadlock.*\n.* lines.ts:8\n.* lines.ts:5\n$/),
    ]);
  });

  test("a compile error shows its line, and writes nothing", async () => {
    const { code, stderr } = await coarray(["build", save("wrong.ts", '\nconst n: i32 = "one";')]);
    expect([code, stderr.includes("wrong.ts(2,"), existsSync(join(folder, "wrong.wasm"))]).toEqual([1, true, false]);
  });
});

describe("heat gives the bits that it gives in TypeScript", () => {
  const checksum = async (program, images, processes) =>
    /checksum (\w+)/.exec((await run(program, images, processes, [61, 40])).stdout)[1];
  let expected;
  beforeAll(async () => {
    expected = await checksum(inRepository("examples/heat.ts"), 2, 1);
  });

  async function check(command, source) {
    const program = await compile(command, inRepository(source));
    expect([await checksum(program, 1, 1), await checksum(program, 4, overSockets(2))]).toEqual([expected, expected]);
  }

  test("in AssemblyScript", () => check("build", "examples/assemblyscript/heat.ts"));
  test.runIf(needsClang())("in C", () => check("cc", "examples/heat.c"));
});
