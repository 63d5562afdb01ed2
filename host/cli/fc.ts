import { dirname } from "node:path";
import { fc as compile } from "../../toolchain/fortran/fc.js";

const HELP = `Usage: coarray fc [GFORTRAN ARGS...] -o OUT.wasm

Compiles and links coarray Fortran, as OpenCoarrays' caf does, for \`coarray run\`. It takes gfortran's arguments,
such as -c, -I, -J, -D, -O, -g and -fcheck=all, and C files, objects and archives. It adds -O2 and -fcoarray=lib.

  -Wl,-z,stack-size=BYTES      the stack of each image (default 8 MiB)
  -Wl,--max-memory=BYTES       all of an image's memory but its coarrays (default 1 GiB)

It needs gfortran 12, 13 or 14, GCC's source and clang, and says how to install what is missing. The first use builds
libgfortran. COARRAY_FC, COARRAY_GCC_SOURCE and COARRAY_CC name the three, if the system's are not the ones.`;

export async function fc(args: string[]): Promise<number> {
  if (!args.includes("--help") && !args.includes("-h")) return compile(args);
  console.log(HELP);
  return 0;
}

/** For `coarray run app.f90`, whose last argument is the module: the .mod files go beside that, not among the user's. */
export const fcAlone = (args: string[]): Promise<number> => compile([`-J${dirname(args.at(-1)!)}`, ...args]);
