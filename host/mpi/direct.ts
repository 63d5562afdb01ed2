// The JavaScript half of assembly/guest-mpi.ts.

import { directMemory } from "../abi/direct-access.js";
import { self } from "../rma/image.js";
import type { Procedures } from "./objects.js";
import { useWindowExports, windowImports } from "./windows/direct.js";

/**
 * Gives the module's exports, or none where pages cannot be shared or an observer must see every call. What it imports
 * under the name of a procedure is the `slow` one, which takes every case and has the words for every error.
 */
export function directProcedures(
  module: WebAssembly.Module | undefined,
  slow: (name: string) => Procedures[string],
): Procedures {
  if (module === undefined || directMemory === undefined || self.observer !== null) return {};
  const imports: WebAssembly.Imports = { ...windowImports() };
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    if (name.startsWith("MPI_")) (imports[from] ??= {})[name] = slow(name);
  }
  const exports = directMemory.instantiate(module, imports);
  useWindowExports(exports);
  return exports as Procedures;
}
