// Linking a Fortran program: room for its COMMON blocks.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withoutLauncher } from "../../host/wasm/layout.js";
import { customSections, sectionsOf } from "../../host/base/wasm-binary.js";
import { cc } from "../cc.js";
import { mpiForFortran } from "./mpi.js";
import { isFile, type LinkLine } from "../user-libraries.js";
import { librariesOf, type Runtime } from "./runtime.js";

/**
 * The COMMON blocks that files declare with different sizes, and the largest size of each. A native linker takes the
 * largest; Wasm's takes the first. The plugin has noted each declaration in a custom section.
 */
function unevenBlocks(module: string): Map<string, number> {
  // The output may be a library, or nothing at all.
  const bytes = isFile(module) ? withoutLauncher(readFileSync(module)) : Buffer.alloc(0);
  const section = bytes[0] === 0 ? customSections(sectionsOf(bytes)).get("coarray.common") : undefined;
  if (section === undefined) return new Map();
  const lines = Buffer.from(section).toString().trim().split("\n");
  const declarations = lines.map((line) => line.split(" ")).map(([name, size, data]) => ({ name, size: +size, data }));
  const largest = new Map<string, number>();
  for (const { name, size } of declarations) largest.set(name, Math.max(size, largest.get(name) ?? 0));
  const smaller = declarations.filter(({ name, size }) => size < largest.get(name)!);
  const stuck = smaller.find(({ data }) => data !== undefined);
  if (stuck !== undefined) {
    rmSync(module);
    const sizes = `${stuck.size} bytes where it is initialised, and ${largest.get(stuck.name)} elsewhere`;
    throw new Error(`COMMON /${stuck.name.replace(/_$/, "")}/ has ${sizes}`);
  }
  return new Map(smaller.map(({ name }) => [name, largest.get(name)!]));
}

/** The archives that a program with Fortran in it needs. */
export function fortranLibraries(runtime: Runtime, wants: LinkLine["wants"]): string[] {
  return [mpiForFortran(runtime), ...librariesOf(runtime, wants)];
}

/** `args` are those of the link itself, with any `-o`. Returns the exit code. */
export async function link(runtime: Runtime, args: string[], output: string, work: string): Promise<number> {
  // Autoconf learns from -v what a link in C needs for Fortran's objects, and libtool passes on only flags, not paths.
  if (args.includes("-v")) console.error("coarray fc links as coarray cc does with -lgfortran");
  const linkAfter = (...first: string[]) =>
    cc([...first, ...args], async (wants) => fortranLibraries(runtime, wants), runtime.tools.c);
  const status = await linkAfter();
  const blocks = status === 0 ? [...unevenBlocks(output)] : [];
  if (blocks.length === 0) return status;
  const room = blocks.map(
    ([name, size], k) => `__attribute__((weak, aligned(32))) char block${k}[${size}] __asm__("${name}");\n`,
  );
  writeFileSync(join(work, "common.c"), room.join(""));
  return linkAfter(join(work, "common.c"));
}
