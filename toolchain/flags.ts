// What every compilation and every link is given, before the user's own arguments.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { keepNames, type Toolchain } from "./clang.js";

/** The sources of the libraries that programs are linked with. */
export const GUEST = fileURLToPath(new URL("../guest", import.meta.url));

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

export function compileFlags({ flags, headers }: Toolchain): string[] {
  return [
    ...flags,
    "-O2",
    ...quietly([
      `-I${join(GUEST, "shmem/include")}`,
      "-nostdlibinc",
      `-isystem${join(GUEST, "libc/include/c++")}`,
      ...headers.cxx.flatMap((folder) => ["-stdlib++-isystem", folder]),
      ...[join(GUEST, "libc/include"), ...headers.c].flatMap((folder) => ["-idirafter", folder]),
      ...EMULATED.map((part) => `-D_WASI_EMULATED_${part.toUpperCase().replace("-", "_")}`),
      ...["-gline-tables-only", "-fdebug-default-version=4", "-Xclang", "-dwarf-debug-flags", "-Xclang", USER_CODE],
      "-Wno-unknown-warning-option",
      ...OLD_C.map((warning) => `-Wno-error=${warning}`),
    ]),
  ];
}

/** For arguments that not every run of clang needs. */
function quietly(args: string[]): string[] {
  return ["--start-no-unused-arguments", ...args, "--end-no-unused-arguments"];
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

/** These follow the user's objects. The linker takes from them only what is used. */
export function systemLibraries({ headers }: Toolchain): string[] {
  const cxx = headers.cxx.length > 0 ? ["c++", "c++abi"] : [];
  const emulated = EMULATED.map((part) => `wasi-emulated-${part}`);
  return [...cxx, "c-printscan-long-double", "m", ...emulated].map((name) => `-l${name}`);
}
