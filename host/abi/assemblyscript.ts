// Compiles an AssemblyScript program with the SDK. The caller brings the compiler and the files, so that
// this runs in a page too.

import type asc from "assemblyscript/asc";
import { keepUserLines, withLineMap } from "./debug/assemblyscript.js";

export interface Compilation {
  /** The path of the main file, as messages should show it. */
  readonly entry: string;
  /** Gives the text of the main file and of those that it imports, or null. */
  readonly read: (path: string) => string | null | Promise<string | null>;
  /** The files of guest/assemblyscript, by their paths inside that folder, such as "coarray/index.ts". */
  readonly sdk: Readonly<Record<string, string>>;
  /** More options for `asc`. They take precedence over the defaults. */
  readonly options?: readonly string[];
}

export interface Compiled {
  /** Null if the program has errors. */
  readonly wasm: Uint8Array | null;
  /** Errors and warnings, as the compiler prints them. */
  readonly diagnostics: string;
}

const SDK = "coarray-sdk";
const OUTPUT = "program.wasm";
const GIB_IN_PAGES = "16384";

// The files that the compiler reads unasked. It reads the others when they are imported.
const PRELUDE = ["bindings/dom.ts", "coarray-host.ts"];

const REQUIRED = [
  "--lib",
  SDK,
  "--outFile",
  OUTPUT,
  "--sourceMap",
  "--importMemory",
  "--sharedMemory",
  "--enable",
  "threads,simd",
  "--exportStart",
  "_start",
  "--exportTable",
  "--noExportMemory",
  "--use",
  "abort=coarrayAbort",
  "--use",
  "trace=coarrayTrace",
  "--use",
  "seed=coarraySeed",
  "--use",
  "process=CoarrayProcess",
];

// The last of them keeps function names.
const DEFAULTS = ["--maximumMemory", GIB_IN_PAGES, "--optimizeLevel", "3", "--shrinkLevel", "0", "--debug"];

export async function compileAssemblyScript(compiler: typeof asc, compilation: Compilation): Promise<Compiled> {
  const { entry, read, sdk, options = [] } = compilation;
  let wasm: Uint8Array | null = null;
  let map = "";
  const { error, stderr } = await compiler.main([entry, ...REQUIRED, ...DEFAULTS, ...options], {
    readFile(name, folder) {
      if (folder.endsWith(SDK)) return sdk[name] ?? null;
      return name.endsWith("asconfig.json") ? null : read(name.startsWith("/") ? name : `${folder}/${name}`);
    },
    listFiles: (folder) => (folder.endsWith(SDK) ? PRELUDE : null),
    transforms: [keepUserLines()],
    writeFile(name, contents) {
      if (name.endsWith(`${OUTPUT}.map`)) map = contents as string;
      if (name.endsWith(OUTPUT)) wasm = contents as Uint8Array;
    },
  });
  const diagnostics = stderr.toString();
  return error === null
    ? { wasm: wasm && withLineMap(wasm, map), diagnostics }
    : { wasm: null, diagnostics: diagnostics || error.message };
}
