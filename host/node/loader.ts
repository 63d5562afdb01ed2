// Loads a program's modules in an image's worker. Node's own loader hooks would cost each image a second thread on
// Node 20, so the program's files become `vm` modules, and what Node can load unaided is passed on to it.

import Module from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import vm from "node:vm";
import { MessageChannel, receiveMessageOnPort, type MessagePort } from "node:worker_threads";
import { hookDisposal, USING } from "../job/modules.js";
import type { CheckedModules } from "./checking.js";
import { assignsExports, hookRequire, isCommonJs, lacking, require, requireFor } from "./commonjs.js";
import type { PinnedFiles } from "./pinned.js";
import { isFile, isOwn, mayBeCommonJs, PACKAGE_URL, readText, resolve, search } from "./resolve.js";
import { RUNTIME } from "./runtime.js";
import { mapStacks } from "./stacks.js";
import { AS_COMMONJS, borrowsNames, COMMONJS_NAMES, isTypeScript, type TransformRequest } from "./transform.js";

const NAP = new Int32Array(new SharedArrayBuffer(4));

export class Loader {
  private readonly modules = new Map<string, vm.Module | Promise<vm.Module>>();
  /** Of CommonJS and JSON modules, as Node gives them. */
  private readonly namespaces = new Map<string, Record<string, unknown>>();
  private readonly codes = new Map<string, string>();
  /** By what stacks call a transformed file. */
  private readonly maps = new Map<string, string>();
  private readonly evaluations = new Map<vm.Module, Promise<void>>();
  /** Whether TypeScript or an ES module has run as CommonJS, of whose exports an ES module gets only a copy. */
  private mixed = false;
  private linking: Promise<unknown> = Promise.resolve();

  /** `api` is what `import "coarray"` gives. With `debugged`, the program pauses at its start. */
  constructor(
    private readonly main: string,
    api: object,
    private readonly progressThread: MessagePort,
    private readonly debugged: boolean,
    private readonly checked?: CheckedModules,
    private readonly pinned: PinnedFiles = {},
  ) {
    // Node warns once that `vm` modules are experimental, which is nothing that a program can act on.
    const { emitWarning } = process;
    process.emitWarning = () => undefined;
    this.modules.set(PACKAGE_URL, wrap(PACKAGE_URL, api));
    process.emitWarning = emitWarning;
    hookRequire(api, (module, path) => this.require(module, path), checked?.uses);
    // An `import` of JSON looks here first, as `require` does.
    for (const path of Object.keys(pinned).filter((path) => path.endsWith(".json"))) {
      require.cache[path] = Object.assign(new Module(path), {
        exports: JSON.parse(readText(path, pinned)),
        loaded: true,
      });
    }
  }

  /** The program, ready to run. If its files cannot be ES modules and can be CommonJS, it has run as that. */
  async linkMain(): Promise<vm.Module> {
    try {
      const module = await this.link(this.main, this.main);
      if (!this.mixed || !this.forgetModules()) return module;
    } catch (error) {
      // A file alone does not show that what it exports again is only a type.
      const name = error instanceof SyntaxError && /export named '(\w+)'/.exec(error.message)?.[1];
      const exportedAgain = (code: string): boolean => RegExp(`^export {[^}]*\\b${name}\\b`, "m").test(code);
      if (!name || ![...this.codes.values()].some(exportedAgain) || !this.forgetModules()) throw error;
    }
    require(fileURLToPath(this.main));
    return this.link(this.main, this.main);
  }

  /** Forgets the ES modules, if all can be CommonJS. That cannot have a top-level await. */
  private forgetModules(): boolean {
    const urls = [...this.modules.keys()].filter((url) => this.modules.get(url) instanceof vm.SourceTextModule);
    try {
      for (const url of urls) {
        const path = fileURLToPath(url);
        this.transform(url + AS_COMMONJS, readText(path, this.pinned), path);
      }
    } catch {
      return false;
    }
    return mayBeCommonJs(fileURLToPath(this.main)) && urls.every((url) => this.modules.delete(url));
  }

