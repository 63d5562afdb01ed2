import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkInstalled, copyOfCheckout, npm } from "./installed.js";
import { folderWith, ROOT } from "./support.js";

test("installed from `npm pack`, the package runs a program, and has its types", async () => {
  // Packing runs `prepare`, which must not rebuild the dist/ that other tests are using.
  const copy = copyOfCheckout(["dist"]);
  const manifest = JSON.parse(readFileSync(join(copy, "package.json"), "utf8"));
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const project = folderWith({ "package.json": "{}" });
  const [{ filename }] = JSON.parse(await npm(copy, "pack", "--json", "--pack-destination", project));
  await npm(project, "install", `./${filename}`);
  await checkInstalled(project);

  expect(existsSync(join(project, "node_modules/coarray", manifest.exports["."].types))).toBe(true);
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const typeRoots = join(ROOT, "node_modules/@types");
  writeFileSync(join(project, "package.json"), '{"type":"module"}');
  execFileSync(process.execPath, [tsc, "--typeRoots", typeRoots], { cwd: project, stdio: "inherit" });
}, 300_000);
