// `coarray run app.c`: a program that is given as source is compiled for this one run.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { FORTRAN_SOURCE } from "../../toolchain/fortran/arguments.js";
import { isFile } from "../node/resolve.js";
import type { Command } from "./command.js";

const COMPILERS: [extension: RegExp, load: () => Promise<Command>][] = [
  [/\.(c|cc|cpp|cxx|C)$/, async () => (await import("./cc.js")).cc],
  [FORTRAN_SOURCE, async () => (await import("./fc.js")).fcAlone],
];

/** The program to run in the place of `program`. */
export async function compileFirst(program: string): Promise<string> {
  const compile = await COMPILERS.find(([extension]) => extension.test(program))?.[1]();
  if (compile === undefined || !isFile(program)) return program;
  const folder = mkdtempSync(join(tmpdir(), "coarray-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const module = join(folder, `${parse(program).name}.wasm`);
  if ((await compile([program, "-o", module])) !== 0) throw new Error(`${program} does not compile`);
  return module;
}
