import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { run } from "../examples/run.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = join(root, "build", "manual");

const PRINTS = [
  ["windows", 0, [/^image 0 heard from image 1$/, /^image 1 heard from image 0$/]],
  ["windows", 1, [/^image . drew ticket 0$/, /^image . drew ticket 1$/]],
  ["datatypes", 0, [/^1 2 3\.5$/, /^1 2 3\.5$/]],
  ["datatypes", 1, [/^15 10 11$/, /^15 10 11$/]],
];

test.each(PRINTS)("%s.md: program %i runs as it stands", async (page, index, patterns) => {
  const programs = [
    ...readFileSync(join(root, "docs/reference", `${page}.md`), "utf8").matchAll(/^```js\n([^]*?)^```/gm),
  ];
  const file = join(folder, `${page}-${index}.mjs`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, programs[index][1]);
  const { exitCode, lines } = await run(file, { images: 2, processes: 1 });
  expect({ exitCode, count: lines.length }).toEqual({ exitCode: 0, count: patterns.length });
  expect(lines).toEqual(expect.arrayContaining(patterns.map((pattern) => expect.stringMatching(pattern))));
});

test("TypeScript infers the types of fields and values", () => {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [tsc, "-p", join(root, "test", "datatypes")], {
    encoding: "utf8",
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
