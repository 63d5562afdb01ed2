import { execFileSync } from "node:child_process";
import { cpSync, existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { cli, folderWith, ROOT, start } from "./support.js";

export async function npm(cwd, ...args) {
  const env = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS || process.env.COARRAY_NPM_CA_CERTS };
  const flags = ["--no-audit", "--no-fund", "--prefer-offline"];
  const { code, stdout, stderr } = await start("npm", [...args, ...flags], { cwd, env }).done;
  expect(code, stderr).toBe(0);
  return stdout;
}

export const npx = (cwd, ...args) => start("npx", ["--no", "--loglevel=error", "coarray", ...args], { cwd }).done;

/** The files that git tracks, as they are now, and the `extra` ones. */
export function copyOfCheckout(extra = []) {
  const copy = folderWith();
  const tracked = execFileSync("git", ["ls-files", "-z"], { cwd: ROOT, encoding: "utf8" }).split("\0").slice(0, -1);
  for (const name of [...tracked, ...extra]) {
    if (existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  }
  return copy;
}

/** A file with two names, as esbuild's binary has, counts once. */
function bytesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) => lstatSync(join(folder, name)));
  return [...new Map(files.map(({ ino, size }) => [ino, size])).values()].reduce((sum, size) => sum + size, 0);
}

/** Does what a new user would, in a project that has the package. */
export async function checkInstalled(cwd) {
  expect((await npx(cwd, "init")).code).toBe(0);
  const success = { code: 0, stdout: expect.stringContaining("the numbers add up to 6\n"), stderr: "" };
  expect(await npx(cwd, "run", "-n", 4, "--procs", 2, "main.ts")).toEqual(success);
  const heat = await npx(cwd, "run", "-n", 2, "node_modules/coarray/examples/heat.ts", 32, 10);
  expect(heat).toEqual({ code: 0, stdout: expect.stringContaining("checksum"), stderr: "" });
  expect(heat).toEqual(await cli(["run", "-n", 2, join(ROOT, "examples/heat.ts"), 32, 10]).done);
  expect(bytesIn(join(cwd, "node_modules"))).toBeLessThan(35e6);
  const script = 'import { launch } from "coarray"; await launch("main.ts", { images: 4 });';
  expect(await start(process.execPath, ["--input-type=module", "-e", script], { cwd }).done).toEqual(success);
}
