import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { run } from "./run.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
// Inside the package, so that TypeScript finds "coarray" through the package's own exports.
const folder = join(root, "build", "tutorial");
const page = readFileSync(join(root, "docs/guide/tutorial.md"), "utf8");
const blocks = (language) => [...page.matchAll(new RegExp(`^\`\`\`${language}\\n(.*)\\n([^]*?)^\`\`\``, "gm"))];
const programs = blocks("ts").map(([, title, source]) => ({ name: title.replace("// ", ""), source }));
const sessions = blocks("console").map(([, command, output]) => ({ command, output }));

beforeAll(() => {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const { name, source } of programs) writeFileSync(join(folder, name), source);
});

test("the tutorial runs each of its programs", () => {
  expect(programs.length).toBeGreaterThan(0);
  const named = sessions.map(({ command }) => command.split(" ").at(-1));
  expect(new Set(named)).toEqual(new Set(programs.map(({ name }) => name)));
});

test.each(sessions)("$command", async ({ command, output }) => {
  const [, images, processes, name] = command.match(/^\$ npx coarray run -n (\d+) (?:--procs (\d+) )?(\S+)$/);
  const outcome = await run(join(folder, name), { images, processes });
  expect(outcome).toEqual({ exitCode: 0, lines: output.trimEnd().split("\n") });
});

test("the tutorial, the examples and the benchmarks type-check against the package's declarations", () => {
  const include = [".", "../../examples/*.ts", "../../examples/kernel", "../../examples/server", "../../bench/typescript"];
  const config = { extends: "../../examples/tsconfig.json", include };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [tsc, "-p", folder], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
