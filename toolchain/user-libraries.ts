// The libraries that a command line names. Build systems find the host's, and name its folders, so the search is ours.

import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { isForHost } from "./archive.js";
import type { Toolchain } from "./clang.js";

/** What every link has already, under the names that it has on a host. */
const BUILT_IN = /^(c|m|mvec|rt|dl|util|pthread|atomic|gcc(_s|_eh)?|(std)?c\+\+(abi)?|[gi]?omp5?|oshmem|sma|shmem)$/;
/** Every link has MPI too, but a program may bring a library of its own under one of these names. */
const MPI = /^(mpi(ch(cxx|fort)?|cxx|fort|_\w+)?|open-(rte|pal))$/;
const FORTRAN = /^(gfortran|quadmath|caf_\w+|opencoarrays_mod|mpi(ch)?fort|mpi_(mpifh|usempi\w*))$/;
const LAPACK = /^(lapack|(ref|open|flexi)?blas|tmglib)$/;

const LIBRARY_FILE = /^lib(.+?)\.(a|so(\.\d+)*)$/;

export interface LinkLine {
  /** Without `-L` and `-l`: each library is a path. */
  readonly args: string[];
  /** Which of the project's optional libraries were named. */
  readonly wants: Set<"fortran" | "lapack">;
}

/** Whether an argument names an object or a library. */
export const isLinkerInput = (arg: string): boolean => !arg.startsWith("-") && /\.(o|obj|lo|a|so(\.\d+)*)$/.test(arg);

export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** Throws for a library that exists only for the host. */
export function resolveLibraries(given: readonly string[], { libraryFolder }: Toolchain): LinkLine {
  const words = given.flatMap((arg, k) =>
    /^-[Ll]$/.test(arg)
      ? []
      : [/^-[Ll]$/.test(given[k - 1]) ? given[k - 1] + arg : arg.replace(/^-Wl,(-[Ll][^,]+)$/, "$1")],
  );
  const folders = [...words.filter((word) => word.startsWith("-L")).map((word) => word.slice(2)), libraryFolder];
  const wants: LinkLine["wants"] = new Set();

  function choose(name: string, candidates: string[], spelling: string): string[] {
    if (BUILT_IN.test(name)) return [];
    const present = candidates.filter(isFile);
    const usable = present.find((path) => !isForHost(path));
    if (usable !== undefined) return [usable];
    if (FORTRAN.test(name) || LAPACK.test(name)) wants.add(LAPACK.test(name) ? "lapack" : "fortran");
    else if (!MPI.test(name)) {
      const problem =
        present.length > 0 ? `${present[0]} was compiled for the host` : `cannot find ${spelling} for WebAssembly`;
      throw new Error(
        `${problem}. Build it from its source with CC="coarray cc" FC="coarray fc" (for fpm, FPM_CC and FPM_FC)` +
          (spelling.startsWith("-l") ? ", and name its folder with -L" : ""),
      );
    }
    return [];
  }

  const args = words.flatMap((word, k) => {
    if (word.startsWith("-L")) return [];
    if (word.startsWith("-l")) {
      const files = word.startsWith("-l:") ? [word.slice(3)] : ["so", "a"].map((end) => `lib${word.slice(2)}.${end}`);
      const candidates = folders.flatMap((folder) => files.map((file) => join(folder, file)));
      return choose(LIBRARY_FILE.exec(files[0])?.[1] ?? "", candidates, word);
    }
    if (!isLinkerInput(word) || /^(-o|--output|-M[FTQ])$/.test(words[k - 1])) return [word];
    const name = LIBRARY_FILE.exec(basename(word))?.[1];
    // The linker says what is missing.
    if (isFile(word) ? !isForHost(word) : name === undefined) return [word];
    return choose(name ?? "", [word], word);
  });
  return { args, wants };
}