  /** A module and all that it imports, ready to run. */
  private async link(specifier: string, parent: string): Promise<vm.Module> {
    await this.loadImports(await this.load(specifier, parent), new Set());
    // Only now, since a CommonJS file among those may have required it.
    const module = await this.load(specifier, parent);
    // Two graphs that share a module cannot be linked at the same time.
    const linked = this.linking.then(async () => {
      if (module.status === "unlinked") await module.link((inner, referrer) => this.load(inner, referrer.identifier));
    });
    this.linking = linked.catch(() => undefined);
    return linked.then(() => module);
  }

  evaluate(module: vm.Module): Promise<void> {
    if (module.status === "errored") return Promise.reject(module.error);
    // Evaluation must not be entered from within itself, which an `import()` at the top of a module would do.
    const evaluation = this.evaluations.get(module) ?? Promise.resolve().then(() => module.evaluate());
    this.evaluations.set(module, evaluation);
    return evaluation;
  }

  /** Linking cannot recover from a failure, so all is loaded first: in order, since Node runs what it loads. */
  private async loadImports(module: vm.Module, seen: Set<vm.Module>): Promise<void> {
    if (seen.has(module) || !(module instanceof vm.SourceTextModule)) return;
    seen.add(module);
    for (const specifier of module.dependencySpecifiers) {
      await this.loadImports(await this.load(specifier, module.identifier), seen);
    }
  }

  private async load(specifier: string, parent: string): Promise<vm.Module> {
    let url = resolve(specifier, parent);
    if (url.startsWith("file:") && !this.modules.has(url) && !isFile(fileURLToPath(url))) {
      const message = `Cannot find module '${fileURLToPath(url)}' imported from ${fileURLToPath(parent)}`;
      const error = Object.assign(new Error(message), { code: "ERR_MODULE_NOT_FOUND" });
      url = pathToFileURL(search(specifier, fileURLToPath(parent), "import", error)).href;
    }
    if (!this.modules.has(url)) this.modules.set(url, this.create(url));
    const module = await this.modules.get(url)!;
    const namespace = this.namespaces.get(url);
    const more = namespace ? lacking(namespace, specifier, this.codes.get(parent) ?? "") : [];
    return more.length === 0 ? module : wrap(url, { ...namespace, ...Object.fromEntries(more) });
  }

  private create(url: string): vm.Module | Promise<vm.Module> {
    const path = url.startsWith("file:") ? fileURLToPath(url) : "";
    const source = isOwn(path) ? readText(path, this.pinned) : undefined;
    const cjsProgram = url === this.main && path.endsWith(".cjs");
    if (source === undefined || (isCommonJs(path, source) && !cjsProgram)) return this.importInNode(url, path);
    if (!/\.c[jt]s$/.test(path) && require.cache[path] === undefined) {
      if (!isTypeScript(url) && !USING.test(source) && !borrowsNames(url, source)) {
        try {
          return this.compile(url, source);
        } catch {
          // Syntax that this Node lacks, or a mistake: esbuild lowers the one, and says where the other is.
        }
      }
      const code = this.transform(url, source, url);
      if (!assignsExports(source, code)) return this.compile(url, code);
    }
    const exports = require(path);
    this.mixed ||= exports?.__esModule === true;
    return wrap(url, { ...exports, default: exports?.__esModule ? exports.default : exports });
  }

