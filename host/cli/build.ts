import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { compileAssemblyScript } from "../wasm/assemblyscript.js";
import { isFile } from "../node/resolve.js";
import { describeFlags, parseFlags, UsageError } from "./command.js";

const SDK = fileURLToPath(new URL("../guest/assemblyscript", import.meta.url));

const FLAGS = {
  output: { short: "o", value: "FILE", help: "the module to write (default: PROGRAM with .wasm)" },
  kernel: { help: "build its exported functions for loadKernel, and not a program" },
} as const;

const HELP = `Usage: coarray build PROGRAM.ts [--kernel] [-o FILE] [-- ASC OPTIONS]

Compiles an AssemblyScript program that imports "coarray" into a module for \`coarray run\`.

${describeFlags(FLAGS)}`;

export async function build(args: string[]): Promise<number> {
  const ours = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const { values, operands } = parseFlags(ours, FLAGS, false, HELP);
  if (operands.length !== 1 || !operands[0].endsWith(".ts")) {
    throw new UsageError("name one program, which ends in .ts");
  }
  const [program] = operands;
  if (!isFile(program)) throw new UsageError(`cannot find the program ${program}`);
  const output = values.output ?? program.replace(/\.ts$/, ".wasm");
  if (!output.endsWith(".wasm")) throw new UsageError(`the output's name must end in .wasm, and ${output} does not`);

  const files = readdirSync(SDK, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const { wasm, diagnostics } = await compileAssemblyScript(await loadCompiler(), {
    entry: portable(relative(".", program)),
    read: (path) => (isFile(path) ? readFileSync(path, "utf8") : null),
    sdk: Object.fromEntries(files.map((name) => [portable(name), readFileSync(join(SDK, name), "utf8")])),
    kernel: values.kernel,
    options: args.slice(ours.length + 1),
  });
  if (diagnostics !== "") console.error(diagnostics.trimEnd());
  if (wasm === null) return 1;
  mkdirSync(dirname(output), { recursive: true });
  writeFileSync(output, wasm);
  return 0;
}

/** The compiler is an optional peer, since it is three times the size of all the rest. */
async function loadCompiler() {
  try {
    return (await import("assemblyscript/asc")).default;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Error("this needs the AssemblyScript compiler:\n  npm install --save-dev assemblyscript", {
      cause: error,
    });
  }
}

function portable(path: string): string {
  return path.split(sep).join("/");
}
