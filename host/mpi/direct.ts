// The JavaScript half of assembly/guest-mpi.ts.

import { directMemory } from "../abi/direct-access.js";
import { forgettingPlans } from "../abi/plans.js";
import { self } from "../rma/image.js";
import type { Procedures } from "./base/objects.js";
import { planning } from "./direct-collectives.js";
import { messageImports } from "./direct-messages.js";
import { useWindowExports, windowImports } from "./windows/direct.js";

/** The procedures that end a handle which a plan may have. */
const FREEING = ["MPI_Comm_free", "MPI_Type_free", "MPI_Finalize"];

/**
 * Gives the module's exports, or none where pages cannot be shared or an observer must see every call. What it imports
 * under the name of a procedure is the `slow` one, which takes every case and has the words for every error.
 */
export function directProcedures(
  module: WebAssembly.Module | undefined,
  slow: (name: string) => Procedures[string],
): Procedures {
  if (module === undefined || directMemory === undefined || self.observer !== null) return {};
  const imports: WebAssembly.Imports = { ...windowImports(), "mpi-message-host": messageImports() };
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    if (name.startsWith("MPI_")) (imports[from] ??= {})[name] = planning(name, slow(name));
  }
  const exports = directMemory.instantiate(module, imports);
  useWindowExports(exports);
  const freeing = FREEING.map((name) => [name, forgettingPlans((exports as Procedures)[name] ?? slow(name))]);
  return { ...exports, ...Object.fromEntries(freeing) };
}
