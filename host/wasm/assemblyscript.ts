// Compiles an AssemblyScript program with the SDK. The caller brings the compiler and the files, so that
// this runs in a page too.

import type { Program } from "assemblyscript";
import type { default as asc, Transform } from "assemblyscript/asc";
import { keepUserLines, withLineMap } from "./debug/assemblyscript.js";
import { LINK_BASES, withRelocations } from "./module/relocate.js";

export interface Compilation {
  /** The path of the main file, as messages should show it. */
  readonly entry: string;
  /** Gives the text of the main file and of those that it imports, or null. */
  readonly read: (path: string) => string | null | Promise<string | null>;
  /** The files of guest/assemblyscript, by their paths inside that folder, such as "coarray/index.ts". */
  readonly sdk: Readonly<Record<string, string>>;
  /** More options for `asc`. They take precedence over the defaults. */
  readonly options?: readonly string[];
  /** Whether it is for `loadKernel`. */
  readonly kernel?: boolean;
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

// --debug keeps the names of functions.
const DEFAULTS = ["--maximumMemory", GIB_IN_PAGES, "--optimizeLevel", "3", "--shrinkLevel", "0", "--debug"];

export async function compileAssemblyScript(compiler: typeof asc, compilation: Compilation): Promise<Compiled> {
  if (!compilation.kernel) return compile(compiler, compilation, ["--exportStart", "_start", "--exportTable"], []);
  const linkAt = (base: number): Promise<Compiled> =>
    compile(compiler, compilation, ["--exportStart", "_initialize", "--memoryBase", `${base}`], [ForRelocation]);
  const { wasm, diagnostics } = await linkAt(LINK_BASES[0]);
  return { wasm: wasm && withRelocations(wasm, (await linkAt(LINK_BASES[1])).wasm!), diagnostics };
}

/** Exports the stack pointer. Makes the heap's base a variable, or the optimiser would fold it into counts of pages. */
class ForRelocation {
  /** The compiler gives a class of transforms these. */
  declare readonly program: Program;
  declare readonly binaryen: Transform["binaryen"];

  afterCompile(): void {
    const { module } = this.program;
    const [stackPointer, heapBase] = ["~lib/memory/__stack_pointer", "~lib/memory/__heap_base"];
    if (module.getGlobal(stackPointer)) module.addGlobalExport(stackPointer, "__stack_pointer");
    if (!module.getGlobal(heapBase)) return;
    const { type, init } = this.binaryen.getGlobalInfo(module.getGlobal(heapBase));
    module.removeGlobal(heapBase);
    module.addGlobal(heapBase, type, true, init);
    module.addGlobalExport(heapBase, "__heap_base");
  }
}

async function compile(compiler: typeof asc, compilation: Compilation, kind: string[], transforms: object[]) {
  const { entry, read, sdk, options = [] } = compilation;
  let wasm: Uint8Array | null = null;
  let map = "";
  const { error, stderr } = await compiler.main([entry, ...REQUIRED, ...kind, ...DEFAULTS, ...options], {
    readFile(name, folder) {
      if (folder.endsWith(SDK)) return sdk[name] ?? null;
      return name.endsWith("asconfig.json") ? null : read(name.startsWith("/") ? name : `${folder}/${name}`);
    },
    listFiles: (folder) => (folder.endsWith(SDK) ? PRELUDE : null),
    transforms: [keepUserLines(), ...(transforms as Transform[])],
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
