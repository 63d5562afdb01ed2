// Linking a Fortran program.

import { cc } from "../cc.js";
import { mpiForFortran } from "./mpi.js";
import type { LinkLine } from "../user-libraries.js";
import { librariesOf, type Runtime } from "./runtime.js";

/** The archives that a program with Fortran in it needs. */
export function fortranLibraries(runtime: Runtime, wants: LinkLine["wants"]): string[] {
  return [mpiForFortran(runtime), ...librariesOf(runtime, wants)];
}

/** `args` are those of the link itself, with any `-o`. Returns the exit code. */
export function link(runtime: Runtime, args: string[]): Promise<number> {
  // Autoconf learns from -v what a link in C needs for Fortran's objects, and libtool passes on only flags, not paths.
  if (args.includes("-v")) console.error("coarray fc links as coarray cc does with -lgfortran");
  return cc(args, async (wants) => fortranLibraries(runtime, wants), runtime.tools.c);
}
