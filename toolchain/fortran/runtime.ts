// What Fortran is compiled and linked with. Each part is built on first use.

import { join } from "node:path";
import { cached } from "../cache.js";
import { archivedOnce, compiledOnce } from "../libraries.js";
import type { LinkLine } from "../user-libraries.js";
import { filesIn } from "./cache.js";
import { lapackLibraries } from "./lapack.js";
import { buildLibgfortran, type Libgfortran } from "./libgfortran.js";
import { unpackSource } from "./source.js";
import { findFortranTools, type FortranTools } from "./tools.js";
import { buildPlugin, FORTRAN, PRELUDE_FOLDER, writeUnit } from "./translate.js";

export interface Runtime {
  readonly tools: FortranTools;
  readonly plugin: string;
  readonly library: Libgfortran;
}

export async function prepareRuntime(tools = findFortranTools()): Promise<Runtime> {
  const source = await unpackSource(tools);
  const plugin = await buildPlugin(tools, source);
  return { tools, plugin, library: await buildLibgfortran(tools, source, plugin) };
}

/** It is one unit, so that its files can inline one another. */
function coarrayLibrary({ c }: FortranTools): string {
  const files = [join(FORTRAN, "caf"), PRELUDE_FOLDER].flatMap(filesIn);
  const sources = files.filter((file) => file.endsWith(".c"));
  const folder = cached("caf-unit", sources, (work) => writeUnit(join(work, "caf.c"), sources));
  return archivedOnce("coarray", compiledOnce("caf", c, [join(folder, "caf.c")], ["-fno-strict-aliasing"], files));
}

function mathLibrary({ c }: FortranTools): string {
  const folder = join(FORTRAN, "math");
  return archivedOnce("math", compiledOnce("math", c, [join(folder, "elementary.c")], [], filesIn(folder)));
}

/** The archives that follow a program's own. */
export function librariesOf({ tools, library }: Runtime, wants: LinkLine["wants"]): string[] {
  // Once it is there it is always offered, so that a build system that looks for a library finds that it needs none.
  const lapack = lapackLibraries(tools);
  if (wants.has("lapack") && lapack.length === 0) {
    throw new Error("the BLAS and LAPACK have not been built for WebAssembly yet: run `coarray setup lapack`");
  }
  return [...lapack, coarrayLibrary(tools), library.archive, mathLibrary(tools)];
}
