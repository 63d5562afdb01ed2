// CommonJS in an image: `require` of the program's own files, and what an `import` sees of such a module.

import Module, { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { isOwn, mayBeCommonJs, PACKAGE_URL, search } from "./resolve.js";
import { RUNTIME } from "./runtime.js";
import { COMMONJS_NAMES } from "./transform.js";

export const require = createRequire(import.meta.url);

/**
 * Teaches `require` the imports of TypeScript. `load` runs an own file, or returns false to leave it to Node. `uses` hears
 * of each file that an own one requires.
 */
export function hookRequire(
  api: object,
  load: (module: Module, path: string) => boolean,
  uses?: (path: string) => void,
): void {
  const packagePath = fileURLToPath(PACKAGE_URL);
  require.cache[packagePath] = Object.assign(new Module(packagePath), { exports: api, loaded: true });
  // Node 20 has no public hook for `require`.
  const internals = Module as unknown as { _resolveFilename(...args: unknown[]): string };
  const { _resolveFilename } = internals;
  internals._resolveFilename = (specifier: string, parent?: Module, ...rest: unknown[]) => {
    try {
      if (specifier === "coarray") return packagePath;
      const path = _resolveFilename.call(Module, specifier, parent, ...rest);
      if (uses !== undefined && isOwn(parent?.filename ?? "")) uses(path);
      return path;
    } catch (error) {
      if (!isOwn(parent?.filename ?? "")) throw error;
      return search(specifier, parent!.filename, "require", error);
    }
  };
  // The entry for ".js" also gets every extension that has none, except in Bun.
  if (RUNTIME === "Bun") require.extensions[".cjs"] = require.extensions[".js"];
  for (const [ending, loadInNode] of Object.entries(require.extensions)) {
    require.extensions[ending] = (module, path) => (isOwn(path) && load(module, path)) || loadInNode!(module, path);
  }
}

/** The `require` of a file. Bun and Deno would not take its `main` from `process`. */
export function requireFor(path: string): NodeJS.Require {
  return Object.defineProperty(createRequire(path), "main", { value: process.mainModule });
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

/** Whether a file that compiles to `code` has `export =`, or uses the exports that it borrows. */
export function assignsExports(source: string, code: string): boolean {
  if (/\bexport\s*=/.test(source) && /^module\.exports = /m.test(code)) return true;
  return /import\.meta\.commonjs\.(module\.)?exports\b/.test(code);
}

/**
 * What `code` needs of the CommonJS or JSON module `specifier`, and lacks in Node's `namespace`: the names that Node
 * cannot find without running it, and a transpiled default export, if the code calls that.
 */
export function lacking(namespace: Record<string, unknown>, specifier: string, code: string): [string, unknown][] {
  const exports = Object(namespace.default);
  const wanted = code.includes("export *") ? Object.keys(exports) : [...new Set(code.match(/[A-Za-z_$][\w$]*/g))];
  const names = wanted.filter((name) => !(name in namespace) && {}.propertyIsEnumerable.call(exports, name));
  const [, name] = [...code.matchAll(/\bimport +([\w$]+)[^"']*["'](.*?)["']/g)].find((m) => m[2] === specifier) ?? [];
  const called = [...code.matchAll(/(?<![\w$.])([\w$]+)\(|extends ([\w$]+) /g)].some((m) => (m[1] ?? m[2]) === name);
  if (called && exports.__esModule && typeof exports !== "function") names.push("default");
  return names.map((name) => [name, exports[name]]);
}
