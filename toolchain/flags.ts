// What every compilation and every link is given, before the user's own arguments.

import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { FLUSH, STACK_POINTER } from "../host/wasm/layout.js";
import { stackAfterData, type Toolchain } from "./clang.js";
import { ALL_BYTES } from "./program-layout.js";

/** The sources of the libraries that programs are linked with. */
export const GUEST = fileURLToPath(new URL("../guest", import.meta.url));
/** The sources of MPI's bindings that the build generates, and among them the headers that programs include. */
export const MPI_SOURCES = fileURLToPath(new URL("../dist/mpi", import.meta.url));
export const MPI_HEADERS = join(MPI_SOURCES, "include");

/** An argument that names a file of C or C++. */
export const SOURCE = /^[^-].*\.(c|cc|cpp|cxx|c\+\+|C)$/;

/** It ends the name of the producer in DWARF, and so tells the user's units from those of the system's libraries. */
export const USER_CODE = "for-coarray";

/** The parts of POSIX that wasi-libc imitates on request. */
const EMULATED = ["getpid", "mman", "process-clocks", "signal"];

/** Clang refuses these in C, and the gcc behind most `oshcc`s only warns. */
const OLD_C = [
  "implicit-function-declaration",
  "implicit-int",
  "int-conversion",
  "incompatible-pointer-types",
  "incompatible-function-pointer-types",
  "return-type",
  "return-mismatch",
];

/** For `setjmp` and `longjmp`. Only the functions that call them change. */
export const JUMPS = quietly(["-mllvm", "-wasm-enable-sjlj"]);

/** A variable has its room for all of its scope, as with GCC. The checker relies on that to tell whose a buffer is. */
const WHOLE_SCOPES = quietly(["-mllvm", "-stackcoloring-lifetime-start-on-first-use=false"]);

export function compileFlags({ flags, headers }: Toolchain): string[] {
  return [
    ...flags,
    "-O2",
    ...quietly([
      `-I${join(GUEST, "shmem/include")}`,
      `-I${join(GUEST, "openmp/include")}`,
      // A program may bring an mpi.h of its own, as some do that can be built for one process.
      `-isystem${MPI_HEADERS}`,
      "-nostdlibinc",
      // A function that takes stack must move the stack pointer, since that is where an overflow is caught.
      ...["-Xclang", "-disable-red-zone"],
      // A kernel exports what is visible.
      "-fvisibility=default",
      `-isystem${join(GUEST, "libc/include/c++")}`,
      ...headers.cxx.flatMap((folder) => ["-stdlib++-isystem", folder]),
      ...[join(GUEST, "libc/include"), ...headers.c].flatMap((folder) => ["-idirafter", folder]),
      ...EMULATED.map((part) => `-D_WASI_EMULATED_${part.toUpperCase().replace("-", "_")}`),
      ...["-g", "-fdebug-default-version=4", "-Xclang", "-dwarf-debug-flags", "-Xclang", USER_CODE],
      "-Wno-unknown-warning-option",
      ...OLD_C.map((warning) => `-Wno-error=${warning}`),
    ]),
  ];
}

/** For arguments that not every run of clang needs. */
function quietly(args: string[]): string[] {
  return ["--start-no-unused-arguments", ...args, "--end-no-unused-arguments"];
}

/** Runs clang on a user's files. */
export function spawnClang(toolchain: Toolchain, args: readonly string[], options?: SpawnSyncOptions) {
  const all = [...compileFlags(toolchain), ...JUMPS, ...WHOLE_SCOPES, ...args];
  return spawnSync(toolchain.clang, all, { stdio: "inherit", maxBuffer: Infinity, ...options });
}

/** Returns the exit code of `spawnClang`. */
export const runClang = (...call: Parameters<typeof spawnClang>): number => spawnClang(...call).status ?? 1;

/** wasi-libc was not built for shared memory, which is harmless on one thread. */
const sharedMemory = (most: number) => `-Wl,--import-memory,--shared-memory,--no-check-features,--max-memory=${most}`;

/** guest/libc/src/borrowing.c stands between these and their callers. */
export const ALLOCATOR = [
  "malloc",
  "calloc",
  "realloc",
  "free",
  "aligned_alloc",
  "posix_memalign",
  "malloc_usable_size",
];

export function programFlags(toolchain: Toolchain): string[] {
  return [
    sharedMemory(ALL_BYTES),
    `-Wl,--export-table,--export=${STACK_POINTER},--export=${FLUSH},--stack-first`,
    ...ALLOCATOR.map((name) => `-Wl,--wrap=${name}`),
    ...toolchain.keepNames,
  ];
}

/** A kernel's static data, stack and heap must all lie above its base, to move with it. */
export function kernelFlags(toolchain: Toolchain): string[] {
  return [
    sharedMemory(2 ** 30),
    "-mexec-model=reactor",
    `-Wl,--fatal-warnings,-z,stack-size=${2 ** 20}`,
    "-Wl,--export-dynamic,--export=__stack_pointer,--export=__stack_low",
    ...stackAfterData(toolchain),
    ...toolchain.keepNames,
  ];
}

/** These follow the user's objects. The linker takes from them only what is used. */
export function systemLibraries({ headers }: Toolchain): string[] {
  const cxx = headers.cxx.length > 0 ? ["c++", "c++abi"] : [];
  const emulated = EMULATED.map((part) => `wasi-emulated-${part}`);
  return [...cxx, "c-printscan-long-double", "m", ...emulated].map((name) => `-l${name}`);
}
