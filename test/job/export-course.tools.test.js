// An export runs the checks of a teacher's exercises.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exerciseText } from "../browser/harness.js";
import { cli, folderWith } from "./support.js";

const START = 'import { init } from "coarray";\nconst world = await init();\n';
const RIGHT = `${START}console.log(world.sum(1));`;
const RACY = `${START}const u = world.allocate("i32", 1);\nu.on(0).set(0, 1);\nconsole.log(world.size);`;

async function exportOf(exercises) {
  const files = Object.entries(exercises).map(([name, parts]) => [
    `mine/${name}.md`,
    exerciseText(name, ...parts, "2"),
  ]);
  const cwd = folderWith(Object.fromEntries(files));
  return { ...(await cli(["serve", "--export", "out", "mine"], { cwd }).done), wrote: existsSync(join(cwd, "out")) };
}

test("a Start may be wrong in any way", async () => {
  const starts = {
    silent: START,
    racy: RACY,
    unfinished: "let a = ;",
    stuck: `${START}world.sync([1 - world.image]); if (world.image) world.sync();`,
  };
  const { code, stdout } = await exportOf(
    Object.fromEntries(Object.entries(starts).map(([name, start]) => [name, [start, RIGHT]])),
  );
  expect([code, stdout.match(/^Checked /gm).length]).toEqual([0, 4]);
});

test("each exercise that no student could pass, or fail, is refused at its line", async () => {
  // With an empty Start, the Solution begins in line 14.
  const { code, stderr, wrote } = await exportOf({
    a: ["", `${START}let a = = 1;`],
    b: ["", RACY],
    c: ["", `${START}\nthrow new Error("oops");`],
    d: ["", "console.log(Math.random());"],
    e: ["", '\nimport "node:fs";'],
    f: ["", "namespace N { console.log(1); }"],
    g: [RIGHT, RIGHT],
    h: ["", 'const global = 1;\nprocess.stdout.write(`${global}`);\nconsole.log(Buffer.from("a"));'],
  });
  expect([code, wrote]).toEqual([1, false]);
  expect(stderr.match(/^mine.*/gm)).toEqual(
    [
      "a.md:16: the Solution does not parse",
      "b.md:17: the Solution fails on 2 images",
      "c.md:17: the Solution fails on 2 images",
      "d.md:14: the Solution does not print the same on every run",
      'e.md:15: the Solution imports "node:fs"',
      "f.md:14: the Solution does not parse: a page cannot run a namespace",
      "g.md:8: the Start passes the check as it is",
      "h.md:16: the Solution fails on 2 images",
    ].map((line) => expect.stringContaining(`mine/${line}`)),
  );
  expect(stderr).toMatch(/data race[^]*Error: oops/);
});

test("so is one with a flaw in its Markdown", async () => {
  const cwd = folderWith({ "mine/a.md": exerciseText("A", "", RIGHT, "2").replace("## Check", "##Check") });
  const { code, stderr } = await cli(["serve", "--export", "out", "mine"], { cwd }).done;
  expect([code, stderr]).toEqual([1, expect.stringContaining('mine/a.md:19: "##Check" is not read as a heading')]);
});
