// The test programs of autoconf and CMake. These learn whether a function exists by calling it with the wrong
// signature, and whether they cross-compile by executing what they have linked.

import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("cli.js", import.meta.url));

export function isProbe(args: readonly string[]): boolean {
  return args.some((arg) => /^(conftest(\.\w+)?|cmTC_\w+)$/.test(basename(arg)));
}

/** Puts a shell script before the module, which runs it on one image. */
export function makeExecutable(module: string): void {
  const quote = (path: string): string => `'${path.replaceAll("'", "'\\''")}'`;
  const script = `#!/bin/sh
tail -n +5 "$0" > "$0.$$.wasm"
${quote(process.execPath)} ${quote(CLI)} run -n 1 "$0.$$.wasm" "$@"
status=$?; rm -f "$0.$$.wasm"; exit $status
`;
  writeFileSync(module, Buffer.concat([Buffer.from(script), readFileSync(module)]));
}
