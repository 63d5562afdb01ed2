// The driver for Fortran.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { MPI_HEADERS, runClang } from "../flags.js";
import { mpiModules, withMpiPrototypes } from "./mpi.js";
import { withoutNativeFlags } from "../native-flags.js";
import { isFile } from "../user-libraries.js";
import { isC, parseArguments, type Invocation, type SourceArgument } from "./arguments.js";
import { remove } from "./cache.js";
import { link } from "./link.js";
import { prepareRuntime, type Runtime } from "./runtime.js";
import { findFortranTools } from "./tools.js";
import { fromC, TARGET, toC } from "./translate.js";

/** The user's flags come after these. Clang can vectorise a loop over an assumed-shape array once its stride is 1. */
const DEFAULTS = ["-fcoarray=lib", "-O2", "-fversion-loops-for-strides", "-D__wasm__", "-D__wasi__"];

export const LOOSE_CALLS = "-fallow-argument-mismatch";

interface Build extends Runtime {
  readonly call: Invocation;
  readonly work: string;
}

const naming = ({ path, language }: SourceArgument): string[] =>
  language ? ["-x", language, path, "-x", "none"] : [path];

function run(program: string, args: string[], input?: Buffer): number {
  return spawnSync(program, args, { input, stdio: [input ? "pipe" : "inherit", "inherit", "inherit"] }).status ?? 1;
}

/** gfortran would name the dependency file, and the target in it, after its own output. */
function dependencyFlags(flags: string[], object: string): string[] {
  const has = (pattern: RegExp): boolean => flags.some((flag) => pattern.test(flag));
  if (!has(/^-MM?D$/)) return [];
  const { dir, name } = parse(object);
  return [...(has(/^-MF/) ? [] : ["-MF", join(dir, `${name}.d`)]), ...(has(/^-M[TQ]/) ? [] : ["-MQ", object])];
}

/** These follow the user's flags. A program's own module named mpi, in the folder of -J, must come before ours. */
function moduleFlags(runtime: Runtime, flags: readonly string[]): string[] {
  const own = flags.flatMap((flag, k) => (flag.startsWith("-J") ? [flag.slice(2) || flags[k + 1]] : []));
  const folders = [...own, mpiModules(runtime), MPI_HEADERS];
  return [...folders.map((folder) => `-I${folder}`), `-fintrinsic-modules-path=${runtime.library.include}`];
}

/** mpif.h has no interfaces, and gfortran would refuse a file that passes one procedure buffers of two types. */
function defaultsFor(sources: readonly SourceArgument[]): string[] {
  const includesMpi = ({ path }: SourceArgument): boolean =>
    isFile(path) && /mpif\.h/i.test(readFileSync(path, "latin1"));
  return sources.some(includesMpi) ? [...DEFAULTS, LOOSE_CALLS] : DEFAULTS;
}

function compile(build: Build, source: SourceArgument, output: string): number {
  const { tools, plugin, library, call, work } = build;
  const stage = [...call.optimisation, call.goal === "assembly" ? "-S" : "-c", "-o", output];
  if (isC(source)) {
    return runClang(
      tools.c,
      withoutNativeFlags([...call.preprocessing, `-I${library.include}`, ...stage, ...naming(source)]),
    );
  }
  const translated = join(mkdtempSync(join(work, "unit-")), "unit.c");
  const flags = [...defaultsFor([source]), ...call.flags, ...dependencyFlags(call.flags, output)];
  const status = run(
    tools.gfortran,
    toC(plugin, [...flags, ...moduleFlags(build, flags), ...naming(source)], translated),
  );
  if (status !== 0) return status;
  const unit = Buffer.from(withMpiPrototypes(readFileSync(translated, "latin1")), "latin1");
  // From standard input, so that no temporary name gets into the object.
  return run(tools.c.clang, [...fromC(tools), ...stage, "-x", "c", "-"], unit);
}

async function compileAndLink(build: Build): Promise<number> {
  const { call, work } = build;
  const inputs: string[] = [];
  let status = 0;
  for (const input of call.inputs) {
    if (typeof input === "string") {
      inputs.push(input);
      continue;
    }
    const apart = call.output ?? `${parse(input.path).name}.${call.goal === "assembly" ? "s" : "o"}`;
    const object = call.goal === "module" ? join(work, `${inputs.length}-${parse(input.path).name}.o`) : apart;
    status = compile(build, input, object) || status;
    inputs.push(object);
  }
  if (status !== 0 || call.goal !== "module") return status;
  const named = call.output === undefined ? [] : ["-o", call.output];
  // CMake learns from this which libraries a link by the C driver needs. A library is known by its soname.
  if (call.flags.includes("-v")) inputs.push("-v");
  if (inputs.includes("-shared")) inputs.push("-Wl,-soname=library");
  return link(build, [...inputs, ...named]);
}

function checkSources({ inputs, output }: Invocation): void {
  for (const input of inputs) {
    if (typeof input === "string" || input.path === "-") continue;
    if (!existsSync(input.path)) throw new Error(`cannot find ${input.path}`);
    if (output !== undefined && existsSync(output) && realpathSync(output) === realpathSync(input.path)) {
      throw new Error(`the output would overwrite the source ${input.path}`);
    }
  }
}

/** Does what gfortran would with `args`, for a module that `coarray run` takes. Returns the exit code. */
export async function fc(args: readonly string[]): Promise<number> {
  const call = parseArguments(args);
  checkSources(call);
  const tools = findFortranTools();
  const sources = call.inputs.filter((input) => typeof input !== "string");
  if (call.goal === "gfortran" && sources.length === 0) return run(tools.gfortran, [...TARGET, ...call.flags]);

  if (tools.note && call.goal !== "gfortran") console.error(`coarray fc: ${tools.note}. COARRAY_FC names another.`);
  const runtime = await prepareRuntime(tools);
  if (call.goal === "gfortran") {
    const rest = [...sources.flatMap(naming), ...(call.output === undefined ? [] : ["-o", call.output])];
    // gfortran takes its standard input for C, unless -x says otherwise.
    const isFortran = sources.some((source) => !isC(source) && (source.path !== "-" || source.language !== undefined));
    const ours = isFortran ? [...defaultsFor(sources), ...call.flags, ...moduleFlags(runtime, call.flags)] : call.flags;
    return run(tools.gfortran, [...TARGET, ...ours, ...rest]);
  }
  const work = mkdtempSync(join(tmpdir(), "coarray-fc-"));
  try {
    return await compileAndLink({ ...runtime, call, work });
  } finally {
    remove(work);
  }
}
