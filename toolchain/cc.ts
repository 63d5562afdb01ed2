// The driver for C and C++.

import { spawnSync } from "node:child_process";
import { copyFileSync, statSync } from "node:fs";
import { checkLinker, CXX_PACKAGES, findToolchain, MissingTools, type Toolchain } from "./clang.js";
import { compileFlags, linkFlags, systemLibraries } from "./flags.js";
import { libraries } from "./libraries.js";
import { withoutNativeFlags } from "./native-flags.js";
import { isProbe, makeExecutable } from "./probes.js";

const STOPS_EARLY = /^(-[cSE]|-MM?|-fsyntax-only|--version|-dump.*|--?print-.*)$/;
export const CXX_SOURCE = /\.(cc|cpp|cxx|c\+\+|C)$/;

/** Does what clang would with `args`, for a module that `coarray run` takes. Returns the exit code. */
export function cc(given: readonly string[], toolchain = findToolchain()): number {
  const args = withoutNativeFlags(given);
  const links = !args.some((arg) => STOPS_EARLY.test(arg)) && args.some((arg) => arg !== "-v");
  const status = links ? link(toolchain, args) : clang(toolchain, args);
  if (status === 0) return 0;
  if (toolchain.headers.cxx.length === 0 && args.some((arg) => CXX_SOURCE.test(arg))) {
    throw new MissingTools("the C++ library for Wasm is not installed", CXX_PACKAGES);
  }
  if (links) checkLinker(toolchain);
  return status;
}

function clang(toolchain: Toolchain, args: readonly string[]): number {
  return spawnSync(toolchain.clang, [...compileFlags(toolchain), ...args], { stdio: "inherit" }).status ?? 1;
}

function link(toolchain: Toolchain, args: readonly string[]): number {
  if (args.includes("-shared")) throw new Error("a Wasm program has no shared libraries: build a static one");
  const [named, probe] = [outputOf(args), isProbe(args)];
  const output = named ?? "a.out";
  const status = clang(toolchain, [
    ...linkFlags(toolchain),
    // The linker only warns of a call with the wrong signature, and makes it a trap.
    ...(probe ? [] : ["-Wl,--fatal-warnings"]),
    ...args,
    ...["-x", "none", ...libraries(toolchain), ...systemLibraries(toolchain), "-o", output],
  ]);
  if (status !== 0 || !statSync(output, { throwIfNoEntry: false })?.isFile()) return status;
  if (probe) makeExecutable(output);
  // Build systems look for a.out, and users' scripts for a.wasm.
  else if (named === undefined) copyFileSync(output, "a.wasm");
  return 0;
}

function outputOf(args: readonly string[]): string | undefined {
  const at = args.findLastIndex((arg) => /^(-o|--output(=|$))/.test(arg));
  return at < 0 ? undefined : args[at].replace(/^(-o|--output=?)/, "") || args[at + 1];
}
