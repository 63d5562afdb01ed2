import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli.js");
export const INDEX = new URL("../../dist/index.js", import.meta.url).href;

/** One line, so that the first line of a test's own text is line 1 too. */
export const PRELUDE =
  'import * as coarray from "coarray"; const world = await coarray.init(); const { image, size } = world; ';

/** A folder with these files, which lasts as long as the test. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "coarray-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** A folder whose main.ts is `body`, with `coarray`, `world`, `image` and `size` in scope. */
export function program(body) {
  return folderWith({ "main.ts": PRELUDE + body });
}

/** Starts a process in a group of its own, which is killed when the test ends. */
export function start(command, args, { cwd, env, input } = {}) {
  const child = spawn(command, args.map(String), { cwd, env: { ...process.env, ...env }, detached: true });
  const handle = { child, stdout: "", stderr: "" };
  let over = false;
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (handle[name] += text));
  child.stdin.on("error", () => undefined);
  if (input !== undefined) child.stdin.end(input);
  handle.done = new Promise((resolve, reject) =>
    child.on("error", reject).on("close", (code, signal) => {
      over = true;
      resolve({ code: code ?? signal, stdout: handle.stdout, stderr: handle.stderr });
    }),
  );
  /** The match, once the output has one. */
  handle.seen = (pattern) =>
    until(() => {
      const match = pattern.exec(handle.stdout + handle.stderr);
      if (match === null && over) throw new Error(`ended without ${pattern}:\n${handle.stdout}${handle.stderr}`);
      return match;
    });
  onTestFinished(() => {
    try {
      if (!over) process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      // It has just ended, and its pipes have yet to say so.
      if (error.code !== "ESRCH") throw error;
    }
  });
  return handle;
}

export function cli(args, options) {
  return start(process.execPath, [CLI, ...args], options);
}

/** Starts `coarray run FLAGS main.ts` on `program(body)`. */
export function job(flags, body, options) {
  return cli(["run", ...flags.split(" "), "main.ts"], { cwd: program(body), ...options });
}

export function run(flags, body, options) {
  return job(flags, body, options).done;
}

export async function until(look, milliseconds = 30_000) {
  for (const deadline = Date.now() + milliseconds; Date.now() < deadline; await delay(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`still waiting for ${look}`);
}

/** A process that only waits for its parent to collect it is not alive. */
export function isAlive(pid) {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}

export function residentMiB(pid) {
  return Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

export function linesOf(text) {
  return text.split("\n").slice(0, -1);
}

/** Program text that makes image 0 print the process id of each image, for `pidsOf`. */
export const SHOW_PIDS = "const pids = world.allGather(process.pid); if (image === 0) console.log(`pids ${pids}.`); ";

export async function pidsOf(handle) {
  return (await handle.seen(/pids ([\d,]+)\./))[1].split(",").map(Number);
}

/** Two images that share a process, and two that do not. */
export const PLACEMENTS = ["-n 2", "-n 2 --procs 2"];

/** By rank, the ids of the job's processes that `parent` has started, and that have begun to run. */
export function processesOf(parent) {
  const read = (path) => {
    try {
      return readFileSync(`/proc/${path}`, "utf8");
    } catch {
      return ""; // It has just ended.
    }
  };
  const children = read(`${parent}/task/${parent}/children`).split(" ").filter(Boolean);
  const ranks = children.map((pid) => [/^coarray process (\d+)/.exec(read(`${pid}/cmdline`))?.[1], pid]);
  return new Map(ranks.filter(([rank]) => rank !== undefined).map((pair) => pair.map(Number)));
}
