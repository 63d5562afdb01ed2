// Sorting a gfortran command line into what each tool is to get.

import { SOURCE } from "../flags.js";
import { withoutNativeMpi } from "../native-flags.js";
import { expandResponseFiles } from "../response-files.js";

export interface SourceArgument {
  readonly path: string;
  /** What `-x` has said of it. */
  readonly language?: string;
}

export interface Invocation {
  /** Where the work stops. `gfortran` is for all that gfortran does alone, such as -E and --version. */
  goal: "module" | "object" | "assembly" | "gfortran";
  output?: string;
  /** For gfortran. */
  readonly flags: string[];
  /** For clang, on any C: the level of optimisation. */
  readonly optimisation: string[];
  /** For clang, on the user's own C. */
  readonly preprocessing: string[];
  /** In order: the sources, and the objects, libraries and flags of the link. */
  readonly inputs: (SourceArgument | string)[];
}

export const FORTRAN_SOURCE = /\.(f|for|ftn|fpp|f90|f95|f03|f08)$/i;

const TAKES_VALUE =
  /^(-[oxIJDULlu]|-M[FTQ]|-i(system|quote|nclude|dirafter)|-Xlinker|--param|-fintrinsic-modules-path)$/;
const GFORTRAN_ALONE = /^(-E|-MM?|-fsyntax-only|--version|-dump(full)?version|-dumpmachine|--?print-.*)$/;
const FOR_LINKER = /^(-[Llu]|-Wl,|-Xlinker$|-shared$)/;

/** What says how to make or link native code. Build systems add -fcoarray=single unasked. */
const IGNORED =
  /^(-m(arch|tune|fpmath|cmodel)=.*|-m(64|avx.*|s?sse.*|fma)|-s|-pthread|-static.*|-rdynamic|-(no-)?pie|-fcoarray=(single|none))$/;

const REFUSED: [RegExp, string][] = [
  [/^-f(openacc|tree-parallelize-loops=.*)$/, "an image has one thread"],
  [/^(-fsanitize=.*|-pg?|--coverage|-fprofile-(arcs|generate.*))$/, "its library is not built for WebAssembly"],
  [/^-m/, "the target is always wasm32"],
];

export const isC = ({ path, language }: SourceArgument): boolean =>
  language === undefined ? SOURCE.test(path) : language.startsWith("c");

function invalid(message: string): Error {
  return Object.assign(new Error(message), { code: "INVALID_ARGUMENT" });
}

export function parseArguments(given: readonly string[]): Invocation {
  const call: Invocation = { goal: "module", flags: [], optimisation: [], preprocessing: [], inputs: [] };
  const args = withoutNativeMpi(expandResponseFiles(given));
  let language: string | undefined;
  for (let arg; (arg = args.shift()) !== undefined;) {
    if (TAKES_VALUE.test(arg) && args.length === 0) throw invalid(`${arg} needs a value`);
    const words = TAKES_VALUE.test(arg) ? [arg, args.shift()!] : [arg];
    const value = words[1] ?? arg.slice(2);
    if (IGNORED.test(words.join(""))) continue;
    const reason = REFUSED.find(([pattern]) => pattern.test(arg))?.[1];
    if (reason !== undefined) throw invalid(`${arg} is not supported: ${reason}`);

    if (arg === "-" || !arg.startsWith("-")) {
      const isSource = language !== undefined || arg === "-" || FORTRAN_SOURCE.test(arg) || isC({ path: arg });
      call.inputs.push(isSource ? { path: arg, language } : arg);
    } else if (arg.startsWith("-o")) call.output = value;
    else if (arg.startsWith("-x")) language = value === "none" ? undefined : value;
    else if (FOR_LINKER.test(arg)) call.inputs.push(...words);
    else if (arg === "-c" || arg === "-S") {
      if (call.goal !== "gfortran") call.goal = arg === "-c" ? "object" : "assembly";
    } else {
      call.flags.push(...words);
      if (GFORTRAN_ALONE.test(arg)) call.goal = "gfortran";
      if (arg.startsWith("-O")) call.optimisation.push(arg === "-Ofast" ? "-O3" : arg);
      if (/^-([IDU]|isystem|fopenmp$)/.test(arg)) call.preprocessing.push(...words);
    }
  }

  const sources = call.inputs.filter((input) => typeof input !== "string");
  if (call.inputs.length === 0 && call.flags.includes("-v")) call.goal = "gfortran";
  if (call.goal === "gfortran") return call;
  if (call.inputs.length === 0) throw invalid("name the files to compile");
  if (call.goal === "module") return call;
  if (sources.length === 0) throw invalid("there is no source to compile: its name ends in .f90, .f, .F90 or the like");
  if (sources.length > 1 && call.output !== undefined) throw invalid("-o with -c or -S takes just one source");
  return call;
}
