import { spawn } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect } from "vitest";
import loadWabt from "wabt";
import { CLI } from "../support/cli.js";
import { needs } from "../support/tools.js";

const wabt = await loadWabt();
let made = 0;

export const folder = mkdtempSync(join(tmpdir(), "coarray-abi-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export function needsClang() {
  const versioned = readdirSync("/usr/bin").find((name) => /^clang-\d+$/.test(name));
  return needs(process.env.COARRAY_CC ?? versioned ?? "clang");
}

/** Runs the command line. `lines` is the standard output, sorted. */
export function coarray(args, { input = "", env, node = process.execPath } = {}) {
  const child = spawn(node, [CLI, ...args.map(String)], { cwd: folder, env: { ...process.env, ...env } });
  const result = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (result[name] += text));
  child.stdin.on("error", () => undefined).end(input);
  return new Promise((resolve) =>
    child.on("close", (code) => {
      resolve({ ...result, code, lines: result.stdout.split("\n").slice(0, -1).sort() });
    }),
  );
}

/** A number of processes that talk as if each had a host of its own. A bare number of them share memory. */
export const overSockets = (processes) => `${processes} --transport websocket`;
export const EVERY_REACH = [1, 2, overSockets(2)];

export function run(program, images, processes = 1, args = [], options = {}) {
  const placement = `-n ${images} --procs ${processes}`.split(" ");
  return coarray(["run", "--timeout", 50, ...placement, program, ...args], options);
}

/** `command` is "cc" or "build". Returns the module's path. */
export async function compile(command, ...args) {
  const output = join(folder, `${++made}.wasm`);
  expect(await coarray([command, "-o", output, ...args])).toMatchObject({ code: 0, stderr: "" });
  return output;
}

export function save(name, contents) {
  writeFileSync(join(folder, name), contents);
  return name;
}

export function assemble(text, features = {}) {
  const module = wabt.parseWat("test.wat", text, { threads: true, ...features });
  return module.toBinary({ write_debug_names: true }).buffer;
}

export const saveWat = (text) => save(`${++made}.wasm`, assemble(text));
