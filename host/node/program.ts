// The kinds of program, as a process prepares them. worker.ts has the matching table of runners.

import { closeSync, openSync, readSync, realpathSync } from "node:fs";
import { extname, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { invalid } from "../job/options.js";
import type { Program } from "../job/process.js";
import { isFile, readText } from "./resolve.js";
import type { NodeSpec } from "./spec.js";
import { isTypeScript, transform } from "./transform.js";

function prepareScript({ program: url }: NodeSpec): Program {
  // Compiled while the workers start.
  if (isTypeScript(url)) void transform(url, readText(new URL(url)));
  return {};
}

const KINDS: Record<string, (spec: NodeSpec, images: number) => Program | Promise<Program>> = {
  ".ts": prepareScript,
  ".mts": prepareScript,
  ".js": prepareScript,
  ".mjs": prepareScript,
  ".wasm": async (spec, images) => (await import("./run-guest.js")).prepareGuest(spec, images),
};

/** Its extension. A build system may give a module any name, so that is also known by its first bytes. */
export function kindOf(path: string): string {
  if (Object.hasOwn(KINDS, extname(path))) return extname(path);
  const [fd, magic] = [openSync(path, "r"), Buffer.alloc(4)];
  readSync(fd, magic);
  closeSync(fd);
  return String(magic) === "\0asm" ? ".wasm" : extname(path);
}

/** The URL of a program that the user has named by path or by URL. */
export function locateProgram(program: unknown): string {
  if (typeof program !== "string" && !(program instanceof URL)) {
    throw invalid("the program must be a path or a file URL");
  }
  const isUrl = program instanceof URL || /^[a-z]{2,}:\/\//.test(program);
  if (isUrl && !String(program).startsWith("file:")) throw invalid(`the program must be a file, not ${program}`);
  const path = isUrl ? fileURLToPath(program) : resolve(program);
  if (!isFile(path)) throw invalid(`cannot find the program ${path}`);
  const real = realpathSync(path);
  const ending = kindOf(real);
  if (/^\.m?[jt]s$/i.test(ending) && !Object.hasOwn(KINDS, ending)) {
    throw invalid(`cannot run ${path}: the name of such a program ends in ${ending.toLowerCase()}, not ${ending}`);
  }
  if (!Object.hasOwn(KINDS, ending)) {
    throw invalid(
      `cannot run ${path}: a program is a Wasm module, or its name ends in one of ${Object.keys(KINDS).join(", ")}`,
    );
  }
  return pathToFileURL(real).href;
}

export async function prepareProgram(spec: NodeSpec, images: number): Promise<Program> {
  return KINDS[kindOf(fileURLToPath(spec.program))](spec, images);
}
