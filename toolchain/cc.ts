// The driver for C and C++.

import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { LINK_BASES, withRelocations } from "../host/abi/module/relocate.js";
import { customSections, sectionsOf } from "../host/base/wasm-binary.js";
import { checkLinker, CXX_PACKAGES, findToolchain, MissingTools, type Toolchain } from "./clang.js";
import { compileFlags, JUMPS, kernelFlags, linkFlags, systemLibraries } from "./flags.js";
import { kernelLibraries, libraries } from "./libraries.js";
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
  const status = (!links ? clang : args.includes("-shared") ? linkKernel : link)(toolchain, args);
  if (status === 0) return 0;
  if (toolchain.headers.cxx.length === 0 && args.some((arg) => CXX_SOURCE.test(arg))) {
    throw new MissingTools("the C++ library for Wasm is not installed", CXX_PACKAGES);
  }
  if (links) checkLinker(toolchain);
  return status;
}

function clang(toolchain: Toolchain, args: readonly string[], options?: SpawnSyncOptions): number {
  const all = [...compileFlags(toolchain), ...JUMPS, ...args];
  return spawnSync(toolchain.clang, all, { stdio: "inherit", ...options }).status ?? 1;
}

/** For `loadKernel`. */
function linkKernel(toolchain: Toolchain, given: readonly string[]): number {
  const args = [...kernelFlags(toolchain), ...given.filter((arg) => arg !== "-shared")];
  const output = outputOf(args) ?? "a.wasm";
  const rest = ["-x", "none", ...kernelLibraries(toolchain), ...systemLibraries(toolchain), "-o", output];
  // So that __TIME__ is the same in both.
  const env = { SOURCE_DATE_EPOCH: String(Math.floor(Date.now() / 1000)), ...process.env };
  const linkAt = (base: number, ...more: string[]): number =>
    clang(toolchain, [...args, `-Wl,--global-base=${base}`, ...more, ...rest], { env });
  let status = linkAt(LINK_BASES[1]);
  if (status !== 0) return status;
  const twin = readFileSync(output);
  if ((status = linkAt(LINK_BASES[0], "-w")) !== 0) return status;
  checkSignatures(output);
  addLineMap(output, toolchain, keepsDwarf(args));
  writeFileSync(output, withRelocations(readFileSync(output), twin));
  return 0;
}

function keepsDwarf(args: readonly string[]): boolean {
  return args.some((arg) => FOR_DEBUGGER.test(arg));
}

function link(toolchain: Toolchain, args: readonly string[]): number {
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
  addLineMap(output, toolchain, keepsDwarf(args));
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
