import { ESLint } from "eslint";
import { expect, test } from "vitest";
import config from "../../eslint.config.js";
import { folderWith } from "../job/support.js";

/** What the project's ESLint configuration says of the layout of these files, as "file: message". */
async function complaints(files) {
  const cwd = folderWith(files);
  const results = await new ESLint({ cwd, overrideConfigFile: true, overrideConfig: config }).lintFiles(".");
  return results.flatMap(({ filePath, messages }) =>
    messages
      .filter(({ ruleId, fatal }) => fatal || ruleId === "coarray/layout")
      .map(({ message }) => `${filePath.slice(cwd.length + 1)}: ${message}`),
  );
}

const SPELLINGS = [
  'import { a } from "@";',
  'import "@";',
  'import type { A } from "@";',
  'export * from "@";',
  'export type { A } from "@";',
  'export const load = () => import("@");',
  "export const load = () => import(`@`);",
  'export type A = import("@").A;',
  'export const a = require("@");',
];

test.each(SPELLINGS)("%s cannot reach a later row, close a cycle, or bring in Node", async (spelling) => {
  const importing = (specifier) => spelling.replace("@", specifier);
  const files = {
    "host/api/up.ts": importing("../rma/a.js"),
    "host/rma/a.ts": importing("../api/up.js"),
    "host/sync/a.ts": importing("../teams/a.js"),
    "host/teams/b.ts": importing("../sync/b.js"),
    "web/a.ts": importing("node:fs"),
  };
  expect(await complaints(files)).toEqual([
    "host/rma/a.ts: host/api is in a later row of the layout.",
    "host/sync/a.ts: This import closes a cycle of folders: host/teams/b.ts imports host/sync/b.js.",
    "host/teams/b.ts: This import closes a cycle of folders: host/sync/a.ts imports host/teams/a.js.",
    "web/a.ts: Only files named for Node may import node:fs.",
  ]);
});

/** Files that each import one other, from pairs of paths. */
const importing = (...pairs) =>
  Object.fromEntries(
    pairs.map(([file, target]) => [file, `import "${"../".repeat(file.split("/").length - 1)}${target}";`]),
  );

test.each([
  [
    "three folders of a row",
    ["host/teams", "host/sync"],
    ["host/sync", "host/datatypes"],
    ["host/datatypes", "host/teams"],
  ],
  [
    "two sub-folders",
    ["transport/net/links", "transport/net/protocol"],
    ["transport/net/protocol", "transport/net/links"],
  ],
  ["a folder and its sub-folder", ["host/abi", "host/abi/module"], ["host/abi/module", "host/abi"]],
  ["two folders, by way of a sub-folder", ["host/cli", "host/node"], ["host/node/cluster", "host/cli"]],
  ["folders of two trees", ["web", "host/browser"], ["host/browser", "web"]],
])("a cycle of %s is reported at each of its imports", async (_, ...pairs) => {
  const files = importing(...pairs.map(([from, to]) => [`${from}/a.ts`, `${to}/b.js`]));
  expect(await complaints(files)).toEqual(pairs.map(() => expect.stringContaining("closes a cycle")));
});

test("source outside the layout is refused, and so is an import of it", async () => {
  const files = { "host/a.ts": "", "host/new/a.ts": "", "lib/a.js": "", ...importing(["web/a.ts", "test/a.js"]) };
  expect(await complaints(files)).toEqual([
    "host/a.ts: host is not in the layout of eslint.config.js.",
    "host/new/a.ts: host/new is not in the layout of eslint.config.js.",
    "lib/a.js: lib is not in the layout of eslint.config.js.",
    "web/a.ts: test is not in the layout of eslint.config.js.",
  ]);
});

test("a file that a page may load imports nothing of Node's, nor a file that does", async () => {
  const files = {
    "host/base/a.ts": 'import "fs";',
    "transport/net/a.ts": 'import "ws";',
    ...importing(["host/job/a.ts", "transport/net/links/node-link.js"], ["host/browser/a.ts", "host/node/a.js"]),
    ...importing(["web/a.ts", "toolchain/a.js"]),
  };
  expect(await complaints(files)).toEqual(Array(5).fill(expect.stringContaining("Only files named for Node")));
});

test("imports that follow the layout pass", async () => {
  const files = {
    ...importing(["host/sync/a.ts", "host/teams/a.js"], ["host/teams/a.ts", "transport/shm/a.js"]),
    ...importing(["host/abi/a.ts", "host/abi/module/a.js"], ["host/abi/module/a.ts", "host/base/a.js"]),
    ...importing(["host/cli/a.ts", "toolchain/a.js"], ["test/a.js", "host/node/a.js"]),
    "host/base/a.ts": 'import "./b.js";',
    "host/base/b.ts": 'import "./a.js";',
    "toolchain/a.ts": 'import "node:fs";',
    "transport/net/links/node-link.ts": 'import "ws";',
  };
  expect(await complaints(files)).toEqual([]);
});
