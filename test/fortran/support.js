import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { coarray, folder, inRepository, needsClang, overSockets, save } from "../abi/support.js";
import { needs } from "../support/tools.js";

export const GFORTRAN = process.env.COARRAY_FC ?? "gfortran";

/** Images and processes: threads alone, processes that share memory, and a mix of threads and sockets. */
export const PLACEMENTS = [
  [3, 1],
  [3, 3],
  [5, overSockets(2)],
];

export const program = (name) => inRepository(`test/fortran/programs/${name}`);

/** The arguments that give a program the `heap_in_use` of checks.f90. */
export const COUNTING_HEAP = [
  program("heap.c"),
  ...["malloc", "calloc", "realloc", "free"].map((name) => `-Wl,--wrap=${name}`),
];

/** Whether `coarray fc` has its tools. If so, the file's tests start with a warm cache. */
export function needsFortran() {
  if (!needs(GFORTRAN, "g++") || !needsClang()) return false;
  const ask = (flag) => execFileSync(GFORTRAN, [flag], { encoding: "utf8" }).trim();
  const major = parseInt(ask("-dumpversion"));
  const packages = {
    [`gcc-${major}-plugin-dev`]: join(ask("-print-file-name=plugin"), "include"),
    // The source of a gfortran that COARRAY_FC names comes from `coarray setup fortran`.
    ...(!process.env.COARRAY_FC && {
      [`gcc-${major}-source`]: process.env.COARRAY_GCC_SOURCE ?? `/usr/src/gcc-${major}`,
    }),
  };
  if (!needs(Object.keys(packages).filter((name) => !existsSync(packages[name])))) return false;
  beforeAll(async () => {
    expect(await coarray(["fc", save("empty.f90", "end\n"), "-o", "empty.wasm"])).toMatchObject({ code: 0 });
  }, 600_000);
  return true;
}

/** The output of the program that gfortran itself builds, for one image. */
export function native(args, input = "") {
  execFileSync(GFORTRAN, ["-fcoarray=single", "-w", ...args, "-o", "native"], { cwd: folder, stdio: "pipe" });
  // From a file: a pipe breaks if the program ends before its input is written.
  return execFileSync("sh", ["-c", `./native < ${save("input.txt", input)}`], { cwd: folder, encoding: "utf8" });
}
