// Linking a module: the coarray library, libgfortran, and room for COMMON blocks.

import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { customSections, sectionsOf } from "../../host/base/wasm-binary.js";
import { cached } from "../cache.js";
import { cc } from "../cc.js";
import { compileFlags } from "../flags.js";
import { contentsOf, filesIn } from "./cache.js";
import type { Libgfortran } from "./libgfortran.js";
import type { FortranTools } from "./tools.js";
import { FORTRAN, PRELUDE_FOLDER, writeUnit } from "./translate.js";

const LIBRARY_SOURCES = join(FORTRAN, "caf");

function buildCoarrayLibrary({ c }: FortranTools): string {
  const flags = [...compileFlags(c), "-g0", "-fno-strict-aliasing"];
  const inputs = [c.version, ...flags, ...contentsOf(LIBRARY_SOURCES, PRELUDE_FOLDER)];
  const folder = cached("caf", inputs, (work) => {
    const sources = filesIn(LIBRARY_SOURCES).filter((file) => file.endsWith(".c"));
    writeUnit(join(work, "caf.c"), sources);
    const { status } = spawnSync(c.clang, [...flags, "-c", "caf.c"], { cwd: work, stdio: "inherit" });
    if (status !== 0) throw new Error(`${c.clang} cannot compile the coarray library`);
  });
  return join(folder, "caf.o");
}

/**
 * The COMMON blocks that files declare with different sizes, and the largest size of each. A native linker takes the
 * largest; Wasm's takes the first. The plugin has noted each declaration in a custom section.
 */
function unevenBlocks(module: string): Map<string, number> {
  const bytes = readFileSync(module);
  // For a build system's probe, the output is a script.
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

/** `args` are those of the link itself, with any `-o`. Returns the exit code. */
export function link(tools: FortranTools, { objects }: Libgfortran, args: string[], output: string, work: string) {
  const libraries = [buildCoarrayLibrary(tools), "-Wl,--start-lib", ...objects, "-Wl,--end-lib"];
  const linkAfter = (...first: string[]): number => cc([...first, ...args, ...libraries], tools.c);
  const status = linkAfter();
  const blocks = status === 0 ? [...unevenBlocks(output)] : [];
  if (blocks.length === 0) return status;
  const room = blocks.map(
    ([name, size], k) => `__attribute__((weak, aligned(32))) char block${k}[${size}] __asm__("${name}");\n`,
  );
  writeFileSync(join(work, "common.c"), room.join(""));
  return linkAfter(join(work, "common.c"));
}
