// `coarray run` with the flags of mpiexec, which cafrun and oshrun also take.

import { hostname } from "node:os";
import { delimiter, join } from "node:path";
import { isFile } from "../../toolchain/user-libraries.js";
import { Help, UsageError } from "./command.js";
import { FLAGS } from "./run-options.js";
import { exitProcess, run } from "./run.js";

declare const COARRAY_VERSION: string;

/** How many values a flag takes, and the flags of `coarray run` that it stands for. */
type Translation = readonly [names: string, values: number, act?: (...values: string[]) => string[] | void];

const setVariable = (name: string, value = process.env[name]): void => {
  if (value !== undefined) process.env[name] = value;
};

function checkHosts(list: string): void {
  const other = list.split(",").find((host) => !["localhost", "127.0.0.1", hostname()].includes(host.split(":")[0]));
  if (other !== undefined) refuseHosts(other);
}

function refuseHosts(where: string): never {
  throw new UsageError(
    `cannot start images on ${where}: have the system's mpiexec or srun start \`coarray run\` there`,
  );
}

/** There is one host, so these give the number of images, unless another flag does. */
const PER_HOST = ["N", "npernode", "ppn"];

const TRANSLATIONS: readonly Translation[] = [
  [`n np c ${PER_HOST.join(" ")}`, 1, (count) => ["-n", count]],
  ["tag-output prepend-rank l", 0, () => ["--tag"]],
  ["x", 1, (setting) => setVariable(...(setting.split(/=(.*)/s, 2) as [string, string?]))],
  ["env genv", 2, setVariable],
  ["wdir wd", 1, (folder) => process.chdir(folder)],
  ["host hosts H", 1, checkHosts],
  ["hostfile machinefile f", 1, (file) => refuseHosts(`the hosts of ${file}`)],
  // These place processes or tune the library. Failed images never need a flag.
  ["oversubscribe allow-run-as-root use-hwthread-cpus report-bindings quiet q genvall envall", 0],
  ["reenable-auto-cleanup disable-auto-cleanup enable-recovery display-map display-allocation bynode byslot", 0],
  ["bind-to map-by rank-by cpu-set prefix launcher bootstrap genvlist envlist", 1],
  ["mca gmca", 2],
];

const HELP = `Usage: mpiexec|mpirun|cafrun|oshrun -n IMAGES [OPTIONS] PROGRAM [ARGS...]

Runs PROGRAM on this host. It takes the options of \`coarray run\`, and those of MPI's: -x, -env, -wdir and
--tag-output work, and those that place processes or tune MPI, such as --oversubscribe and --mca, change nothing.`;

export async function launcher(given: string[]): Promise<number> {
  const [args, flags] = [[...given], [] as string[]];
  while (args[0]?.startsWith("-")) {
    const typed = args.shift()!;
    if (typed === "--") break;
    const [name, ...inline] = typed.replace(/^--?/, "").split(/=(.*)/s, 2);
    if (name === "h" || name === "help") throw new Help(HELP);
    if (["V", "v", "version"].includes(name)) throw new Help(`coarray ${COARRAY_VERSION}`);
    const own = Object.entries(FLAGS).find(([flag]) => flag === name)?.[1];
    const [, count, act] = TRANSLATIONS.find(([names]) => names.split(" ").includes(name)) ?? [
      name,
      own && "value" in own ? 1 : 0,
      (...values: string[]) => [own ? `--${name}` : typed, ...(own ? values : [])],
    ];
    const values = [...inline, ...args.splice(0, count - inline.length)];
    if (values.length < count) throw new UsageError(`${typed} needs a value`);
    flags[PER_HOST.includes(name) ? "unshift" : "push"](...(act?.(...values) ?? []));
  }
  if (args.includes(":")) throw new UsageError("a job runs one program, so `:` cannot start another");
  // MPICH's launcher and Open MPI's both read it.
  if (Number(process.env.MPIEXEC_TIMEOUT) > 0) flags.unshift("--timeout", process.env.MPIEXEC_TIMEOUT!);
  if (args.length > 0 && !args[0].includes("/") && !isFile(args[0])) {
    const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, args[0]));
    args[0] = onPath.find(isFile) ?? args[0];
  }
  return exitProcess(await run([...flags, "--", ...args]));
}
