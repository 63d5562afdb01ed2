// Finding a gfortran that the plugin can work with, and all else that `coarray fc` needs.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findToolchain, MissingTools, type Toolchain } from "../clang.js";
import { readyFolder } from "./cache.js";

/** gfortran 15 has another interface to its coarray library. */
const VERSIONS = [14, 13, 12];

export interface FortranTools {
  readonly gfortran: string;
  readonly major: number;
  /** As in "12.2.0". */
  readonly version: string;
  /** Tells one build of gfortran from another. */
  readonly identity: string;
  /** The C++ compiler for the plugin. */
  readonly gxx: string;
  readonly pluginHeaders: string;
  /** GCC's source, as an archive or a folder. It is "" until `coarray setup fortran` has fetched one that is missing. */
  readonly source: string;
  readonly c: Toolchain;
  /** Says why this is not the first gfortran on PATH, if it is not. */
  readonly note?: string;
}

/** A gfortran, and what it lacks. */
interface Candidate extends Omit<FortranTools, "c"> {
  /** Why no package can make it fit. */
  readonly flaw?: string;
  /** Debian's packages, but for the source. */
  readonly missing: string[];
}

/** A program's output, or "" if it cannot be run. */
export function ask(program: string, ...args: string[]): string {
  return spawnSync(program, args, { encoding: "utf8" }).stdout?.trim() ?? "";
}

/** Where `coarray setup fortran` puts the source of a release. */
export const fetchedSource = (version: string) => ["gcc-release", [version]] as const;

function findSource(major: number, version: string): string {
  const named = process.env.COARRAY_GCC_SOURCE;
  if (named && !existsSync(named)) throw new Error(`cannot find ${named}, which COARRAY_GCC_SOURCE names`);
  if (named) return named;
  const [installed, fetched] = [`/usr/src/gcc-${major}`, readyFolder(...fetchedSource(version))];
  // The plugin must see the structures of the very release that loads it.
  const isMatch = (name: string): boolean => name.startsWith(`gcc-${version}`) && /\.tar\.\w+$/.test(name);
  const archive = existsSync(installed) ? readdirSync(installed).find(isMatch) : undefined;
  return archive ? join(installed, archive) : existsSync(fetched) ? fetched : "";
}

/** Undefined if it cannot be run. */
function examine(gfortran: string): Candidate | undefined {
  const version = ask(gfortran, "-dumpfullversion");
  const major = parseInt(version);
  if (Number.isNaN(major)) return undefined;
  const machine = ask(gfortran, "-dumpmachine");
  const flaw = !VERSIONS.includes(major)
    ? `${gfortran} is version ${major}, and coarray fc needs gfortran 12, 13 or 14`
    : !/^x86_64-.*linux/.test(machine)
      ? `${gfortran} is for ${machine}, and coarray fc needs a gfortran for x86-64 Linux`
      : undefined;
  const pluginHeaders = join(ask(gfortran, "-print-file-name=plugin"), "include");
  const sibling = gfortran.replace(/gfortran(?!.*gfortran)/, "g++");
  const gxx = [sibling, `g++-${major}`, "g++"].find((name) => name !== gfortran && ask(name, "-dumpversion")) ?? "";
  const missing = [
    ...(gxx ? [] : [`g++-${major}`]),
    ...(existsSync(join(pluginHeaders, "gcc-plugin.h")) ? [] : [`gcc-${major}-plugin-dev`]),
  ];
  const identity = `${machine} ${ask(gfortran, "--version")}`;
  return { gfortran, major, version, identity, gxx, pluginHeaders, source: findSource(major, version), flaw, missing };
}

/** Every plain `gfortran` on PATH comes before those with a version in their names. */
function* candidates(): Generator<Candidate> {
  const named = process.env.COARRAY_FC;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const names = ["gfortran", ...VERSIONS.map((major) => `gfortran-${major}`)];
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name))).filter((path) => existsSync(path));
  const distinct = paths.filter((path, k) => paths.findIndex((it) => realpathSync(it) === realpathSync(path)) === k);
  for (const path of named ? [named] : distinct) {
    const found = examine(path);
    if (found !== undefined) yield found;
    else if (named) throw new Error(`cannot run ${named}, which COARRAY_FC names`);
  }
}

function findC(): Toolchain | MissingTools {
  try {
    return findToolchain();
  } catch (error) {
    if (error instanceof MissingTools) return error;
    throw error;
  }
}

const lackOf = ({ gfortran, flaw, missing }: Candidate): string =>
  flaw ??
  `${gfortran} lacks ${missing.length > 0 ? missing.join(" and ") : "GCC's source, which `coarray setup fortran` gets"}`;

/** Takes the first gfortran that has all it needs. Throws one error that says how to install all that is missing. */
export function findFortranTools({ needsSource = true } = {}): FortranTools {
  const c = findC();
  const passed: Candidate[] = [];
  for (const found of candidates()) {
    const isUsable = !found.flaw && found.missing.length === 0 && (found.source !== "" || !needsSource);
    if (isUsable && !(c instanceof MissingTools)) {
      const note = passed[0] && `using ${found.gfortran} ${found.version}, since ${lackOf(passed[0])}`;
      return { ...found, c, note };
    }
    passed.push(found);
  }
  throw new Error(advice(passed, c instanceof MissingTools ? c.packages : []));
}

function advice(passed: readonly Candidate[], forC: readonly string[]): string {
  const best = passed.find(({ flaw }) => flaw === undefined);
  const major = best?.major ?? versionOnOffer();
  const all = [`gfortran-${major}`, `g++-${major}`, `gcc-${major}-plugin-dev`];
  const packages = [...(best?.missing ?? all), ...forC];
  return [
    `cannot compile Fortran: ${best === undefined && passed.length > 0 ? passed[0].flaw : "tools are missing"}.`,
    ...(packages.length === 0 ? [] : ["On Debian and Ubuntu:", `  apt-get install ${packages.join(" ")}`]),
    ...(best?.source ? [] : [`For the source of GCC ${best?.version ?? major}:`, "  coarray setup fortran"]),
    "COARRAY_FC, COARRAY_GCC_SOURCE and COARRAY_CC name another gfortran, GCC's source and clang.",
  ].join("\n");
}

/** The version to recommend where none is installed: the system's own, if that will do. */
function versionOnOffer(): number {
  const own = /gfortran-(\d+)/.exec(ask("apt-cache", "depends", "gfortran"))?.[1] ?? ask("gcc", "-dumpversion");
  return VERSIONS.includes(parseInt(own)) ? parseInt(own) : VERSIONS[0];
}
