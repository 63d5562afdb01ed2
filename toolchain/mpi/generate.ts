// The sources of MPI's bindings, which the build writes to dist/mpi.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { header, imports, wrappers } from "./c.js";

/** The texts, by their paths. `handwritten` is the folder guest/mpi. */
export function generateBindings(handwritten: string): Record<string, string> {
  return {
    "include/mpi.h": header(readFileSync(join(handwritten, "mpi.h.in"), "utf8")),
    "imports.h": imports(),
    "c-wrappers.c": wrappers(),
  };
}
