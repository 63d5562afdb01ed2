// MPI for one gfortran: its modules, which no other version can read, and what a program in Fortran is linked with.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../cache.js";
import { MPI_SOURCES } from "../flags.js";
import type { Runtime } from "./runtime.js";
import { fromC, TARGET, toC } from "./translate.js";
import { archivedOnce, compiledMpi } from "../libraries.js";

const [TYPES, MODULES] = ["types.f90", "modules.f90"].map((name) => join(MPI_SOURCES, "fortran", name));
const FLAGS = ["-fcoarray=lib", "-ffree-line-length-none", "-O2", "-w"];

/** The folder of mpi.mod and mpi_f08.mod. */
export function mpiModules({ tools }: Runtime): string {
  return cached("mpi-modules", [tools.identity, readFileSync(TYPES), readFileSync(MODULES)], (cwd) => {
    execFileSync(tools.gfortran, [...TARGET, ...FLAGS, "-fsyntax-only", TYPES, MODULES], { cwd });
  });
}

/** Of the modules, only that of the types has code. */
export function mpiForFortran({ tools, plugin, library }: Runtime): string {
  const types = cached("mpi-types", [plugin, tools.c.version, readFileSync(TYPES)], (cwd) => {
    execFileSync(tools.gfortran, toC(plugin, [...FLAGS, TYPES], "types.c"), { cwd });
    execFileSync(tools.c.clang, [...fromC(tools), "-g0", "-c", "types.c"], { cwd });
  });
  const calls = compiledMpi(tools.c, "fortran", [`-I${library.include}`]);
  return archivedOnce("mpifort", [...calls, join(types, "types.o")]);
}

/**
 * Through mpif.h, a buffer of characters is passed with its length. The linker would warn of such a call, and link
 * twice. So the prototypes of MPI's procedures in `unit`, which is the plugin's C, are cut to their true parameters.
 */
export function withMpiPrototypes(unit: string): string {
  let counts: Record<string, number> | undefined;
  return unit.replace(/^void (\w+)\((.*)\)( __asm__\("(mpi_\w+)"\);)$/gm, (line, name, list: string, label, symbol) => {
    counts ??= JSON.parse(readFileSync(join(MPI_SOURCES, "fortran/parameters.json"), "utf8"));
    // A program may define the procedure itself.
    if (unit.split(`void ${name}(`).length > 2) return line;
    return `void ${name}(${list.split(",").slice(0, counts![symbol]).join(",")})${label}`;
  });
}
