// The driver for C and C++.

import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { customSections } from "../host/abi/debug/line-map.js";
import { sectionsOf } from "../host/base/wasm-binary.js";
import { checkLinker, CXX_PACKAGES, findToolchain, MissingTools, type Toolchain } from "./clang.js";
import { compileFlags, JUMPS, linkFlags, systemLibraries } from "./flags.js";
import { libraries } from "./libraries.js";
import { addLineMap } from "./line-map.js";
import { withoutNativeFlags } from "./native-flags.js";
import { isProbe, makeExecutable } from "./probes.js";

const STOPS_EARLY = /^(-[cSE]|-MM?|-fsyntax-only|--version|-dump.*|--?print-.*)$/;
const FOR_DEBUGGER = /^-g([1-3]|gdb\d?|dwarf.*)?$/;
const CXX_SOURCE = /\.(cc|cpp|cxx|c\+\+|C)$/;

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
  return spawnSync(toolchain.clang, [...compileFlags(toolchain), ...JUMPS, ...args], { stdio: "inherit" }).status ?? 1;
}

function link(toolchain: Toolchain, args: readonly string[]): number {
  if (args.includes("-shared")) throw new Error("a Wasm program has no shared libraries: build a static one");
  const [named, probe] = [outputOf(args), isProbe(args)];
  const output = named ?? "a.out";
  const changedAt = () => statSync(output, { throwIfNoEntry: false, bigint: true })?.ctimeNs;
  const before = changedAt();
  const status = clang(toolchain, [
    ...linkFlags(toolchain),
    // The linker only warns of a call with the wrong signature, and makes it a trap.
    ...(probe ? [] : ["-Wl,--fatal-warnings"]),
    ...args,
    ...["-x", "none", ...libraries(toolchain), ...systemLibraries(toolchain), "-o", output],
  ]);
  // Some options, such as -Wl,--version, write nothing.
  if (status !== 0 || changedAt() === before || !statSync(output).isFile()) return status;
  if (!probe) checkSignatures(output);
  addLineMap(
    output,
    toolchain,
    args.some((arg) => FOR_DEBUGGER.test(arg)),
  );
  if (probe) makeExecutable(output);
  // Build systems look for a.out, and users' scripts for a.wasm.
  else if (named === undefined) copyFileSync(output, "a.wasm");
  return 0;
}

/** Within one file, it is clang that turns a call with the wrong signature into a trap, which it gives this name. */
function checkSignatures(module: string): void {
  const names = customSections(sectionsOf(readFileSync(module))).get("name") ?? [];
  const name = /\.L(\w+)_bitcast_invalid/.exec(Buffer.from(names).toString("latin1"))?.[1];
  if (name === undefined) return;
  rmSync(module);
  throw new Error(`function signature mismatch: ${name} is called with other types than it is defined with`);
}

function outputOf(args: readonly string[]): string | undefined {
  const at = args.findLastIndex((arg) => /^(-o|--output(=|$))/.test(arg));
  return at < 0 ? undefined : args[at].replace(/^(-o|--output=?)/, "") || args[at + 1];
}
