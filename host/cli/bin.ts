// `coarray bin`: the compilers and launchers of OpenCoarrays and OpenSHMEM, under their own names.

import { folderOfCommands } from "../../toolchain/bin.js";
import { Help, UsageError, type Command } from "./command.js";

/** `shown` is what the wrapper says that it runs. */
function compiler(load: () => Promise<Command>, shown: () => Promise<string>): Command {
  return async (args) => {
    // Build systems ask for the flags that a wrapper adds. These have none that another compiler could use.
    if (args.some((arg) => /^--?showme:(compile|link|libs|libdirs|incdirs)$/.test(arg))) console.log("");
    else if (args.some((arg) => /^--?show(me(:command)?)?$/.test(arg))) console.log(await shown());
    else return (await load())(args);
    return 0;
  };
}

const cc = compiler(
  async () => (await import("./cc.js")).cc,
  async () => "coarray cc",
);
// fpm runs the first word to learn which compiler's flags to give.
const fc = compiler(
  async () => (await import("./fc.js")).fc,
  async () => (await import("../../toolchain/fortran/tools.js")).findFortranTools().gfortran,
);
const launcher: Command = async (args) => (await import("./launcher.js")).launcher(args);

const COMMANDS: Record<string, Command> = {
  caf: fc,
  cafrun: launcher,
  oshcc: cc,
  "oshc++": cc,
  oshcxx: cc,
  oshrun: launcher,
};

const HELP = `Usage: export PATH="$(coarray bin):$PATH"

Prints a folder with these commands, which take their originals' usual flags: ${Object.keys(COMMANDS).join(", ")}.
\`coarray bin COMMAND ARGS...\` runs one of them.`;

export async function bin([name, ...args]: string[]): Promise<number> {
  if (name === "--help" || name === "-h") throw new Help(HELP);
  if (name === undefined) console.log(folderOfCommands(Object.keys(COMMANDS)));
  else if (Object.hasOwn(COMMANDS, name)) return COMMANDS[name](args);
  else throw new UsageError(`there is no command ${name}`);
  return 0;
}
