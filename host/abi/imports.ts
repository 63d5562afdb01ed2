// Holds a program's imports to the ABI.

import type { MemoryImport, ModuleSection } from "../base/wasm-binary.js";
import { checkOffered, functionType, MPI_MODULE } from "../wasm/imports.js";
import { ALL_PARAMETERS, PARAMETERS, PARAMETERS_V2, WITH_RESULT, type ImportName } from "./signatures.js";

/** Returns the one import that is no function. Throws a RangeError that says what is wrong. */
export function checkImports(sections: readonly ModuleSection[]): MemoryImport {
  return checkOffered(sections, { modules: `coarray_v1 (ABI version 1), coarray_v2, ${MPI_MODULE}`, has: isInAbi });
}

function isInAbi(module: string, name: string, type: string | undefined): boolean {
  // MPI's front end checks its own names.
  if (module === MPI_MODULE) return true;
  const version = Number(/^coarray_v(\d+)$/.exec(module)?.[1]);
  const known = Object.hasOwn([{}, PARAMETERS, PARAMETERS_V2][version] ?? {}, name);
  if (version > 1 && !known) {
    throw new RangeError(
      `it needs ABI version ${version} with ${module}.${name}, and this runtime has version 1 and, of version 2, ` +
        `${Object.keys(PARAMETERS_V2).join(", ")}: install a newer coarray`,
    );
  }
  if (known) checkType(module, name as ImportName, type);
  return known;
}

function checkType(module: string, name: ImportName, type: string | undefined): void {
  const expected = functionType(Array(ALL_PARAMETERS[name]).fill("i32"), WITH_RESULT.includes(name) ? ["i32"] : []);
  if (type !== undefined && type !== expected) {
    throw new RangeError(`it imports ${module}.${name} as ${type}, and the ABI says ${expected}`);
  }
}
