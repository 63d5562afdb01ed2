// The sources of MPI's bindings, which the build writes to dist/mpi.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { header, imports, wrappers } from "./c.js";
import { externalName, fortranCalls, keptBuffers, parametersInC } from "./fortran-calls.js";
import { includeFile, modules, typesModule } from "./fortran.js";
import { PROCEDURES } from "./procedures.js";

/** The texts, by their paths. `handwritten` is the folder guest/mpi. */
export function generateBindings(handwritten: string): Record<string, string> {
  const counts = PROCEDURES.map((procedure) => [externalName(procedure.name), parametersInC(procedure).length]);
  return {
    "include/mpi.h": header(readFileSync(join(handwritten, "mpi.h.in"), "utf8")),
    "include/mpif.h": includeFile(),
    "c/imports.h": imports(),
    "c/wrappers.c": wrappers(),
    "fortran/wrappers.c": fortranCalls(),
    "fortran/types.f90": typesModule(),
    "fortran/modules.f90": modules(),
    "fortran/kept-buffers.txt": keptBuffers(),
    "fortran/parameters.json": JSON.stringify(Object.fromEntries(counts)),
  };
}
