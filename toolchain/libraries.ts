// The project's own C libraries, which are compiled once for each compiler and version.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { cached } from "./cache.js";
import { C_PACKAGES, MissingTools, type Toolchain } from "./clang.js";
import { compileFlags, GUEST, JUMPS } from "./flags.js";

/** wasi-libc refers to it weakly, which would not make the linker take it. */
const ALWAYS_LINKED = "paths.o";

/** The arguments that link them. */
export function libraries(toolchain: Toolchain): string[] {
  const objects = compiled(toolchain);
  const always = objects.filter((path) => basename(path) === ALWAYS_LINKED);
  return [...always, ...onDemand(objects.filter((path) => !always.includes(path)))];
}

/** A kernel has no files, and makes no calls of OpenSHMEM. */
export function kernelLibraries(toolchain: Toolchain): string[] {
  return onDemand(compiled(toolchain).filter((path) => basename(path) !== "shmem.o"));
}

function onDemand(objects: readonly string[]): string[] {
  return ["-Wl,--start-lib", ...objects, "-Wl,--end-lib"];
}

function compiled(toolchain: Toolchain): string[] {
  const [shmem, libc] = [sourcesIn("shmem"), sourcesIn("libc")];
  const flags = [...compileFlags(toolchain), ...JUMPS, "-g0", "-fvisibility=hidden"];
  const inputs = [toolchain.version, ...flags, ...[...shmem, ...libc].map((file) => readFileSync(file))];
  const folder = cached("shmem", inputs, (work) => {
    // As one unit, so that the typed routines can inline what they call.
    writeFileSync(
      join(work, "shmem.c"),
      shmem
        .filter(isUnit)
        .map((file) => `#include "${file}"\n`)
        .join(""),
    );
    const args = [...flags, "-c", "shmem.c", ...libc.filter(isUnit)];
    const { status } = spawnSync(toolchain.clang, args, { cwd: work, stdio: ["ignore", 2, 2] });
    if (status !== 0) throw new MissingTools(`${toolchain.clang} cannot compile the OpenSHMEM library`, C_PACKAGES);
  });
  const objects = ["shmem.o", ...libc.filter(isUnit).map((file) => basename(file).replace(/c$/, "o"))];
  return objects.map((name) => join(folder, name));
}

function sourcesIn(library: string): string[] {
  const names = readdirSync(join(GUEST, library), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => /\.[ch]$/.test(name))
    .sort()
    .map((name) => join(GUEST, library, name));
}

function isUnit(file: string): boolean {
  return file.endsWith(".c");
}
