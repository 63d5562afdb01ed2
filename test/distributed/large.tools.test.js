// The conformance suite's random cases, at sizes that take several pieces, tiles, bands and panels.

import { expect, test } from "vitest";
import { cli, program } from "../job/support.js";

const from = (path) => JSON.stringify(new URL(`../conformance/${path}`, import.meta.url).href);

async function check(flags, body) {
  const cwd = program(`import { tryRandomAxes } from ${from("cases/axes.js")};
    import { tryRandomAssign, tryRandomProduct } from ${from("cases/global-compute.js")};
    import { equal, onFailure } from ${from("kit/assert.js")};
    onFailure(console.log);
    const first = ${process.env.FUNCTION_SEED ?? 1};
    ${body}`);
  expect(await cli(["run", ...flags.split(" "), "main.ts"], { cwd }).done).toMatchObject({ code: 0, stdout: "" });
}

test("broadcasts and folds", () =>
  check(
    "-n 1",
    `const shapes = [[2 ** 17 + 3], [3, 4501], [3, 4501], [70, 301], [7, 19, 1001], [2, 3, 2100], [2, 3, 2100], [5, 1003]];
    for (let k = 0; k < 40; k++) tryRandomAxes(coarray, first + k, shapes[k % shapes.length]);`,
  ));

test.each(["-n 3", "-n 2 --procs 2 --transport websocket", "-n 2 --check"])(
  "assignments and products, with %s",
  (flags) =>
    check(
      flags,
      `for (let k = 0; k < 4; k++) tryRandomAssign(world, coarray, first + k + world.size, [[130, 1100], [140_001]][+(k === 3)]);
    [[2100, 3, 130], [5, 2100, 260], [300, 1, 3000]].forEach((sizes, k) => tryRandomProduct(world, first + k, sizes));
    const a = world.distribute("f64", [40, 4100], { halo: 1 });
    for (const scale of [undefined, 1]) {
      a.generate(scale ? (i, j) => scale * (i - j / 8) : (i, j) => i - j / 8, { halo: true });
      a.exchange();
      const [[top], [left]] = a.bounds(), width = a.part.shape[1];
      equal(a.local, a.local.map((_, k) => top - 1 + Math.floor(k / width) - (left - 1 + (k % width)) / 8));
      a.local.fill(0);
    }`,
    ),
);

test("a nearly full heap gives the same bits, or an error on every image", () =>
  check(
    "-n 2 --procs 2 --transport websocket --heap 4M",
    `const [a, b, c] = [0, 1, 2].map(() => world.distribute("f64", [300, 300]));
    a.generate((i, j) => coarray.random(1, i, j));
    b.matmul(a, a);
    const fill = (least) => { for (let bytes = 2 ** 20; bytes > least; ) try { coarray.allocateLocal("u8", bytes); } catch { bytes /= 2; } };
    const spare = coarray.allocateLocal("u8", 2 ** 15);
    fill(64);
    spare.free();
    c.matmul(a, a);
    equal(c.get(), b.get());
    if (image === 1) fill(64);
    c.assign((x) => -x, c.transpose());
    try { c.matmul(a, a); console.log("no error"); } catch (error) { equal(error.code, "OUT_OF_MEMORY"); }
    equal(c.transpose().get(), b.get().map((x) => -x));`,
  ));

test("a function that is not compiled runs where code may not be made from text", async () => {
  const cwd = program(`const a = world.distribute("f64", [30, 30]), scale = 2;
    a.generate((i, j) => scale * i + j);
    console.log(coarray.fold("sum", (x) => scale * x, a.own()));`);
  const env = { NODE_OPTIONS: "--disallow-code-generation-from-strings" };
  expect((await cli(["run", "-n", 1, "main.ts"], { cwd, env }).done).stdout).toBe(`${2 * 3 * 30 * 435}\n`);
});
