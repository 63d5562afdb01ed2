import { cc as compile } from "../../toolchain/cc.js";
import { UsageError } from "./command.js";

const HELP = `Usage: coarray cc [CLANG ARGS...] [-o OUT]

Compiles and links MPI 3.1 and OpenSHMEM 1.6 programs in C and C++, as mpicc and oshcc do, for \`coarray run\`. It
runs clang with wasi-libc, and adds -O2, SIMD, <mpi.h>, <shmem.h> and the libraries. Later arguments win, such as:

  -shared                      a kernel for loadKernel; or, with an output named *.so, a static library
  -O0                          no optimisation
  -fopenmp                     OpenMP, with one thread
  -Wl,-z,stack-size=BYTES      the stack of each image (default 8 MiB, and 1 MiB in a kernel)

An output that is not named *.wasm can be executed, on one image.
COARRAY_CC names the clang to use, if the newest on PATH is not the one.`;

export async function cc(args: string[]): Promise<number> {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(HELP);
    return 0;
  }
  if (args.length === 0) throw new UsageError("name the files to compile");
  return compile(args, async (wants) => {
    if (wants.size === 0) return [];
    const { prepareRuntime } = await import("../../toolchain/fortran/runtime.js");
    const { fortranLibraries } = await import("../../toolchain/fortran/link.js");
    return fortranLibraries(await prepareRuntime(), wants);
  });
}
