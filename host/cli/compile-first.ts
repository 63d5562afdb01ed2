// `coarray run app.c`: a program that is given as source is compiled for this one run.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { SOURCE } from "../../toolchain/flags.js";
import { FORTRAN_SOURCE } from "../../toolchain/fortran/arguments.js";
import { isFile } from "../node/resolve.js";

export function languageToCompile(program: string): "c" | "fortran" | undefined {
  if (!isFile(program)) return undefined;
  return SOURCE.test(program) ? "c" : FORTRAN_SOURCE.test(program) ? "fortran" : undefined;
}

/** The program to run in the place of `program`. With `check`, Fortran checks its subscripts. */
export async function compileFirst(program: string, check = false): Promise<string> {
  const language = languageToCompile(program);
  if (language === undefined) return program;
  const compile = language === "c" ? (await import("./cc.js")).cc : (await import("./fc.js")).fcAlone;
  const folder = mkdtempSync(join(tmpdir(), "coarray-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const module = join(folder, `${parse(program).name}.wasm`);
  const flags = check && language === "fortran" ? ["-fcheck=bounds"] : [];
  if ((await compile([...flags, program, "-o", module])) !== 0) throw new Error(`${program} does not compile`);
  return module;
}
