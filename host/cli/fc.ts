import { dirname } from "node:path";
import { fc as compile, LOOSE_CALLS } from "../../toolchain/fortran/fc.js";

const HELP = `Usage: coarray fc [GFORTRAN ARGS...] [-o OUT]

Compiles and links Fortran with coarrays and MPI, as caf and mpifort do, for \`coarray run\`. It takes gfortran's
arguments, such as -c, -I, -J, -D, -O, -g and -fcheck=all, and C files, objects and archives.
It adds -O2 and -fcoarray=lib.

  -fopenmp                     OpenMP, with one thread
  -lblas, -llapack             the reference libraries, after \`coarray setup lapack\`
  -Wl,-z,stack-size=BYTES      the stack of each image (default 8 MiB)

An output that is not named *.wasm can be executed, on one image.
It needs gfortran 12, 13 or 14, GCC's source and clang, and says how to get what is missing. The first use builds
libgfortran. COARRAY_FC, COARRAY_GCC_SOURCE and COARRAY_CC name the three, if the system's are not the ones.`;

export async function fc(args: string[]): Promise<number> {
  if (!args.includes("--help") && !args.includes("-h")) return compile(args);
  console.log(HELP);
  return 0;
}

/** As MPICH's does, it lets a file pass buffers of two types to one procedure, wherever mpif.h is included. */
export const mpifort = (args: string[]): Promise<number> => fc(args.length === 0 ? args : [LOOSE_CALLS, ...args]);

/** For `coarray run app.f90`, whose last argument is the module: the .mod files go beside that, not among the user's. */
export const fcAlone = (args: string[]): Promise<number> => compile([`-J${dirname(args.at(-1)!)}`, ...args]);
