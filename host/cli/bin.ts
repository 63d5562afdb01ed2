// `coarray bin`: the compilers and launchers of MPI, OpenCoarrays and OpenSHMEM, under their own names.

import { folderOfCommands } from "../../toolchain/bin.js";
import { MPI_HEADERS } from "../../toolchain/flags.js";
import { Help, UsageError, type Command } from "./command.js";

declare const COARRAY_VERSION: string;

/** Build systems ask for the flags that a wrapper adds. These have none that another compiler could use. */
const ANSWERS: Record<string, string> = {
  compile: "",
  link: "",
  libs: "",
  libdirs: "",
  incdirs: MPI_HEADERS,
  version: `coarray: MPI 3.1.0 (coarray ${COARRAY_VERSION})`,
};

/** `shown` is what the wrapper says that it runs. The questions are those of Open MPI's wrappers, and of MPICH's. */
function compiler(load: () => Promise<Command>, shown: () => Promise<string>): Command {
  return async (args) => {
    const asked = Object.keys(ANSWERS).find(
      (part) => args.includes(`-showme:${part}`) || args.includes(`--showme:${part}`),
    );
    if (asked !== undefined) console.log(ANSWERS[asked]);
    else if (args.some((arg) => /^--?(show(me(:command)?)?|(compile|link)[-_]info)$/.test(arg)))
      console.log(await shown());
    else return (await load())(args);
    return 0;
  };
}

const cc = compiler(
  async () => (await import("./cc.js")).cc,
  async () => "coarray cc",
);
// fpm runs the first word to learn which compiler's flags to give.
const gfortran = async () => (await import("../../toolchain/fortran/tools.js")).findFortranTools().gfortran;
const fc = compiler(async () => (await import("./fc.js")).fc, gfortran);
const mpifort = compiler(async () => (await import("./fc.js")).mpifort, gfortran);
const launcher: Command = async (args) => (await import("./launcher.js")).launcher(args);

const COMMANDS: Record<string, Command> = {
  mpicc: cc,
  mpicxx: cc,
  "mpic++": cc,
  mpifort,
  mpif90: mpifort,
  mpif77: mpifort,
  mpiexec: launcher,
  mpirun: launcher,
  caf: fc,
  cafrun: launcher,
  oshcc: cc,
  "oshc++": cc,
  oshcxx: cc,
  oshrun: launcher,
};

const HELP = `Usage: export PATH="$(coarray bin):$PATH"

Prints a folder with these commands, which take their originals' usual flags:
  ${Object.keys(COMMANDS).join(" ")}
\`coarray bin COMMAND ARGS...\` runs one of them.`;

export async function bin([name, ...args]: string[]): Promise<number> {
  if (name === "--help" || name === "-h") throw new Help(HELP);
  if (name === undefined) console.log(folderOfCommands(Object.keys(COMMANDS)));
  else if (Object.hasOwn(COMMANDS, name)) return COMMANDS[name](args);
  else throw new UsageError(`there is no command ${name}`);
  return 0;
}
