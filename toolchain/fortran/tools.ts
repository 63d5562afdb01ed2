// Finding a gfortran that the plugin can work with, and all else that `coarray fc` needs.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { findToolchain, MissingTools, type Toolchain } from "../clang.js";

/** gfortran 15 has another interface to its coarray library. */
const VERSIONS = [14, 13, 12];

export interface FortranTools {
  readonly gfortran: string;
  readonly major: number;
  /** Tells one build of gfortran from another. */
  readonly identity: string;
  /** The C++ compiler for the plugin. */
  readonly gxx: string;
  readonly pluginHeaders: string;
  /** GCC's source, as an archive or a folder. */
  readonly source: string;
  readonly c: Toolchain;
}

/** A program's output, or "" if it cannot be run. */
export function ask(program: string, ...args: string[]): string {
  return spawnSync(program, args, { encoding: "utf8" }).stdout?.trim() ?? "";
}

const majorOf = (compiler: string): number => parseInt(ask(compiler, "-dumpversion"));

function findGfortran(): { gfortran: string; major: number } | undefined {
  const named = process.env.COARRAY_FC;
  let unfit: string | undefined;
  for (const gfortran of named ? [named] : ["gfortran", ...VERSIONS.map((major) => `gfortran-${major}`)]) {
    const major = majorOf(gfortran);
    if (VERSIONS.includes(major)) return { gfortran, major };
    if (!Number.isNaN(major)) unfit ??= `${gfortran} is version ${major}`;
  }
  if (unfit === undefined && named) throw new Error(`cannot run ${named}, which COARRAY_FC names`);
  if (unfit === undefined) return undefined;
  throw new Error(
    `${unfit}, and coarray fc needs gfortran 12, 13 or 14. To get 14 beside it:\n` +
      "  apt-get install gfortran-14 g++-14 gcc-14-plugin-dev gcc-14-source\n" +
      (named ? "Then unset COARRAY_FC, or set it to that gfortran." : "Off PATH, name it in COARRAY_FC."),
  );
}

/** The version to recommend where none is installed: the system's own, if that will do. */
function versionOnOffer(): number {
  const offered = Number(/gfortran-(\d+)/.exec(ask("apt-cache", "depends", "gfortran"))?.[1] ?? majorOf("gcc"));
  return VERSIONS.includes(offered) ? offered : VERSIONS[0];
}

function findSource(major: number): string | undefined {
  const named = process.env.COARRAY_GCC_SOURCE;
  if (named && !existsSync(named)) throw new Error(`cannot find ${named}, which COARRAY_GCC_SOURCE names`);
  const folder = `/usr/src/gcc-${major}`;
  if (named || !existsSync(folder)) return named || undefined;
  const archive = readdirSync(folder).find((name) => /^gcc-.*\.tar\.\w+$/.test(name));
  return archive && join(folder, archive);
}

function findC(): Toolchain | MissingTools {
  try {
    return findToolchain();
  } catch (error) {
    if (error instanceof MissingTools) return error;
    throw error;
  }
}

/** Throws one error that says how to install all that is missing. */
export function findFortranTools(): FortranTools {
  const found = findGfortran();
  const { gfortran, major } = found ?? { gfortran: "gfortran", major: versionOnOffer() };
  const machine = ask(gfortran, "-dumpmachine");
  if (found && !/^x86_64-.*linux/.test(machine)) {
    throw new Error(`coarray fc needs a gfortran for x86-64 Linux, and ${gfortran} is for ${machine}`);
  }
  const pluginHeaders = join(ask(gfortran, "-print-file-name=plugin"), "include");
  const sibling = gfortran.replace(/gfortran(?!.*gfortran)/, "g++");
  const gxx = [sibling, `g++-${major}`, "g++"].find((name) => name !== gfortran && !Number.isNaN(majorOf(name)));
  const source = findSource(major);
  const c = findC();

  const missing = [
    ...(found ? [] : [`gfortran-${major}`]),
    ...(gxx ? [] : [`g++-${major}`]),
    ...(found && existsSync(join(pluginHeaders, "gcc-plugin.h")) ? [] : [`gcc-${major}-plugin-dev`]),
    ...(source ? [] : [`gcc-${major}-source`]),
    ...(c instanceof MissingTools ? c.packages : []),
  ];
  if (missing.length > 0 || !gxx || !source || c instanceof MissingTools) {
    throw new Error(
      `cannot compile Fortran, since tools are missing. On Debian and Ubuntu:\n  apt-get install ${missing.join(" ")}\n` +
        "Elsewhere, COARRAY_FC, COARRAY_GCC_SOURCE and COARRAY_CC name gfortran, GCC's source and clang.",
    );
  }
  return { gfortran, major, identity: `${machine} ${ask(gfortran, "--version")}`, gxx, pluginHeaders, source, c };
}
