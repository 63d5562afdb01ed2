import { spawnSync } from "node:child_process";
import { checkLinker, findToolchain, keepNames, withLibrary } from "./clang.js";
import { UsageError } from "./command.js";

const HELP = `Usage: coarray cc [CLANG ARGS...] -o OUT.wasm

Compiles and links OpenSHMEM 1.5 programs in C, as oshcc does, for \`coarray run\`. It runs clang with wasi-libc,
and adds -O2, SIMD, <shmem.h> and the library. Later arguments take precedence, such as:

  -O0                          no optimisation
  -Wl,-z,stack-size=BYTES      the stack of each image (default 8 MiB)
  -Wl,--max-memory=BYTES       static data, stack and malloc of each image (default 1 GiB)

COARRAY_CC names the clang to use, if the newest on PATH is not the one.`;

/** The parts of POSIX that wasi-libc imitates on request. */
const EMULATED = ["getpid", "mman", "process-clocks", "signal"];

const COMPILE = [
  "-O2",
  // An image has one thread. With atomics on, errno would be thread-local here and not in wasi-libc, and fail to link.
  "-D_Thread_local=",
  "-Dthread_local=",
  ...EMULATED.map((part) => `-D_WASI_EMULATED_${part.toUpperCase().replace("-", "_")}`),
];

// With the stack first, an overflow traps and overwrites nothing. wasi-libc was not built for shared memory, which is
// harmless on one thread.
const LINK = [
  "-Wl,--import-memory,--shared-memory,--no-check-features,--export-table,--stack-first",
  `-Wl,-z,stack-size=${2 ** 23},--max-memory=${2 ** 30}`,
];
const LIBRARIES = ["-lc-printscan-long-double", "-lm", ...EMULATED.map((part) => `-lwasi-emulated-${part}`)];

const STOPS_EARLY = /^(-[cSE]|-MM?|-fsyntax-only|--version|-dump.*|--?print-.*)$/;

export async function cc(args: string[]): Promise<number> {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(HELP);
    return 0;
  }
  if (args.length === 0) throw new UsageError("name the files to compile");
  const toolchain = findToolchain();
  const clang = (...rest: string[]): number =>
    spawnSync(toolchain.clang, [...toolchain.flags, ...COMPILE, ...rest], { stdio: "inherit" }).status ?? 1;
  if (args.some((arg) => STOPS_EARLY.test(arg))) return clang(...args);

  const output = args.some((arg) => arg.startsWith("-o")) ? [] : ["-o", "a.wasm"];
  const status = withLibrary(toolchain, (library) =>
    clang(...LINK, ...keepNames(toolchain), ...args, "-x", "none", ...library, ...LIBRARIES, ...output),
  );
  if (status !== 0) checkLinker(toolchain);
  return status;
}
