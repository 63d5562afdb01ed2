// Loads a program in an image's thread. The loader is Node's own: its hooks get each of the program's files from here,
// transformed, and every file runs once, whether it is imported or required first.

import Module, { isBuiltin } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { CheckedModules } from "./checking.js";
import { compile, hookRequire, require, requireFor } from "./commonjs.js";
import { callback, facade, inline, inlined, installCallbacks } from "./generated.js";
import { hookImports } from "./hooks.js";
import { Interop, namespaceOf } from "./interop.js";
import { readJson } from "./resolve.js";
import { RUNTIME } from "./runtime.js";
import type { SourceText, SourceFile, SourceFiles } from "./source-file.js";
import { mapStacks } from "./stacks.js";
import { BORROWED, META, PROLOGUE } from "./transform.js";

export interface LoaderOptions {
  /** What `import "coarray"` gives. */
  readonly api: object;
  /** Whether the program pauses at its start. */
  readonly debugged: boolean;
  readonly checked?: CheckedModules;
  /** Hears of the source map of each module that has one. */
  readonly mapped?: (file: string, map: string) => void;
  /** Gets the program's exports before it runs, since it may stop before its end. */
  expose(exports: { readonly default?: unknown }): void;
}

const literal = JSON.stringify;
/** What must stay at the start of a file. */
const HEAD = /^(#!.*\n)?(\s*["']use strict["'];)?/;

/** A JSON file with more keys than this is a table, and a module that exported each would be slow to compile. */
const MOST_KEYS = 10_000;

function keysOf(json: unknown): string[] {
  const keys = typeof json === "object" && json !== null && !Array.isArray(json) ? Object.keys(json) : [];
  return keys.length > MOST_KEYS ? [] : keys.filter((key) => key !== "*" && key.isWellFormed());
}

export class Loader {
  private readonly interop: Interop;
  private readonly resolve: (specifier: string, parent: string) => string;
  /** By URL, the program's ES modules: with their namespaces, once they have begun to run. */
  private readonly modules = new Map<string, object | undefined>();

  constructor(
    private readonly main: SourceFile,
    private readonly files: SourceFiles,
    private readonly options: LoaderOptions,
  ) {
    const { api, checked } = options;
    installCallbacks({
      exportsOf: (path) => require(path),
      namespaceOf,
      starts: (url, namespace) => this.starts(url, namespace),
      metaOf: (url) => this.metaOf(url),
    });
    hookRequire(api, {
      load: (module, path) => this.require(module, path),
      wasImport: (specifier, parent) => this.wasImport(specifier, files.at(parent)),
      resolved: checked && ((path) => checked.uses(path)),
    });
    this.resolve = hookImports({
      load: (url) => inlined.get(url) ?? this.import(url),
      isCommonJs: (url) => files.of(url)?.isCommonJs() === true,
      resolved:
        checked && ((url, parent) => files.of(parent)?.own && files.of(url) && checked.uses(fileURLToPath(url))),
    });
    this.interop = new Interop(files, api, {
      import: (specifier, { url }) => this.resolve(specifier, url),
      require: (specifier, { path }) =>
        isBuiltin(specifier) ? specifier : pathToFileURL(requireFor(path).resolve(specifier)).href,
    });
  }

  async run(): Promise<void> {
    const { main } = this;
    const asCommonJs = main.isCommonJs() || (main.open && main.typeScript && this.interop.canRequire(main));
    if (asCommonJs) return void require(main.path);
    try {
      await import(main.url);
    } catch (error) {
      // V8's own error does not say where the mistake is.
      if (error instanceof SyntaxError && this.modules.get(main.url) === undefined) this.findSyntaxError();
      throw error;
    }
  }

  private findSyntaxError(): void {
    for (const url of this.modules.keys()) {
      const file = this.files.of(url)!;
      if (file.outline() === undefined) this.files.transform(file.url, file.text());
    }
  }

  /** The ES module that stands for a file. */
  private import(url: string): string {
    const file = this.files.of(url)?.current();
    const path = fileURLToPath(url);
    const exports = callback("exportsOf", literal(path));
    if (file === undefined) {
      const keys = keysOf(require(path));
      return facade("", `{ ${keys.length > 0 ? `...${exports}, ` : ""}default: ${exports} }`, ["default", ...keys]);
    }
    if (file.isCommonJs() || (url === file.url && require.cache[path] !== undefined)) {
      const names = this.interop.namesOf(file).filter((name) => name !== "*" && name !== "__esModule");
      if (file.isCommonJs() || file.outline()?.exports.includes("default")) names.push("default");
      return facade("", callback("namespaceOf", exports, literal(!file.isCommonJs())), names);
    }
    this.modules.set(url, undefined);
    const { map } = file.asModule();
    const starts = `import * as self from ${literal(url)}; export default ${callback("starts", literal(url), "self")};`;
    const code = map === undefined ? file.text() : this.interop.link(file);
    const meta = /\bimport\.meta\b/.test(code)
      ? `Object.assign(import.meta, ${callback("metaOf", literal(url))});`
      : "";
    return this.finish(file, url, { code, map }, `import ${BORROWED} from ${inline(starts)};`, meta);
  }

  private starts(url: string, namespace: object): object {
    this.modules.set(url, namespace);
    if (url === this.main.url) this.options.expose(namespace);
    const __filename = fileURLToPath(url);
    const module = Object.assign(new Module(__filename), { filename: __filename });
    if (url === this.main.url) process.mainModule = module;
    return { require: requireFor(__filename), module, __filename, __dirname: dirname(__filename) };
  }

  /** Runs a file as `module`, or returns false to leave it to Node. */
  private require(module: Module, path: string): boolean {
    const { files, main } = this;
    if (path.endsWith(".json") && path in files.pinned) {
      module.exports = readJson(path, files.pinned);
      return true;
    }
    const file = files.of(pathToFileURL(path).href);
    if (file === undefined || !(file.own || file === main)) return false;
    if (this.modules.has(file.url)) this.requireModule(module, file);
    else this.runCommonJs(module, file.current());
    return true;
  }

  private runCommonJs(module: Module, file: SourceFile): void {
    const { main, options } = this;
    const { path } = file;
    if (file === main) {
      // A .js program may tell by `require.main` that it is an image, and not the caller of `launch`.
      if (!path.endsWith(".js")) process.mainModule = module;
      options.expose({
        get default() {
          return module.exports?.__esModule ? module.exports.default : module.exports;
        },
      });
    }
    const code = file.asCommonJs();
    const prologue = [
      code.map === undefined || file.isSloppy() ? "" : '"use strict";',
      code.map !== undefined && code.code.includes(META)
        ? `const ${META} = ${callback("metaOf", literal(file.url))};`
        : "",
      // Bun and Deno do not take it from `process`.
      RUNTIME === "Node" ? "" : 'Object.defineProperty(require, "main", { value: process.mainModule });',
    ];
    compile(module, this.finish(file, path, code, "", prologue.join("")), path, "commonjs");
  }

  /** Gives `require` a file that is an ES module already. */
  private requireModule(module: Module, { url, path }: SourceFile): void {
    if (this.modules.get(url) === undefined && !Reflect.get(process.features, "require_module")) {
      const message = `${path} is required before its import has run: import it earlier, or use Node 20.19 or later`;
      throw Object.assign(new Error(message), { code: "ERR_REQUIRE_ESM" });
    }
    // Node finds the module that it has linked, and runs that.
    if (this.modules.get(url) === undefined) compile(module, "", path, "module");
    module.exports = new Proxy(this.modules.get(url)!, {
      get: (all, key) => key === "__esModule" || Reflect.get(all, key),
    });
  }

  private wasImport(specifier: string, parent: SourceFile): boolean {
    return !parent.isPlainCommonJs() && parent.outline()?.imports.some((it) => it.specifier === specifier) === true;
  }

  /** Adds what a file needs of the loader. `name` is what stacks call it. No line moves. */
  private finish(file: SourceFile, name: string, { code, map }: SourceText, imports: string, prologue: string): string {
    const { checked, debugged } = this.options;
    if (debugged && file === this.main) prologue += "debugger;";
    const last = checked?.instrument({ code, map }, name) ?? { code, map };
    code = last.code;
    mapStacks(name, last.map);
    if (last.map !== undefined) this.options.mapped?.(name, last.map);
    if (map === undefined) return `${code.replace(HEAD, (head) => head + prologue)}\n;${imports}`;
    // In two parts, or tools such as Vite take the comment for this file's own.
    const comment = ["\n//#", "sourceMappingURL=data:application/json;base64,"].join(" ");
    return (
      code.replace(PROLOGUE, () => imports + prologue) + (debugged ? comment + Buffer.from(map).toString("base64") : "")
    );
  }

  private metaOf(url: string): object {
    const filename = fileURLToPath(url);
    const resolve = (specifier: string): string => this.resolve(specifier, url);
    return { url, filename, dirname: dirname(filename), main: url === this.main.url, resolve };
  }
}
