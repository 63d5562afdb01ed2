// The driver for Fortran.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { cc } from "../cc.js";
import { isC, parseArguments, type Invocation, type Source } from "./arguments.js";
import { remove } from "./cache.js";
import { buildLibgfortran, type Libgfortran } from "./libgfortran.js";
import { link } from "./link.js";
import { unpackSource } from "./source.js";
import { findFortranTools, type FortranTools } from "./tools.js";
import { buildPlugin, fromC, TARGET, toC } from "./translate.js";

/** The user's flags come after these. Clang can vectorise a loop over an assumed-shape array once its stride is 1. */
const DEFAULTS = ["-fcoarray=lib", "-O2", "-fversion-loops-for-strides", "-D__wasm__", "-D__wasi__"];

interface Build {
  readonly tools: FortranTools;
  readonly plugin: string;
  readonly library: Libgfortran;
  readonly call: Invocation;
  readonly work: string;
}

const naming = ({ path, language }: Source): string[] => (language ? ["-x", language, path, "-x", "none"] : [path]);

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

function compile({ tools, plugin, library, call, work }: Build, source: Source, output: string): number {
  const stage = [...call.optimisation, call.goal === "assembly" ? "-S" : "-c", "-o", output];
  if (isC(source)) return cc([...call.preprocessing, `-I${library.include}`, ...stage, ...naming(source)], tools.c);
  const translated = join(mkdtempSync(join(work, "unit-")), "unit.c");
  const flags = [...DEFAULTS, ...call.flags, ...dependencyFlags(call.flags, output)];
  const modules = `-fintrinsic-modules-path=${library.include}`;
  const status = run(tools.gfortran, toC(plugin, [...flags, modules, ...naming(source)], translated));
  // From standard input, so that no temporary name gets into the object.
  return status || run(tools.c.clang, [...fromC(tools), ...stage, "-x", "c", "-"], readFileSync(translated));
}

function compileAndLink(build: Build): number {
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
  return link(build.tools, build.library, [...inputs, ...named], call.output ?? "a.out", work);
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

  const source = await unpackSource(tools);
  const plugin = await buildPlugin(tools, source);
  const library = await buildLibgfortran(tools, source, plugin);
  if (call.goal === "gfortran") {
    const rest = [...sources.flatMap(naming), ...(call.output === undefined ? [] : ["-o", call.output])];
    const modules = `-fintrinsic-modules-path=${library.include}`;
    return run(tools.gfortran, [...TARGET, ...DEFAULTS, ...call.flags, modules, ...rest]);
  }
  const work = mkdtempSync(join(tmpdir(), "coarray-fc-"));
  try {
    return compileAndLink({ tools, plugin, library, call, work });
  } finally {
    remove(work);
  }
}
