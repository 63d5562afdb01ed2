// The reference BLAS and LAPACK, with the runtime's own product of matrices.

import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join, parse, resolve } from "node:path";
import { writeArchive } from "../archive.js";
import { archivedOnce, COARRAY_HEADER, compiledOnce } from "../libraries.js";
import { builtOnce, execute, filesIn, makeFolders, readyFolder, remove, type BuildStep } from "./cache.js";
import { downloadLapack } from "./download.js";
import type { FortranTools } from "./tools.js";
import { FORTRAN, fromC, toC } from "./translate.js";

declare const COARRAY_VERSION: string;

const FOLDERS = ["BLAS/SRC", "SRC", "SRC/DEPRECATED"];
const FROM_INSTALL = /^([sd]lamch|[sd]roundup_lwork|ilaver|(second|dsecnd)_INT_CPU_TIME)\.f$/;
/** The products are ours. The others need XBLAS, a library of its own. */
const LEFT_OUT = /^([sdcz]gemm|.*(svxx|rfsx|_extended))\./;
/** In the order in which they use one another. */
const MODULES = ["la_constants", "la_xisnan"];
const FLAGS = ["-O2", "-w", "-frecursive"];

const ARCHIVE = "liblapack.a";
/** It says which sources the archive is of. */
const STAMP = "source";

const keyOf = ({ identity, c }: FortranTools): string[] => [COARRAY_VERSION, identity, c.version];

/** The archives to link, or none if `setUpLapack` has not run. */
export function lapackLibraries(tools: FortranTools): string[] {
  const folder = readyFolder("lapack", keyOf(tools));
  if (!existsSync(folder)) return [];
  const headers = [join(FORTRAN, "libgfortran/product.inc"), COARRAY_HEADER];
  const products = compiledOnce("blas", tools.c, filesIn(join(FORTRAN, "blas")), [], headers);
  return [archivedOnce("gemm", products), join(folder, ARCHIVE)];
}

/** Returns the folder in which it lies. It is built again if COARRAY_LAPACK_SOURCE names other sources. */
export function setUpLapack(tools: FortranTools, plugin: string): Promise<string> {
  const named = process.env.COARRAY_LAPACK_SOURCE ? resolve(process.env.COARRAY_LAPACK_SOURCE) : "";
  if (named && !existsSync(named)) throw new Error(`cannot find ${named}, which COARRAY_LAPACK_SOURCE names`);
  const ready = readyFolder("lapack", keyOf(tools));
  const isStale = named !== "" && existsSync(ready) && readFileSync(join(ready, STAMP), "utf8") !== named;
  return builtOnce(
    "lapack",
    keyOf(tools),
    async (work) => {
      const [scratch] = makeFolders(work, "scratch");
      const root = await unpacked(named || (await downloadLapack(scratch)), scratch);
      writeFileSync(join(work, STAMP), named);
      return [...plan(tools, plugin, root, scratch, join(work, ARCHIVE)), [async () => remove(scratch)]];
    },
    isStale,
  );
}

async function unpacked(source: string, work: string): Promise<string> {
  const [root] = statSync(source).isDirectory() ? [source] : makeFolders(work, "source");
  if (root !== source) await execute(root, "tar", ["-xf", source, "--strip-components=1", "--no-same-owner"]);
  if (!existsSync(join(root, FOLDERS[0]))) throw new Error(`${source} is not the source of the reference LAPACK`);
  return root;
}

/** Each routine is an object of its own, so that a program can have its own copy of one. */
function plan(tools: FortranTools, plugin: string, root: string, work: string, archive: string): BuildStep[][] {
  const [units] = makeFolders(work, "units");
  const list = (folder: string): string[] => (existsSync(join(root, folder)) ? filesIn(join(root, folder)) : []);
  const files = [...FOLDERS.flatMap(list), ...list("INSTALL").filter((file) => FROM_INSTALL.test(basename(file)))];
  const wanted = files.filter((file) => /\.f(90)?$/i.test(file) && !LEFT_OUT.test(basename(file)));
  // The BLAS and LAPACK both have XERBLA.
  const sources = new Map(wanted.map((file) => [parse(file).name, file]));
  const step = (name: string) => async () => {
    await execute(units, tools.gfortran, toC(plugin, [...FLAGS, sources.get(name)!], `${name}.c`));
    await execute(units, tools.c.clang, [...fromC(tools), "-g0", "-c", `${name}.c`]);
  };
  const names = [...sources.keys()];
  const objects = names.map((name) => join(units, `${name}.o`));
  return [
    ...MODULES.filter((name) => sources.has(name)).map((name) => [step(name)]),
    names.filter((name) => !MODULES.includes(name)).map(step),
    [async () => writeArchive(archive, objects)],
  ];
}
