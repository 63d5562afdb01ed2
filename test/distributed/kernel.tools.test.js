import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { coarray, compile, needsClang, run, save } from "../abi/support.js";
import { PRELUDE } from "../job/support.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
let programs = 0;
const program = (body) =>
  save(
    `kernel${++programs}.ts`,
    `${PRELUDE}const kernel = await coarray.loadKernel(process.argv[2]);
    const attempt = (call) => { try { return call(); } catch (error) { return error.message; } }; ${body}`,
  );

const KINDS = [
  ["C", needsClang(), () => compile("cc", "-shared", here("kernels/kernel.c")), /divide \(.*kernel\.c:31/],
  ["AssemblyScript", true, () => compile("build", "--kernel", here("kernels/kernel.ts")), /kernel\.ts:24/],
  ["the first format", true, () => here("fixtures/first-kernel.wasm"), /kernel\.ts:24/],
];

for (const [kind, available, build, place] of KINDS) {
  describe.runIf(available)(`a kernel in ${kind}`, () => {
    let module;
    beforeAll(async () => void (module = await build()));

    // With heaps of 1 GiB, some images' addresses are above 2^31.
    test.each([1, "2 --heap 1G", "1 --heap 1G"])(
      "works in place, with data of its own: --procs %s",
      async (processes) => {
        const source = `const x = world.allocate("f64", [2, 3], { fill: image }), y = world.distribute("f64", 3 * size, { fill: 1 });
        for (let k = 0; k < image; k++) kernel.count();
        world.sync();
        kernel.axpy(y.own(), x.section(1), 2, 3);
        kernel.axpy(y.local.subarray(1), x.local, 10, 1);
        const second = await coarray.loadKernel((await import("node:fs")).readFileSync(process.argv[2]));
        const largest = kernel.largest_exp(y.part, 3);
        console.log(image, kernel.count(), second.count(), y.local.join(), kernel.twice(2n ** 40n), Math.round(Math.log(largest)));`;
        const lines = [0, 1, 2].map(
          (k) => `${k} ${131 + k} 131 ${[1 + 2 * k, 1 + 12 * k, 1 + 2 * k]} ${2 ** 41}n ${1 + 12 * k}`,
        );
        const result = await run(program(source), 3, processes, [module]);
        expect(result).toMatchObject({ code: 0, stderr: "", lines: [...lines, ...Array(3).fill("sorted 3")] });
      },
    );

    test("a trap names the function and its line, and the kernel goes on", async () => {
      const source = `for (let k = 0; k < 5000; k++) attempt(() => kernel.divide(1, 0));
        console.log(kernel.divide(6, 3), kernel.largest_exp(world.allocate("f64", 1), 1));
        kernel.divide(1, 0);`;
      const { code, stdout, stderr } = await run(program(source), 1, 1, [module]);
      expect([code, stdout]).toEqual([1, "sorted 1\n2 1\n"]);
      expect(stderr).toMatch(/^image 0: the kernel's divide: it trapped: .*divide by zero.*\(TRAP\)\n/);
      expect(stderr).toMatch(place);
      expect(stderr).toMatch(/kernel\d+\.ts:4/);
    });
  });
}

describe.runIf(needsClang())("mistakes with kernels", () => {
  let module;
  beforeAll(async () => void (module = await KINDS[0][2]()));

  test("arguments that have no address, or do not fit, are refused", async () => {
    const source = `const a = world.allocate("f64", [2, 2]), freed = coarray.allocateLocal("f64", 1);
      freed.free();
      const others = [new Float64Array(2), [1], a.section(null, 0), a.transpose(), a.on(1), coarray.overlay(a.get(), "f64", 0, 1), freed];
      const calls = [...others.map((x) => () => kernel.axpy(a, x, 1, 0)), () => kernel.axpy(a), () => kernel.twice(1)];
      if (image === 0) console.log(calls.map(attempt).join("\\n"));`;
    const causes = [
      "argument 1 is a Float64Array, outside the image's memory",
      "argument 1 is \\[1\\], and not",
      "side by side",
      "side by side",
      "another image",
      "outside the image's memory",
      "USE_AFTER_FREE",
      "takes 4 arguments, not 1",
      "bigint",
    ];
    const { stdout } = await run(program(source), 2, 1, [module]);
    expect(stdout.trim().split("\n")).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  });

  test("an overflow of its stack traps before it overwrites anything", async () => {
    const source = "console.log(attempt(() => kernel.recurse(300))); console.log(kernel.recurse(200), kernel.count());";
    expect((await run(program(source), 1, 1, [module])).stdout).toMatch(/recurse: .*stack overflowed.*\n200 131\n$/);
  });

  test("--check sees its stores", async () => {
    const source = `const a = world.allocate("f64", 1, { name: "a", fill: 1 });
      kernel.axpy(a, a, 1, 1);
      a.on(1 - image).at(0);`;
    const { code, stderr } = await coarray(["run", "-n", 2, "--check", program(source), module]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^data race: element \[0\] of a/)]);
  });

  test.each([
    ["missing.wasm", () => "missing.wasm", /loadKernel: cannot load missing.wasm: ENOENT.*\n.*kernel\d+\.ts:1/],
    ["text", () => save("text.wasm", "text"), /cannot load text.wasm: .*magic/],
    ["a program", () => here("../abi/fixtures/v1.wasm"), /it is not a kernel: build it with/],
    [
      "a later format",
      () =>
        save(
          "later.wasm",
          Buffer.from(readFileSync(module, "latin1").replace('{"version":1', '{"version":2'), "latin1"),
        ),
      /newer coarray/,
    ],
  ])("%s is refused", async (_, file, message) => {
    expect(await run(program(""), 1, 1, [file()])).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });
});
