// What one file alone cannot tell a transform: which of its imports are CommonJS, and which are only types.

import { isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { parse as lexCommonJs } from "cjs-module-lexer";
import { require } from "./commonjs.js";
import { callback, facade, inline } from "./generated.js";
import type { ImportStatement, TextSpan } from "./outline.js";
import { isFile, PACKAGE_URL } from "./resolve.js";
import type { SourceFile, SourceFiles } from "./source-file.js";

type Replacement = TextSpan & { readonly text: string };

const literal = JSON.stringify;

/** Gives the URL that an import in a file means, or throws. */
export type Resolver = (specifier: string, parent: SourceFile) => string;

export class Interop {
  constructor(
    private readonly files: SourceFiles,
    private readonly api: object,
    private readonly resolvers: Record<"import" | "require", Resolver>,
  ) {}

  /** The transformed ES module, with imports that mean what they would after tsc. Every line keeps its number. */
  link(file: SourceFile): string {
    const { code } = file.asModule();
    const edits = file.outline()?.imports.flatMap((statement) => this.editsFor(statement, file, code)) ?? [];
    return edits
      .sort((a, b) => b.start - a.start)
      .reduce((code, { start, end, text }) => code.slice(0, start) + text + code.slice(end), code);
  }

  /**
   * Whether a TypeScript program can run as CommonJS, as tsc and tsx have it outside an ES package. With a top-level
   * await or a package that is only an ES module it cannot, and with a misspelt import it would run on in silence.
   */
  canRequire(file: SourceFile, seen = new Set<SourceFile>()): boolean {
    if (seen.has(file) || file.isCommonJs()) return true;
    seen.add(file);
    const outline = file.own ? file.outline() : undefined;
    if (outline === undefined || outline.awaits) return false;
    return outline.imports.every(({ specifier, bindings }) => {
      const url = this.find("require", specifier, file);
      if (url === undefined) return false;
      const target = url === PACKAGE_URL ? undefined : this.files.of(url);
      const lacks = (name: string): boolean => name !== "*" && this.exports(url, name) === false;
      if (bindings.some(({ name, exportedAt }) => exportedAt.length === 0 && lacks(name))) return false;
      return target === undefined || this.canRequire(target, seen);
    });
  }

  /** The names that Node would find in a file that runs as CommonJS. */
  namesOf(file: SourceFile, seen = new Set<SourceFile>()): string[] {
    if (seen.has(file)) return [];
    seen.add(file);
    try {
      const { exports, reexports } = lexCommonJs(file.asCommonJs().code);
      const others = reexports.flatMap((specifier) => this.files.of(this.find("require", specifier, file) ?? "") ?? []);
      return [...exports, ...others.flatMap((other) => this.namesOf(other, seen))];
    } catch (error) {
      // esbuild's errors are the program's. The lexer's are not.
      if (error instanceof SyntaxError) throw error;
      return [];
    }
  }

  private editsFor(statement: ImportStatement, file: SourceFile, code: string): Replacement[] {
    const { specifier, bindings } = statement;
    const passedOn = bindings.filter(
      ({ name, exportedAt }) => file.typeScript && name !== "*" && exportedAt.length > 0,
    );
    const mayBeCommonJs = file.open && bindings.length > 0 && specifier !== "coarray" && !isBuiltin(specifier);
    if (passedOn.length === 0 && !mayBeCommonJs) return [];
    const url = this.find("import", specifier, file);
    if (url === undefined) return [];
    if (url !== PACKAGE_URL && this.files.of(url)?.isCommonJs()) {
      const names = bindings.map(({ name }) => name);
      const needed = bindings.filter((binding) => !passedOn.includes(binding)).map(({ name }) => name);
      const namespace = callback("namespaceOf", "exports", literal(file.open), literal(specifier), literal(needed));
      const text = inline(facade(`import exports from ${literal(url)};`, namespace, names));
      const whole = bindings.filter(({ name }) => name === "*");
      return [
        { ...statement.literal, text },
        ...whole.map(({ start, end }) => ({ start, end, text: `{ "*"${code.slice(start + 1, end)} }` })),
      ];
    }
    const types = passedOn.filter(({ name }) => this.exports(url, name) === false);
    const exported = types.flatMap(({ exportedAt }) => exportedAt).filter(({ start }) => !within(start, statement));
    // Like tsc, drop a statement that takes only types, and so do not run its module.
    return [...(types.length === bindings.length ? [statement] : types), ...exported].map((span) => blank(code, span));
  }

  /** Whether a module exports the name as a value, or `undefined` if only running it would tell. */
  private exports(url: string, name: string, seen = new Set<string>()): boolean | undefined {
    if (url === PACKAGE_URL) return name in this.api;
    if (isBuiltin(url)) return name === "default" || name in require(url);
    if (seen.has(`${name} ${url}`)) return false;
    seen.add(`${name} ${url}`);
    const file = this.files.of(url);
    const outline = file === undefined || file.isCommonJs() ? undefined : file.outline();
    if (file === undefined || outline === undefined) return undefined;
    const ask = (specifier: string, name: string): boolean | undefined => {
      const target = this.find("import", specifier, file);
      return target === undefined || name === "*" ? undefined : this.exports(target, name, seen);
    };
    if (outline.exports.includes(name)) {
      for (const { specifier, bindings } of outline.imports) {
        const binding = bindings.find(({ exportedAt }) => exportedAt.some((place) => place.name === name));
        if (binding !== undefined) return ask(specifier, binding.name);
      }
      return true;
    }
    const answers = name === "default" ? [] : outline.stars.map((specifier) => ask(specifier, name));
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  }

  /** Node reports an import that cannot be found, when it comes to it. */
  private find(way: keyof Interop["resolvers"], specifier: string, parent: SourceFile): string | undefined {
    try {
      const url = this.resolvers[way](specifier, parent);
      return !url.startsWith("file:") || isFile(fileURLToPath(url)) ? url : undefined;
    } catch {
      return undefined;
    }
  }
}

function within(place: number, { start, end }: TextSpan): boolean {
  return place >= start && place < end;
}

/** Takes out a statement, or an item of a list with its comma. */
function blank(code: string, { start, end }: TextSpan): Replacement {
  if (code[end] === ",") end++;
  return { start, end, text: code.slice(start, end).replace(/[^\n]/g, " ") };
}

/**
 * The namespace that an import sees of CommonJS exports, which must have `names`. With `transpiled`, a module that was
 * compiled from an ES module has its own `default`.
 */
export function namespaceOf(exports: unknown, transpiled: boolean, specifier?: string, names: string[] = []): object {
  const all = Object(exports);
  const missing = names.find((name) => name !== "*" && name !== "default" && !(name in all));
  if (missing !== undefined) {
    throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${missing}'`);
  }
  const namespace = Object.create(Object.getPrototypeOf(all));
  if (!(transpiled && all.__esModule))
    Object.defineProperty(namespace, "default", { value: exports, enumerable: true });
  for (const key of Object.getOwnPropertyNames(all).filter((key) => !Object.hasOwn(namespace, key))) {
    Object.defineProperty(namespace, key, { get: () => all[key], enumerable: {}.propertyIsEnumerable.call(all, key) });
  }
  return namespace;
}
