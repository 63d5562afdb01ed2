// The three things that a link can make: a program, a kernel, and a library.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join as joinPath } from "node:path";
import { checkImports } from "../host/abi/imports.js";
import { LAYOUT_SECTION } from "../host/wasm/layout.js";
import { LINK_BASES, withRelocations } from "../host/wasm/module/relocate.js";
import { join, jsonSection, moduleOf } from "../host/base/wasm-binary.js";
import { addAdapters } from "./adapters.js";
import { writeArchive } from "./archive.js";
import type { Toolchain } from "./clang.js";
import { executable } from "./executable.js";
import { kernelFlags, runClang, SOURCE, systemLibraries } from "./flags.js";
import { kernelLibraries } from "./libraries.js";
import { withLineMap } from "./line-map.js";
import { programLayout } from "./program-layout.js";
import { runLinker } from "./run-linker.js";
import { isLinkerInput } from "./user-libraries.js";

const FOR_DEBUGGER = /^-g([1-3]|gdb\d?|dwarf.*)?$/;
const FOR_LINKER = /^(-Wl,|-shared$)/;

const keepsDwarf = (args: readonly string[]): boolean => args.some((arg) => FOR_DEBUGGER.test(arg));

function takeOutput(given: readonly string[]): { output?: string; args: string[] } {
  const args: string[] = [];
  let output: string | undefined;
  for (let k = 0; k < given.length; k++) {
    const match = /^(?:-o|--output(?:=|$))(.*)/s.exec(given[k]);
    if (match === null) args.push(given[k]);
    else output = match[1] || given[++k];
  }
  return { output, args };
}

/** Whether `-shared` is meant for a library of a build system, and not for a kernel. */
export function namesLibrary(args: readonly string[]): boolean {
  return /\.so(\.|$)/.test(takeOutput(args).output ?? "") || args.some((arg) => /(^|,)(--?soname|-h(,|$))/.test(arg));
}

/** `own` are more of the project's libraries. Each of these three returns the exit code. */
export function linkProgram(toolchain: Toolchain, given: readonly string[], own: readonly string[]): number {
  const { output: named, args } = takeOutput(given);
  const output = named ?? "a.out";
  const sections = runLinker(toolchain, args, own, output);
  if (typeof sections === "number") return sections;
  const shift = addAdapters(sections);
  const layout = jsonSection(LAYOUT_SECTION, programLayout(args, checkImports(sections)));
  const module = join([withLineMap(moduleOf(sections), toolchain, keepsDwarf(args), shift), layout]);
  writeFileSync(output, output.endsWith(".wasm") ? module : executable(module));
  // Build systems look for a.out, and users' scripts for a.wasm.
  if (named === undefined) writeFileSync("a.wasm", module);
  return 0;
}

/** For `loadKernel`. */
export function linkKernel(toolchain: Toolchain, given: readonly string[]): number {
  const { output = "a.wasm", args } = takeOutput(given.filter((arg) => arg !== "-shared"));
  const rest = ["-x", "none", ...kernelLibraries(toolchain), ...systemLibraries(toolchain), "-o", output];
  // So that __TIME__ is the same in both.
  const env = { SOURCE_DATE_EPOCH: String(Math.floor(Date.now() / 1000)), ...process.env };
  const linkAt = (base: number, ...more: string[]): number =>
    runClang(toolchain, [...kernelFlags(toolchain), ...args, `-Wl,--global-base=${base}`, ...more, ...rest], { env });
  let status = linkAt(LINK_BASES[1]);
  if (status !== 0) return status;
  const twin = readFileSync(output);
  if ((status = linkAt(LINK_BASES[0], "-w")) !== 0) return status;
  writeFileSync(output, withRelocations(withLineMap(readFileSync(output), toolchain, keepsDwarf(args)), twin));
  return 0;
}

/** An archive stands for a shared library. It takes in the libraries that it needs, since its users will not name them. */
export function linkLibrary(toolchain: Toolchain, given: readonly string[]): number {
  const { output = "a.out", args } = takeOutput(given);
  const words = args.filter((arg) => !FOR_LINKER.test(arg));
  const flags = words.filter((word) => !isLinkerInput(word) && !SOURCE.test(word));
  const work = mkdtempSync(joinPath(tmpdir(), "coarray-"));
  try {
    const inputs: string[] = [];
    for (const word of words.filter((word) => !flags.includes(word))) {
      inputs.push(SOURCE.test(word) ? joinPath(work, `${inputs.length}.o`) : word);
      const status = SOURCE.test(word) ? runClang(toolchain, [...flags, "-c", word, "-o", inputs.at(-1)!]) : 0;
      if (status !== 0) return status;
    }
    writeArchive(output, [...new Set(inputs)]);
    return 0;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
