// One Fortran file's way to a Wasm object: gfortran with the plugin prints C, and clang compiles that.

import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compileFlags, GUEST, MPI_SOURCES } from "../flags.js";
import { builtOnce, contentsOf, execute, filesIn } from "./cache.js";
import type { FortranTools } from "./tools.js";

export const FORTRAN = join(GUEST, "fortran");
export const PLUGIN_SOURCES = join(FORTRAN, "plugin");
export const PRELUDE_FOLDER = join(FORTRAN, "include");

/** x32 lays data out as wasm32 does, once its long double is of kind 16. The host's modules are for other kinds. */
export const TARGET = ["-mx32", "-mlong-double-128", "-nostdinc"];

/** These follow the user's flags. The first two would merge lines; the others make code that only x86 can run. */
const OVERRIDES = [
  "-fno-tree-tail-merge",
  "-fno-optimize-sibling-calls",
  "-fno-pic",
  "-fno-stack-protector",
  "-fno-lto",
  "-fno-exceptions",
  "-g0",
];

/** A C or C++ file that includes all of a folder's, so that they are compiled as one. */
export function writeUnit(path: string, sources: readonly string[]): void {
  writeFileSync(path, sources.map((source) => `#include "${source}"\n`).join(""));
}

export async function buildPlugin({ identity, gxx, pluginHeaders }: FortranTools, source: string): Promise<string> {
  const folder = await builtOnce("gfortran-plugin", [identity, ...contentsOf(PLUGIN_SOURCES)], (work) => {
    const sources = filesIn(PLUGIN_SOURCES).filter((file) => file.endsWith(".cc"));
    writeUnit(join(work, "plugin.cc"), sources);
    const flags = ["-shared", "-fPIC", "-fno-rtti", "-O1", "-w", `-I${pluginHeaders}`, `-I${join(source, "gcc")}`];
    // The headers include gmp.h, which not every g++ of conda-forge finds in its own prefix.
    const prefix = `-idirafter${join(dirname(gxx), "../include")}`;
    return [[() => execute(work, gxx, [...flags, prefix, "plugin.cc", "-o", "coarray.so"])]];
  });
  return join(folder, "coarray.so");
}

/** The arguments with which gfortran writes `output`, in C. `args` has the source. */
export function toC(plugin: string, args: readonly string[], output: string): string[] {
  const buffers = readFileSync(join(MPI_SOURCES, "fortran/kept-buffers.txt"), "utf8");
  const loading = [
    `-fplugin=${plugin}`,
    `-fplugin-arg-coarray-output=${output}`,
    `-fplugin-arg-coarray-mpi=${buffers}`,
  ];
  return [...TARGET, ...args, ...OVERRIDES, ...loading, "-S", "-o", `${output}.s`];
}

/** The arguments with which clang compiles that C. It reaches any memory as any type, and its integers wrap. */
export function fromC({ c }: FortranTools): string[] {
  const semantics = ["-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-ffp-contract=off"];
  const lines = ["-gline-tables-only", "-gno-column-info"];
  // V8 unrolls small loops itself. Clang's remainder loops would only add branches to short ones.
  const loops = ["-mllvm", "-unroll-runtime=false"];
  // guest/fortran/math has the functions of this library.
  const vectors = "-fveclib=MASSV";
  const prelude = ["-iquote", PRELUDE_FOLDER, "-include", join(PRELUDE_FOLDER, "prelude.h")];
  return [...compileFlags(c), ...semantics, ...lines, vectors, ...loops, "-w", ...prelude];
}
