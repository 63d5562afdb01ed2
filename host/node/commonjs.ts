// CommonJS in an image: `require` of the program's own files, and what an `import` sees of such a module.

import Module, { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { isOwn, mayBeCommonJs, PACKAGE_URL, search } from "./resolve.js";
import { COMMONJS_NAMES } from "./transform.js";

export const require = createRequire(import.meta.url);

/** Teaches `require` the imports of TypeScript. `load` runs an own file, or returns false to leave it to Node. */
export function hookRequire(api: object, load: (module: Module, path: string) => boolean): void {
  const packagePath = fileURLToPath(PACKAGE_URL);
  require.cache[packagePath] = Object.assign(new Module(packagePath), { exports: api, loaded: true });
  // Node 20 has no public hook for `require`.
  const internals = Module as unknown as { _resolveFilename(...args: unknown[]): string };
  const { _resolveFilename } = internals;
  internals._resolveFilename = (specifier: string, parent?: Module, ...rest: unknown[]) => {
    try {
      return specifier === "coarray" ? packagePath : _resolveFilename.call(Module, specifier, parent, ...rest);
    } catch (error) {
      if (!isOwn(parent?.filename ?? "")) throw error;
      return search(specifier, parent!.filename, "require", error);
    }
  };
  // This one gets every extension that has no entry of its own.
  const loadInNode = require.extensions[".js"];
  require.extensions[".js"] = (module, path) => (isOwn(path) && load(module, path)) || loadInNode(module, path);
}

/** As Node decides where a package has no type: JavaScript is CommonJS if it compiles as that. */
export function isCommonJs(path: string, source: string): boolean {
  if (!/\.c?js$/.test(path)) return false;
  try {
    compileFunction(source, COMMONJS_NAMES);
  } catch {
    return false;
  }
  return mayBeCommonJs(path);
}

/**
 * What `code` needs of the CommonJS or JSON module `specifier`, and lacks in Node's `namespace`: the names that Node
 * cannot find without running it, and a transpiled default export, if the code calls that.
 */
export function lacking(namespace: Record<string, unknown>, specifier: string, code: string): [string, unknown][] {
  const exports = Object(namespace.default);
  const words = new Set(code.match(/[\w$]+/g));
  const names = Object.keys(exports).filter(
    (name) => (words.has(name) || code.includes("export *")) && !(name in namespace),
  );
  const [, name] = [...code.matchAll(/\bimport +([\w$]+)[^"']*["'](.*?)["']/g)].find((m) => m[2] === specifier) ?? [];
  const called = [...code.matchAll(/(?<![\w$.])([\w$]+)\(|extends ([\w$]+) /g)].some((m) => (m[1] ?? m[2]) === name);
  if (called && exports.__esModule && typeof exports !== "function") names.push("default");
  return names.map((name) => [name, exports[name]]);
}
