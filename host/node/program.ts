// The kinds of program, and finding one.

import { closeSync, openSync, readSync, realpathSync } from "node:fs";
import { extname, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { hasLauncher, LAUNCHER_START } from "../wasm/layout.js";
import { invalid } from "../job/options.js";
import { isFile } from "./resolve.js";

const KINDS = [".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx", ".wasm"];

/** The extension that says how to run a file. A module may have any name, so it is also known by its first bytes. */
export function kindOf(path: string): string {
  if (KINDS.includes(extname(path))) return extname(path);
  const [fd, magic] = [openSync(path, "r"), Buffer.alloc(LAUNCHER_START.length)];
  readSync(fd, magic);
  closeSync(fd);
  return String(magic).startsWith("\0asm") || hasLauncher(magic) ? ".wasm" : extname(path);
}

/** The URL of a program that the user has named by path or by URL. */
export function locateProgram(program: unknown): string {
  if (typeof program !== "string" && !(program instanceof URL)) {
    throw invalid("the program must be a path or a file URL");
  }
  const isUrl = program instanceof URL || /^[a-z]{2,}:\/\//.test(program);
  if (isUrl && !String(program).startsWith("file:")) throw invalid(`the program must be a file, not ${program}`);
  const named = isUrl ? fileURLToPath(program) : resolve(program);
  // As in an import, x.js may stand for x.ts: one name then serves before and after a build.
  const path = [named, named.replace(/\.([cm]?)js(x?)$/, ".$1ts$2")].find(isFile);
  if (path === undefined) throw invalid(`cannot find the program ${named}`);
  const real = realpathSync(path);
  const ending = kindOf(real);
  if (KINDS.includes(ending.toLowerCase()) && !KINDS.includes(ending)) {
    throw invalid(`cannot run ${path}: the name of such a program ends in ${ending.toLowerCase()}, not ${ending}`);
  }
  if (!KINDS.includes(ending)) {
    throw invalid(`cannot run ${path}: a program is a Wasm module, or its name ends in one of ${KINDS.join(", ")}`);
  }
  return pathToFileURL(real).href;
}

export function isCompiled(url: string): boolean {
  return kindOf(fileURLToPath(url)) === ".wasm";
}
