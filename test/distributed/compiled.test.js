// Which functions are compiled. The conformance suite has their values.

import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { cli, folderWith, PRELUDE, program } from "../job/support.js";

const slowLines = ({ stderr }) => stderr.split("\n").filter((line) => line.includes("runs as a JavaScript loop"));

test("random functions of arithmetic are all compiled, and have the right values", async () => {
  const from = (path) => JSON.stringify(new URL(`../conformance/${path}`, import.meta.url).href);
  const cwd = program(`import { tryRandomFunctions } from ${from("cases/compute.js")};
    import { onFailure } from ${from("kit/assert.js")};
    onFailure(console.log);
    tryRandomFunctions(coarray, ${process.env.FUNCTION_SEED ?? 1} + image * 1e6, ${process.env.FUNCTIONS ?? 200});`);
  const result = await cli(["run", "-n", 2, "main.ts"], { cwd }).done;
  expect(result).toMatchObject({ code: 0, stdout: "" });
  // A third of them are bound, and so have no source.
  expect(slowLines(result).filter((line) => !line.includes("[native code]"))).toEqual([]);
});

test("minified functions are compiled", async () => {
  const source = `${PRELUDE}const [x, y] = [0, 1].map(() => world.allocate("f64", 5));
    x.put([-2, -1, 0, 1, 4]);
    y.assign(function (value, limit) {
      const square = value * value;
      let result = Infinity;
      if (square > limit) return Math.sqrt(square);
      if (value !== 0) { result = 1 / value; result += 1; }
      return result;
    }, x, 2);
    console.log(y.local.join(), coarray.fold("sum", (a) => (a > 0 ? true : false), x), coarray.fold("max", Math.abs, x));`;
  const cwd = folderWith({ "main.mjs": transformSync(source, { minify: true, keepNames: true, format: "esm" }).code });
  const result = await cli(["run", "-n", 1, "main.mjs"], { cwd }).done;
  expect([result.stdout, slowLines(result)]).toEqual(["2,0,Infinity,2,4 2 4\n", []]);
});

test("a warning says once which function runs as a JavaScript loop, where, and why", async () => {
  const cwd = program(`const x = world.allocate("f64", 5), scale = 2;
    for (let k = 0; k < 3; k++) x.assign((a) => scale * a, x);
    coarray.fold("sum", (a) => a + Math.random(), x);`);
  const { stderr } = await cli(["run", "-n", 2, "--procs", 2, "main.ts"], { cwd }).done;
  expect(stderr.match(/(assign|fold) of .*\n.*:\d+(?=:)/g).sort()).toEqual([
    "assign of (a) => scale * a runs as a JavaScript loop, without SIMD: it captures `scale`; pass that as an operand\n    at main.ts:2",
    "fold of (a) => a + Math.random() runs as a JavaScript loop, without SIMD: it uses `Math.random`\n    at main.ts:3",
  ]);
});

test("a target that overlaps an operand is right in a full heap too", async () => {
  const cwd = program(`const x = world.allocate("i32", 2e5);
    x.put(Array.from(x.local.keys()));
    x.section([1, 2e5]).assign((a) => a, x.section([0, 2e5 - 1]));
    console.log(x.local.every((value, k) => value === Math.max(0, k - 1)));`);
  const result = await cli(["run", "-n", 1, "--heap", "1M", "main.ts"], { cwd }).done;
  expect([result.stdout, slowLines(result)]).toEqual(["true\n", []]);
});

test.each([
  ["u.exchange(); v.own().assign((a, b) => a + b, u.own(-1, 0), u.own(1, 1)); [u, v] = [v, u];", 0, /^$/],
  [
    "u.assign((a) => a + 1, u.transpose()); u.matmul(u, u); v.assign((a) => k * 0 + a, u); world.route([0], v.local);",
    0,
    /^warning[^\n]*\n.*\n$/,
  ],
  ["u.own().assign(() => 0); u.at(7 - 7 * image, 0);", 1, /data race: .* of u[^]*assign to u[^]*main.ts:3/],
  ["coarray.fold('sum', (a) => a, u.own()); u.set(7 - 7 * image, 0, 1);", 1, /data race: .* of u[^]*fold/],
])("the race checker follows %s", async (step, code, report) => {
  const cwd = program(`let [u, v] = ["u", "v"].map((name) => world.distribute("f64", [8, 8], { halo: 1, name }));
    for (let k = 0; k < 3; k++) {
      ${step}
    }`);
  const result = await cli(["run", "-n", 2, "--check", "main.ts"], { cwd }).done;
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(report) });
});
