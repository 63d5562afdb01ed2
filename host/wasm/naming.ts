// How reports and pages speak of the images of a compiled program.

import { FROM_ZERO, type Naming } from "../../transport/memory/image-names.js";
import { languageOf, type Loaded } from "./debug/stacks.js";

export function namingOf(program: Loaded): Naming {
  const imports = WebAssembly.Module.imports(program.module);
  const usesMpi = imports.some(({ module }) => module === "coarray_mpi_v1");
  // An MPI program that also has coarrays or symmetric blocks goes on speaking of images.
  const hasSymmetricData = imports.some(({ module, name }) => module === "coarray_v1" && name === "allocate");
  if (usesMpi && !hasSymmetricData) return { noun: "rank", first: 0 };
  return languageOf(program) === "fortran" ? { noun: "image", first: 1 } : FROM_ZERO;
}
