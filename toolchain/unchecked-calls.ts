// wasm-ld does not compare types for the one call that makes it take a member out of an archive that it has already
// read. If the types differ, the module is invalid, or the function gets the wrong arguments.

import { functionNames, sectionsOf, type ModuleSection } from "../host/base/wasm-binary.js";
import { membersOf } from "./archive.js";
import { signaturesOf } from "./signatures.js";
import { isFile, isLinkerInput } from "./user-libraries.js";

/** The functions of a linked module that an object in or after one of the archives in `args` imports with other types. */
export function uncheckedCalls(linked: readonly ModuleSection[], args: readonly string[]): string[] {
  const inputs = args.filter((arg) => isLinkerInput(arg) && isFile(arg));
  const firstArchive = inputs.findIndex((path) => !/\.(o|obj|lo)$/.test(path));
  if (firstArchive < 0) return [];
  const { functions } = signaturesOf(linked);
  const defined = new Map([...functionNames(linked)].map(([index, name]) => [name, functions[index]]));
  const objects = [...new Set(inputs.slice(firstArchive))].flatMap((path) => [...membersOf(path)]);
  return objects
    .filter(({ bytes }) => bytes[0] === 0)
    .flatMap(({ bytes }) => {
      const { imports, functions } = signaturesOf(sectionsOf(bytes));
      const differs = (name: string, k: number) => JSON.stringify(defined.get(name)) !== JSON.stringify(functions[k]);
      return imports.filter((name, k) => defined.has(name) && differs(name, k));
    });
}

/** C that refers to the functions. At the head of a link, it brings them in before any call, so every call is compared. */
export function referencesTo(names: Iterable<string>): string {
  return [...names]
    .map((name, k) => `void f${k}(void) __asm__("${name}"); void (*coarray_reference_${k})(void) = f${k};\n`)
    .join("");
}
