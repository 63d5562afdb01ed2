// Hooks `require` in an image's thread. Node 20 has no public means for that.

import Module, { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { userConditions } from "./flags.js";
import { isOwn, PACKAGE_URL, search } from "./resolve.js";
import { RUNTIME } from "./runtime.js";

export const require = createRequire(import.meta.url);

/** What the hooks ask of the image. */
export interface RequireHooks {
  /** Runs a file as `module`, or returns false to leave it to Node. */
  load(module: Module, path: string): boolean;
  /** Whether a `require` in the file `parent` was written as an `import`. */
  wasImport(specifier: string, parent: string): boolean;
  /** Hears of each file that an own one requires. */
  resolved?(path: string): void;
}

/** `api` is what `require("coarray")` gives. */
export function hookRequire(api: object, hooks: RequireHooks): void {
  const packagePath = fileURLToPath(PACKAGE_URL);
  require.cache[packagePath] = Object.assign(new Module(packagePath), { exports: api, loaded: true });
  const internals = Module as unknown as { _resolveFilename(...args: unknown[]): string };
  const { _resolveFilename } = internals;
  const find = (specifier: string, parent: string, inNode: () => string): string => {
    const inBundler = () => search(specifier, parent, ["node", "require", ...userConditions()]);
    // For `./x`, Node's `require` would take x.json or x/index.js before x.ts, which no `import` does.
    const near = specifier.startsWith(".") && hooks.wasImport(specifier, parent) ? inBundler() : undefined;
    try {
      return near ?? inNode();
    } catch (error) {
      const found = inBundler();
      if (found === undefined) throw error;
      return found;
    }
  };
  internals._resolveFilename = (specifier: string, parent?: Module, ...rest: unknown[]) => {
    if (specifier === "coarray") return packagePath;
    const inNode = (): string => _resolveFilename.call(Module, specifier, parent, ...rest);
    if (!isOwn(parent?.filename ?? "")) return inNode();
    const path = find(specifier, parent!.filename, inNode);
    hooks.resolved?.(path);
    return path;
  };
  if (RUNTIME === "Deno") return hookLoadInDeno(hooks);
  // The entry for ".js" also gets every extension that has none, except in Bun.
  for (const ending of RUNTIME === "Bun" ? [".cjs", ".jsx", ".tsx"] : [])
    require.extensions[ending] ??= require.extensions[".js"];
  for (const [ending, loadInNode] of Object.entries(require.extensions)) {
    require.extensions[ending] = (module, path) => hooks.load(module, path) || loadInNode!(module, path);
  }
}

/** Once `import` is hooked, Deno passes over `require.extensions`. */
function hookLoadInDeno(hooks: RequireHooks): void {
  const internals = Module as unknown as {
    prototype: { load(path: string): void };
    _nodeModulePaths(at: string): string[];
  };
  const { load } = internals.prototype;
  internals.prototype.load = function (this: Module, path) {
    Object.assign(this, { filename: path, paths: internals._nodeModulePaths(dirname(path)) });
    if (hooks.load(this, path)) this.loaded = true;
    else load.call(this, path);
  };
}

/** The `require` of a file. Bun and Deno would not take its `main` from `process`. */
export function requireFor(path: string): NodeJS.Require {
  return Object.defineProperty(createRequire(path), "main", { value: process.mainModule });
}

export function compile(module: Module, code: string, path: string, format: "commonjs" | "module"): void {
  (module as unknown as { _compile(...args: string[]): void })._compile(code, path, format);
}
