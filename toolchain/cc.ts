// The driver for C and C++.

import { spawnSync } from "node:child_process";
import { checkLinker, findToolchain } from "./clang.js";
import { compileFlags, linkFlags, SYSTEM_LIBRARIES } from "./flags.js";
import { libraries } from "./libraries.js";

const STOPS_EARLY = /^(-[cSE]|-MM?|-fsyntax-only|--version|-dump.*|--?print-.*)$/;

/** Does what clang would with `args`, for a module that `coarray run` takes. Returns the exit code. */
export function cc(args: readonly string[], toolchain = findToolchain()): number {
  const clang = (...rest: string[]): number =>
    spawnSync(toolchain.clang, [...compileFlags(toolchain), ...rest], { stdio: "inherit" }).status ?? 1;
  if (args.some((arg) => STOPS_EARLY.test(arg))) return clang(...args);

  const output = args.some((arg) => arg.startsWith("-o")) ? [] : ["-o", "a.wasm"];
  const linked = [...libraries(toolchain), ...SYSTEM_LIBRARIES];
  const status = clang(...linkFlags(toolchain), ...args, "-x", "none", ...linked, ...output);
  if (status !== 0) checkLinker(toolchain);
  return status;
}
