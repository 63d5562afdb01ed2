import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { needsClang } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";
import { ROOT } from "../job/support.js";
import { needsCompiler, PAGES, runSessions } from "./pages.js";

for (const page of PAGES.filter((page) => page.sessions.length > 0 && needsCompiler(page))) {
  const hasTools = page.sessions.join().includes(".f90") ? needsFortran() : needsClang();
  describe.runIf(hasTools)(page.path, { timeout: 300_000 }, () => {
    test("its examples print what it shows", () => runSessions(page));
  });
}

test("the docs, the examples and the benchmarks type-check against the package's declarations", () => {
  // Inside the package, so that TypeScript finds "coarray" through the package's own exports.
  const folder = join(ROOT, "build/docs");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const { path, files } of PAGES) {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, `${basename(path)}-${name}`), text);
  }
  const others = ["examples/*.ts", "examples/kernel", "examples/server", "bench/typescript"];
  const include = ["*.ts", ...others.map((path) => `../../${path}`)];
  const config = { extends: "../../examples/tsconfig.json", include, exclude: ["*.as.ts"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [tsc, "-p", folder], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
