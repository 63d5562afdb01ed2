// Hooks the loader of ES modules in an image's thread, by the means that its runtime has.

import Module from "node:module";
import { dirname, isAbsolute } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { require } from "./commonjs.js";
import { BUN_NAMESPACE, disguised, undisguised } from "./disguise.js";
import { NEEDS_INTERNALS, userConditions } from "./flags.js";
import { inlined } from "./generated.js";
import { isFile, isOwn, isRelativePath, PACKAGE_URL, search } from "./resolve.js";
import { RUNTIME } from "./runtime.js";

/** What the hooks ask of the image. */
export interface ImportHooks {
  /** The text of the ES module that stands for one of the program's files, or for JSON. */
  load(url: string): string;
  isCommonJs(url: string): boolean;
  /** Hears of each import. */
  resolved?(url: string, parent: string): void;
}

interface Resolution {
  readonly url: string;
}

/** Gives the function that resolves an import as the hooked loader does. */
export function hookImports(hooks: ImportHooks): (specifier: string, parent: string) => string {
  if (RUNTIME === "Bun") return hookBun(hooks);
  if (NEEDS_INTERNALS) hookOldNode(hooks);
  else registerHooks(hooks);
  if (RUNTIME === "Node") return (specifier, parent) => import.meta.resolve(specifier, parent);
  // Deno's `import.meta.resolve` passes over the hooks.
  return (specifier, parent) =>
    resolveImport(hooks, specifier, parent, () => existing({ url: import.meta.resolve(specifier, parent) })).url;
}

/** `coarray` is the running copy; then comes what the runtime finds, and then what a bundler would. */
function resolveImport<R extends Resolution | Promise<Resolution>>(
  hooks: ImportHooks,
  specifier: string,
  parent = "",
  inRuntime: () => R,
): R {
  const heard = (found: Resolution): Resolution => (hooks.resolved?.(found.url, parent), found);
  const recover = (error: unknown): Resolution => {
    const [, request = "", query] = /^(.[^?]*)(.*)/s.exec(specifier) ?? [];
    const path = parent.startsWith("file:") && searchImport(request, fileURLToPath(parent));
    if (!path) throw error;
    return heard({ url: pathToFileURL(path).href + query });
  };
  if (specifier === "coarray") return { url: PACKAGE_URL } as R;
  if (inlined.has(specifier)) return { url: specifier } as R;
  try {
    const found = inRuntime();
    // A promise comes from a hook that a preloaded module has registered.
    return (found instanceof Promise ? found.then(heard, recover) : heard(found)) as R;
  } catch (error) {
    return recover(error) as R;
  }
}

function searchImport(specifier: string, parent: string): string | undefined {
  const request = specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
  return search(request, parent, ["node", "import", ...userConditions()]);
}

function takesOver(url: string): boolean {
  const path = url.startsWith("file:") ? fileURLToPath(url) : "";
  return inlined.has(url) || isOwn(path) || path.endsWith(".json");
}

function registerHooks(hooks: ImportHooks): void {
  type Context = { readonly conditions: Iterable<string>; readonly parentURL?: string };
  type Next<T> = (subject: string, context: Context) => T;
  // `hookRequire` deals with `require`.
  const isRequire = ({ conditions }: Context): boolean => [...conditions].includes("require");
  (Module as unknown as { registerHooks(hooks: object): void }).registerHooks({
    resolve(specifier: string, context: Context, next: Next<Resolution>) {
      if (isRequire(context)) return next(specifier, context);
      const parent = undisguised(context.parentURL ?? "");
      const found = resolveImport(hooks, specifier, parent, () => existing(next(specifier, context)));
      return { ...found, url: takesOver(found.url) ? disguised(found.url) : found.url, shortCircuit: true };
    },
    load(url: string, context: Context, next: Next<unknown>) {
      if (isRequire(context) || !takesOver(undisguised(url))) return next(url, context);
      return { format: "module", source: hooks.load(undisguised(url)), shortCircuit: true };
    },
  });
}

/** Deno finds out only when it loads a file that there is none. */
function existing(found: Resolution): Resolution {
  const path = RUNTIME === "Deno" && found.url.startsWith("file:") && fileURLToPath(found.url);
  if (!path || isFile(path)) return found;
  throw Object.assign(new Error(`Cannot find module '${path}'`), { code: "ERR_MODULE_NOT_FOUND" });
}

/**
 * Before `registerHooks`, the public way was `module.register`, which gives each image a second thread: 10 MiB, and 45 ms
 * of CPU time. So the same hooks go around the loader's own methods. Those are private, but such versions no longer change.
 */
function hookOldNode(hooks: ImportHooks): void {
  const loader =
    require("internal/modules/esm/loader").getOrInitializeCascadedLoader?.() ??
    require("internal/process/esm_loader").esmLoader;
  for (const name of ["resolve", "resolveSync"]) {
    const next = loader[name].bind(loader);
    loader[name] = (specifier: unknown, parent?: string, ...rest: unknown[]) =>
      resolveImport(hooks, String(specifier), parent, () => next(specifier, parent, ...rest));
  }
  const next = loader.load.bind(loader);
  loader.load = async (url: string, context: object) =>
    takesOver(url) ? { format: "module", source: hooks.load(url), responseURL: url } : next(url, context);
}

interface BunPlugin {
  onResolve(filter: object, resolve: (request: { path: string; importer: string; kind: string }) => unknown): void;
  onLoad(filter: object, load: (request: { path: string }) => unknown): void;
}
declare const Bun: {
  plugin(plugin: { name: string; setup(build: BunPlugin): void }): void;
  resolveSync(specifier: string, folder: string): string;
};

function hookBun(hooks: ImportHooks): ReturnType<typeof hookImports> {
  let resolving = false;
  const inBun = (specifier: string, parent: string): string => {
    if (isAbsolute(specifier) && inlined.has(pathToFileURL(specifier).href)) return pathToFileURL(specifier).href;
    if (Module.isBuiltin(specifier) || /^\w{2,}:/.test(specifier)) return specifier;
    const path = fileURLToPath(parent);
    resolving = true;
    try {
      // Bun tries extensions itself, in another order.
      const near = isRelativePath(specifier) ? searchImport(specifier, path) : undefined;
      return pathToFileURL(near ?? Bun.resolveSync(specifier, dirname(path))).href;
    } finally {
      resolving = false;
    }
  };
  const resolve = (specifier: string, parent: string): string =>
    resolveImport(hooks, specifier, parent, () => ({ url: inBun(specifier, parent) })).url;
  const setup = (build: BunPlugin): void => {
    build.onResolve({ filter: /./ }, ({ path, importer, kind }) => {
      if (resolving || !["import-statement", "dynamic-import"].includes(kind)) return undefined;
      const parent = pathToFileURL(undisguised(importer)).href;
      const url = resolve(undisguised(path), parent);
      // Bun would run a CommonJS package before the modules that precede it.
      const ours = takesOver(url) || (takesOver(parent) && hooks.isCommonJs(url));
      if (url.startsWith("file:")) return { path: fileURLToPath(url), namespace: ours ? BUN_NAMESPACE : "file" };
    });
    build.onLoad({ filter: /./, namespace: BUN_NAMESPACE }, ({ path }) => ({
      contents: hooks.load(pathToFileURL(path).href),
      loader: "js",
    }));
  };
  Bun.plugin({ name: "coarray", setup });
  return resolve;
}
