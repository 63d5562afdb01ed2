// What every compilation and every link is given, before the user's own arguments.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { keepNames, type Toolchain } from "./clang.js";

/** The sources of the libraries that programs are linked with. */
export const GUEST = fileURLToPath(new URL("../guest", import.meta.url));

/** The parts of POSIX that wasi-libc imitates on request. */
const EMULATED = ["getpid", "mman", "process-clocks", "signal"];

export function compileFlags({ flags }: Toolchain): string[] {
  return [
    ...flags,
    `-I${join(GUEST, "shmem/include")}`,
    "-O2",
    // An image has one thread. With atomics on, errno would be thread-local here and not in wasi-libc, and fail to link.
    "-D_Thread_local=",
    "-Dthread_local=",
    ...EMULATED.map((part) => `-D_WASI_EMULATED_${part.toUpperCase().replace("-", "_")}`),
  ];
}

// With the stack first, an overflow traps and overwrites nothing. wasi-libc was not built for shared memory, which is
// harmless on one thread.
export function linkFlags(toolchain: Toolchain): string[] {
  return [
    "-Wl,--import-memory,--shared-memory,--no-check-features,--export-table,--stack-first",
    `-Wl,-z,stack-size=${2 ** 23},--max-memory=${2 ** 30}`,
    ...keepNames(toolchain),
  ];
}

/** These follow the user's objects. */
export const SYSTEM_LIBRARIES = [
  "-lc-printscan-long-double",
  "-lm",
  ...EMULATED.map((part) => `-lwasi-emulated-${part}`),
];
