#!/usr/bin/env node
import { Help, UsageError, type Command } from "./command.js";

declare const COARRAY_VERSION: string;

/** A command is loaded only when it is called. */
const COMMANDS: Record<string, { summary: string; load(): Promise<Command> }> = {
  run: { summary: "run a program on several images", load: async () => (await import("./run.js")).run },
  serve: { summary: "serve the playground, or a program", load: async () => (await import("./serve.js")).serve },
  build: { summary: "compile an AssemblyScript program", load: async () => (await import("./build.js")).build },
  cc: { summary: "compile C or C++, with MPI and OpenSHMEM", load: async () => (await import("./cc.js")).cc },
  fc: { summary: "compile Fortran, with coarrays and MPI", load: async () => (await import("./fc.js")).fc },
  bin: {
    summary: "print a folder with mpicc, mpiexec, caf, oshcc and the like",
    load: async () => (await import("./bin.js")).bin,
  },
  setup: {
    summary: "fetch and build what Fortran or LAPACK needs",
    load: async () => (await import("./setup.js")).setup,
  },
  init: { summary: "write a starter project", load: async () => (await import("./init.js")).init },
};

const HELP = `Usage: coarray COMMAND [OPTIONS]

Commands:
${Object.entries(COMMANDS)
  .map(([name, { summary }]) => `  ${name.padEnd(8)}${summary}`)
  .join("\n")}

\`coarray COMMAND --help\` lists a command's options, and \`coarray --version\` prints the version.`;

async function main([name, ...args]: string[]): Promise<number> {
  if (name === undefined) {
    console.error(HELP);
    return 2;
  }
  if (name === "help" && args.length > 0) return main([args[0], "--help"]);
  if (["--help", "-h", "help"].includes(name)) return print(HELP);
  if (["--version", "-v", "-V"].includes(name)) return print(COARRAY_VERSION);
  const known = Object.hasOwn(COMMANDS, name);
  try {
    if (known) return await (await COMMANDS[name].load())(args);
    const hint = /\.([cm]?[jt]s|[jt]sx|wasm)$/i.test(name) ? `; did you mean \`coarray run ${name}\`?` : "";
    throw new UsageError(`unknown ${name.startsWith("-") ? "option" : "command"} ${name}${hint}`);
  } catch (error) {
    const { message, code } = error as Error & { code?: string };
    if (error instanceof Help) return print(message);
    const misuse = error instanceof UsageError || code === "INVALID_ARGUMENT";
    console.error(`coarray: ${message}`);
    if (error instanceof UsageError) console.error(`See \`coarray ${known ? `${name} ` : ""}--help\`.`);
    return misuse ? 2 : 1;
  }
}

function print(text: string): number {
  console.log(text);
  return 0;
}

const exitCode = await main(process.argv.slice(2));
// A job is over when its command says so, whatever still holds the event loop.
if (process.argv[2] === "run") await (await import("./run.js")).exitProcess(exitCode);
process.exitCode = exitCode;
