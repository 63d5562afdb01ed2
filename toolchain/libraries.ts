// The project's own C libraries, which are compiled once for each compiler and version.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { writeArchive } from "./archive.js";
import { cached } from "./cache.js";
import { C_PACKAGES, MissingTools, type Toolchain } from "./clang.js";
import { compileFlags, GUEST, JUMPS, MPI_SOURCES } from "./flags.js";
import { GUARD_BYTES } from "./program-layout.js";

export const COARRAY_HEADER = join(GUEST, "shmem/include/coarray.h");

/** wasi-libc refers to it weakly, which would not make the linker take it. */
const ALWAYS_LINKED = "paths.o";
/** It calls the runtime, which a kernel cannot. */
const FOR_PROGRAMS = "local-time.o";

/** The arguments that link them. */
export function libraries(toolchain: Toolchain): string[] {
  const objects = [
    ...shmem(toolchain),
    ...compiledMpi(toolchain, "c"),
    ...objectsOf("openmp", toolchain),
    ...objectsOf("libc", toolchain),
  ];
  const always = objects.filter((path) => basename(path) === ALWAYS_LINKED);
  return [...always, ...onDemand(objects.filter((path) => !always.includes(path)))];
}

/** A kernel has no files, and makes no calls of OpenSHMEM. */
export function kernelLibraries(toolchain: Toolchain): string[] {
  return onDemand(objectsOf("libc", toolchain).filter((path) => basename(path) !== FOR_PROGRAMS));
}

function onDemand(objects: readonly string[]): string[] {
  return ["-Wl,--start-lib", ...objects, "-Wl,--end-lib"];
}

/** The objects of C `sources`. They are built again when one of those changes, or one of the files in `included`. */
export function compiledOnce(
  name: string,
  toolchain: Toolchain,
  sources: readonly string[],
  more: readonly string[] = [],
  included: readonly string[] = [],
): string[] {
  const flags = [...compileFlags(toolchain), ...JUMPS, "-g0", "-fvisibility=hidden", ...more];
  const inputs = [toolchain.version, ...flags, ...[...sources, ...included].map((file) => readFileSync(file))];
  const folder = cached(name, inputs, (work) => {
    const { status } = spawnSync(toolchain.clang, [...flags, "-c", ...sources], { cwd: work, stdio: ["ignore", 2, 2] });
    if (status !== 0) throw new MissingTools(`${toolchain.clang} cannot compile the library ${name}`, C_PACKAGES);
  });
  return sources.map((file) => join(folder, basename(file).replace(/c$/, "o")));
}

/** An archive of `objects`. The paths in `key` are of the cache, and so change with their contents. */
export function archivedOnce(name: string, key: readonly string[], objects = () => key): string {
  const file = `lib${name}.a`;
  const names = key.map((path) => path.split(sep).slice(-2).join());
  return join(
    cached("archive", [name, ...names], (work) => writeArchive(join(work, file), objects())),
    file,
  );
}

/** The objects of the C files in a folder of `guest`. */
function objectsOf(library: string, toolchain: Toolchain): string[] {
  const files = sourcesIn(library);
  return compiledOnce(
    library,
    toolchain,
    files.filter(isUnit),
    [`-DGUARD_BYTES=${GUARD_BYTES}`],
    [...files, COARRAY_HEADER],
  );
}

function shmem(toolchain: Toolchain): string[] {
  return compiledOnce("shmem", toolchain, [join(GUEST, "shmem/shmem.c")], [], sourcesIn("shmem"));
}

/** MPI's binding for one language, which is part written and part generated. */
export function compiledMpi(toolchain: Toolchain, language: "c" | "fortran", more: readonly string[] = []): string[] {
  const folders = [join(GUEST, "mpi"), MPI_SOURCES];
  const units = folders.flatMap((folder) => sourcesIn(join(folder, language))).filter(isUnit);
  const headers = folders.flatMap(sourcesIn).filter((file) => !isUnit(file));
  return compiledOnce(
    `mpi-${language}`,
    toolchain,
    units,
    [...folders.map((folder) => `-I${folder}`), ...more],
    headers,
  );
}

/** `library` is a folder, of `guest` unless its path is absolute. */
function sourcesIn(library: string): string[] {
  const names = readdirSync(resolve(GUEST, library), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => /\.[ch]$/.test(name))
    .sort()
    .map((name) => resolve(GUEST, library, name));
}

function isUnit(file: string): boolean {
  return file.endsWith(".c");
}
