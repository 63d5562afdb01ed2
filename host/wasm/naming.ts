// How reports and pages speak of the images of a compiled program.

import { FROM_ZERO, type Naming } from "../../transport/memory/image-names.js";
import { languageOf, type Loaded } from "./debug/stacks.js";
import { MPI_MODULE } from "./imports.js";

export function usesMpi(program: WebAssembly.Module): boolean {
  return WebAssembly.Module.imports(program).some(({ module }) => module === MPI_MODULE);
}

export function namingOf(program: Loaded): Naming {
  const imports = WebAssembly.Module.imports(program.module);
  // An MPI program that also has coarrays or symmetric blocks goes on speaking of images.
  const hasSymmetricData = imports.some(({ module, name }) => module === "coarray_v1" && name === "allocate");
  if (usesMpi(program.module) && !hasSymmetricData) return { noun: "rank", first: 0 };
  return languageOf(program) === "fortran" ? { noun: "image", first: 1 } : FROM_ZERO;
}
