// The driver for C and C++.

import { checkLinker, CXX_PACKAGES, findToolchain, MissingTools, type Toolchain } from "./clang.js";
import { withWeakCommons } from "./common-symbols.js";
import { runClang, SOURCE } from "./flags.js";
import { linkKernel, linkLibrary, linkProgram, namesLibrary } from "./link.js";
import { withoutNativeFlags } from "./native-flags.js";
import { expandResponseFiles } from "./response-files.js";
import { resolveLibraries, type LinkLine } from "./user-libraries.js";

const STOPS_EARLY = /^(-[cSE]|-MM?|-fsyntax-only|--version|-dump.*|--?print-.*)$/;
const PARTIAL_LINK = /^(-r|-Wl,(-r|--relocatable))$/;

/** Gives the paths of the optional libraries that a link wants. */
export type Supplier = (wants: LinkLine["wants"]) => Promise<string[]>;

/** Does what clang would with `given`, for a module that `coarray run` takes. Returns the exit code. */
export async function cc(given: readonly string[], supply: Supplier, toolchain = findToolchain()): Promise<number> {
  const expanded = withWeakCommons(toolchain, expandResponseFiles(given));
  const links = !expanded.some((arg) => STOPS_EARLY.test(arg)) && expanded.some((arg) => arg !== "-v");
  const status = links ? await link(toolchain, expanded, supply) : runClang(toolchain, withoutNativeFlags(expanded));
  if (status === 0) return 0;
  if (toolchain.headers.cxx.length === 0 && expanded.some((arg) => SOURCE.test(arg) && !arg.endsWith(".c"))) {
    throw new MissingTools("the C++ library for Wasm is not installed", CXX_PACKAGES);
  }
  if (links) checkLinker(toolchain);
  return status;
}

async function link(toolchain: Toolchain, given: readonly string[], supply: Supplier): Promise<number> {
  const { args, wants } = resolveLibraries(withoutNativeFlags(given), toolchain);
  // The result is an object, and the link that takes it adds the libraries.
  if (args.some((arg) => PARTIAL_LINK.test(arg)))
    return runClang(toolchain, ["-nostdlib", ...toolchain.keepNames, ...args]);
  if (!args.includes("-shared")) return linkProgram(toolchain, args, await supply(wants));
  return namesLibrary(given) ? linkLibrary(toolchain, args) : linkKernel(toolchain, args);
}
