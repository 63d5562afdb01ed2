import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { CLI } from "../support/cli.js";
import { folder } from "./support.js";

/**
 * Runs a script in a fresh folder that has `files`, with `coarray` and the commands of `coarray bin` on PATH. Resolves
 * to its sorted output.
 */
export async function shell(script, files = {}) {
  const cwd = mkdtempSync(join(folder, "project-"));
  const all = { "bin/coarray": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, ...files };
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text, { mode: 0o755 });
  }
  const commands = execFileSync(process.execPath, [CLI, "bin"], { encoding: "utf8" }).trim();
  const env = { ...process.env, PATH: [join(cwd, "bin"), commands, process.env.PATH].join(delimiter) };
  const { stdout } = await promisify(execFile)("sh", ["-ec", script], { cwd, env }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout.split("\n").slice(0, -1).sort();
}
