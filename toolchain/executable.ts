// Scripts that start this copy of the command line.

import { fileURLToPath } from "node:url";
import { LAUNCHER_START } from "../host/wasm/layout.js";

const CLI = fileURLToPath(new URL("cli.js", import.meta.url));

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Lines of shell that become `coarray` with `args`. On another machine, they take the one on PATH. */
export function execCommandLine(args: string): string {
  const [node, cli] = [process.execPath, CLI].map(quote);
  return `[ -x ${node} ] && [ -f ${cli} ] && exec ${node} ${cli} ${args}\nexec coarray ${args}\n`;
}

/** The module behind a script that runs it on one image, as a native coarray program runs without its launcher. */
export function executable(module: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(LAUNCHER_START + execCommandLine('run -n 1 -- "$0" "$@"')), module]);
}