  private async importInNode(url: string, path: string): Promise<vm.Module> {
    this.checked?.uses(path);
    const json = /\.json($|[?#])|^data:application\/json/.test(url);
    const namespace = await (json ? import(url, { with: { type: "json" } }) : import(url));
    if (json || path in require.cache) this.namespaces.set(url, namespace);
    return wrap(url, namespace);
  }

  /** A file runs once, whether it is imported or required first. */
  private require(module: Module, path: string): boolean {
    const url = pathToFileURL(path).href;
    const imported = this.modules.get(url);
    if (imported instanceof vm.SourceTextModule && imported.status !== "unlinked") {
      if (imported.status === "linked") imported.evaluate().catch(() => undefined);
      if (imported.status === "errored") throw imported.error;
      module.exports = new Proxy(imported.namespace, {
        get: (all, key) => key === "__esModule" || Reflect.get(all, key),
      });
      return true;
    }
    if (imported instanceof vm.SourceTextModule) this.modules.delete(url);
    const source = readText(path, this.pinned);
    const plain = isCommonJs(path, source) && !USING.test(source);
    // A .js program may tell by `require.main` that it is an image, and not the caller of `launch`.
    if (url === this.main && !path.endsWith(".js")) process.mainModule = module;
    else if (plain && !this.checked && !(path in this.pinned) && !/\bimport\s*\(/.test(source)) return false;
    const code = this.prepare(url, plain ? source : this.transform(url + AS_COMMONJS, source, path), path);
    const options = { filename: path, importModuleDynamically: this.importer(url) };
    const run = vm.compileFunction(code, [...COMMONJS_NAMES, "__meta"], options);
    run.call(module.exports, module.exports, requireFor(path), module, path, dirname(path), this.metaOf(url));
    return true;
  }

  /** `file` is what stacks call the result. It blocks, as `require` must. */
  private transform(url: string, source: string, file: string): string {
    const { port1, port2: replyTo } = new MessageChannel();
    this.progressThread.postMessage({ kind: "transform", url, source, replyTo } satisfies TransformRequest, [replyTo]);
    let reply;
    while ((reply = receiveMessageOnPort(port1)?.message) === undefined) Atomics.wait(NAP, 0, 0, 1);
    port1.close();
    if (reply instanceof Error) throw reply;
    mapStacks(file, reply.map);
    this.maps.set(file, reply.map);
    const map = this.debugged ? Buffer.from(reply.map).toString("base64") : "";
    // In two parts, or tools such as Vite take the comment for this file's own.
    return (
      hookDisposal(reply.code) + (map && ["\n//#", `sourceMappingURL=data:application/json;base64,${map}`].join(" "))
    );
  }

  private compile(url: string, code: string): vm.Module {
    // Bun's stacks do not show the identifier.
    const name = RUNTIME === "Bun" ? `\n//# sourceURL=${url}` : "";
    return new vm.SourceTextModule(this.prepare(url, code) + name, {
      identifier: url,
      initializeImportMeta: (meta) => {
        const { filename: __filename, dirname: __dirname, main } = Object.assign(meta, this.metaOf(url));
        if (!code.includes("import.meta.commonjs")) return;
        const module = Object.assign(new Module(__filename), { filename: __filename });
        if (main) process.mainModule = module;
        Object.assign(meta, { commonjs: { require: requireFor(__filename), module, __filename, __dirname } });
      },
      importModuleDynamically: this.importer(url),
    });
  }

  private prepare(url: string, code: string, file = url): string {
    this.codes.set(url, code);
    code = this.checked?.instrument(code, file, this.maps.get(file)) ?? code;
    return this.debugged && url === this.main ? code.replace(/^(#!.*\n)?/, "$&debugger;") : code;
  }

  private metaOf(url: string) {
    const filename = fileURLToPath(url);
    const meta = { url, filename, dirname: dirname(filename), main: url === this.main };
    return { ...meta, resolve: (specifier: string) => resolve(specifier, url) };
  }

  private importer(url: string): (specifier: string) => Promise<vm.Module> {
    return (specifier) =>
      this.link(specifier, url).then((module) => this.evaluate(module).then(() => module.namespace as vm.Module));
  }
}

function wrap(url: string, namespace: object): vm.Module {
  const evaluate = (): void => Object.entries(namespace).forEach(([name, value]) => module.setExport(name, value));
  const module = new vm.SyntheticModule(Object.keys(namespace), evaluate, { identifier: url });
  return module;
}
