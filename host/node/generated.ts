// The small modules that the loader writes, and how they call back into it.

import { ownFile } from "./installation.js";

const KEY = "coarray.loader.v1";
const literal = JSON.stringify;

/** By URL, the text of the modules that `inline` has made. */
export const inlined = new Map<string, string>();

/** What generated code may call. */
export interface LoaderCallbacks {
  /** The exports of a CommonJS or JSON file, which runs now unless it has run. */
  exportsOf(path: string): unknown;
  /** The namespace that an import sees of those exports. It must have `names`. */
  namespaceOf(exports: unknown, transpiled: boolean, specifier?: string, names?: string[]): object;
  /** An ES module is about to run. Gives the names of CommonJS for it. */
  starts(url: string, namespace: object): object;
  /** The `import.meta` of a file. */
  metaOf(url: string): object;
}

export function installCallbacks(callbacks: LoaderCallbacks): void {
  Object.defineProperty(globalThis, Symbol.for(KEY), { value: callbacks });
}

/** The text of a call. Each argument is an expression. */
export function callback(name: keyof LoaderCallbacks, ...args: string[]): string {
  return `globalThis[Symbol.for("${KEY}")].${name}(${args.join(", ")})`;
}

/** A module that exports `names` of the value of the expression `namespace`; as `*`, it exports all of it. */
export function facade(head: string, namespace: string, names: Iterable<string>): string {
  const exports = Array.from(new Set(names), (name, k) => {
    return `const v${k} = all${name === "*" ? "" : `[${literal(name)}]`}; export { v${k} as ${literal(name)} };`;
  });
  // Reports leave out the frames of Node's own modules.
  return [head, `const all = ${namespace};`, ...exports, "//# sourceURL=node:coarray"].join("\n");
}

/** A string literal that imports `code`. Its URL is among the package's own, but is no file. */
export function inline(code: string): string {
  const url = ownFile(`generated-${inlined.size}.mjs`);
  inlined.set(url, code);
  return literal(url);
}
