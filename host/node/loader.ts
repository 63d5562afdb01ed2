// Loads a program's modules in an image's worker. Node's own loader hooks would cost each image a second thread on
// Node 20, so the program's files become `vm` modules, and what Node can load unaided is passed on to it.

import { once } from "node:events";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { hookDisposal, toSourceLines, USING } from "../job/modules.js";
import { isFile, ownSource, resolve } from "./resolve.js";
import { isTypeScript, type Transformed, type TransformRequest } from "./transform.js";

const PACKAGE_URL = new URL("./index.js", import.meta.url).href;

export class Loader {
  private readonly modules = new Map<string, Promise<vm.Module>>();
  private readonly evaluations = new Map<vm.Module, Promise<void>>();
  private readonly maps = new Map<string, string>();
  private linking: Promise<unknown> = Promise.resolve();

  /** `api` is what `import "coarray"` gives. With `debugged`, the program pauses at its start. */
  constructor(
    private readonly main: string,
    private readonly api: object,
    private readonly progressThread: MessagePort,
    private readonly debugged: boolean,
  ) {}

  /** A module and all that it imports, ready to run. */
  async link(specifier: string, parent: string): Promise<vm.Module> {
    const module = await this.load(specifier, parent);
    await this.loadImports(module, new Set());
    // Two graphs that share a module cannot be linked at the same time.
    const linked = this.linking.then(async () => {
      if (module.status !== "unlinked") return;
      await module.link((inner, referrer) => this.load(inner, referrer.identifier));
    });
    this.linking = linked.catch(() => undefined);
    await linked;
    return module;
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

  private load(specifier: string, parent: string): Promise<vm.Module> {
    const url = locate(specifier, parent);
    if (!this.modules.has(url)) {
      if (url.startsWith("file:") && !isFile(fileURLToPath(url))) {
        const message = `Cannot find module '${fileURLToPath(url)}' imported from ${fileURLToPath(parent)}`;
        throw Object.assign(new Error(message), { code: "ERR_MODULE_NOT_FOUND" });
      }
      this.modules.set(url, this.create(url));
    }
    return this.modules.get(url)!;
  }

  private async create(url: string): Promise<vm.Module> {
    if (url === PACKAGE_URL) return wrap(url, this.api);
    const source = ownSource(url);
    if (source === undefined) {
      const json = /\.json($|[?#])|^data:application\/json/.test(url);
      return wrap(url, await (json ? import(url, { with: { type: "json" } }) : import(url)));
    }
    if (!isTypeScript(url) && !USING.test(source)) {
      try {
        return this.compile(url, source);
      } catch {
        // Syntax that this Node lacks, or a mistake: esbuild lowers the one, and says where the other is.
      }
    }
    const result = await this.transform(url, source);
    if (result instanceof Error) throw result;
    if (this.maps.size === 0) {
      const prepare = Error.prepareStackTrace ?? ((error, sites) => [String(error), ...sites].join("\n    at "));
      Error.prepareStackTrace = (error, sites) => toSourceLines(String(prepare(error, sites)), this.maps);
    }
    this.maps.set(url, result.map);
    const map = this.debugged ? Buffer.from(result.map).toString("base64") : "";
    const footer = map && `\n//# sourceMappingURL=data:application/json;base64,${map}`;
    return this.compile(url, hookDisposal(result.code) + footer);
  }

  private async transform(url: string, source: string): Promise<Transformed> {
    const { port1, port2: replyTo } = new MessageChannel();
    this.progressThread.postMessage({ kind: "transform", url, source, replyTo } satisfies TransformRequest, [replyTo]);
    return (await once(port1, "message").finally(() => port1.close()))[0];
  }

  private compile(url: string, code: string): vm.Module {
    if (this.debugged && url === this.main) code = code.replace(/^(#!.*\n)?/, "$&debugger;");
    const options: vm.SourceTextModuleOptions = {
      identifier: url,
      initializeImportMeta: (meta) => {
        const filename = fileURLToPath(url);
        Object.assign(meta, { url, filename, dirname: dirname(filename), main: url === this.main });
        meta.resolve = (specifier) => locate(specifier, url);
      },
      importModuleDynamically: async (specifier) => {
        const module = await this.link(specifier, url);
        return this.evaluate(module).then(() => module);
      },
    };
    return quietly(() => new vm.SourceTextModule(code, options));
  }
}

function locate(specifier: string, parent: string): string {
  return specifier === "coarray" ? PACKAGE_URL : resolve(specifier, parent);
}

function wrap(url: string, namespace: object): vm.Module {
  const evaluate = (): void => Object.entries(namespace).forEach(([name, value]) => module.setExport(name, value));
  const module = quietly(() => new vm.SyntheticModule(Object.keys(namespace), evaluate, { identifier: url }));
  return module;
}

/** Without Node's warning that `vm` modules are experimental, which is nothing that a program can act on. */
function quietly<T>(create: () => T): T {
  const { emitWarning } = process;
  process.emitWarning = () => undefined;
  try {
    return create();
  } finally {
    process.emitWarning = emitWarning;
  }
}
