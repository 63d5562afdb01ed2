// Which file an import means where Node finds none, and which files the image transforms.

import { realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type * as EnhancedResolve from "enhanced-resolve";
import { ownFile } from "./installation.js";
import { readPinned, type PinnedFiles } from "./pinned.js";
import { aliasesOf } from "./tsconfig.js";

export const PACKAGE_URL = ownFile("index.js");
/** What a path without its extension stands for, in order. A file of declarations is a module with no exports. */
const ENDINGS = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".d.ts"];
/** The extensions of the sources that compile to each extension. */
const SOURCES: Record<string, string[]> = {
  ".js": [".js", ".ts", ".tsx", ".jsx", ".d.ts"],
  ".jsx": [".jsx", ".tsx"],
  ".mjs": [".mjs", ".mts"],
  ".cjs": [".cjs", ".cts"],
};
const PACKAGE = /^.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)(?=[\\/])/;

const manifests = new Map<string, { type?: string; dependencies?: object; peerDependencies?: object }>();

/** The path that a bundler finds for an import in the file `parent`. */
export function search(specifier: string, parent: string, conditions: readonly string[]): string | undefined {
  const near = isRelativePath(specifier) ? searchBeside(resolve(dirname(parent), specifier), specifier) : undefined;
  if (near !== undefined) return realpathSync(near);
  // The library takes tens of milliseconds to load, so it comes last.
  const { create }: typeof EnhancedResolve = createRequire(import.meta.url)("enhanced-resolve");
  const find = create.sync({
    conditionNames: [...conditions, "require"],
    extensions: ENDINGS,
    extensionAlias: SOURCES,
    extensionAliasForExports: true,
  });
  const attempt = (request: string): string | undefined => {
    try {
      // The library escapes a "#" in a path with a NUL.
      return (find(dirname(parent), request) as string).replaceAll("\0", "");
    } catch {
      return undefined;
    }
  };
  const found = attempt(specifier);
  if (found !== undefined || isRelativePath(specifier) || PACKAGE.test(parent)) return found;
  return aliasesOf(specifier, parent).map(attempt).find(Boolean);
}

export function isRelativePath(specifier: string): boolean {
  return /^\.{1,2}(\/|$)/.test(specifier);
}

function searchBeside(path: string, specifier: string): string | undefined {
  const ending = extname(path);
  const sources = SOURCES[ending]?.map((source) => path.slice(0, -ending.length) + source) ?? [path];
  const files = /(^|\/)\.{0,2}$/.test(specifier) ? [] : [...sources, ...ENDINGS.map((ending) => path + ending)];
  const indexes = isFile(join(path, "package.json")) ? [] : ENDINGS.map((ending) => join(path, `index${ending}`));
  return [...files, ...indexes].find(isFile);
}

/** Whether a file is the program's, or of a package that is TypeScript or built on coarray. Node loads the rest unaided. */
export function isOwn(path: string): boolean {
  if (!/\.([cm]?[jt]s|[jt]sx)$/.test(path) || dirname(path) === dirname(fileURLToPath(PACKAGE_URL))) return false;
  const folder = PACKAGE.exec(path)?.[0];
  if (folder === undefined || !path.endsWith("js")) return true;
  const { dependencies, peerDependencies } = manifestFor(folder);
  return "coarray" in { ...dependencies, ...peerDependencies };
}

/** The name of the installed package that has the file. */
export function packageOf(path: string): string | undefined {
  return PACKAGE.exec(path)?.[1];
}

/** Whether its name and its package.json let a file be CommonJS. */
export function mayBeCommonJs(path: string): boolean {
  return /\.c[jt]s$/.test(path) || (!/\.m[jt]s$/.test(path) && manifestFor(dirname(path)).type !== "module");
}

function manifestFor(folder: string): NonNullable<ReturnType<typeof manifests.get>> {
  const [path, parent] = [join(folder, "package.json"), dirname(folder)];
  if (manifests.has(folder)) return manifests.get(folder)!;
  // As in Node, a package without a manifest does not take that of the project around it.
  const last = parent === folder || /[\\/]node_modules$/.test(folder);
  manifests.set(folder, last ? {} : isFile(path) ? readJson(path) : manifestFor(parent));
  return manifests.get(folder)!;
}

export function readJson(path: string, pinned?: PinnedFiles) {
  try {
    return JSON.parse(readText(path, pinned));
  } catch (error) {
    throw error instanceof SyntaxError ? new SyntaxError(`${path}: ${error.message}`) : error;
  }
}

/** Without the byte order mark that some editors write. Node drops it too; JSON and a `#!` line cannot follow one. */
export function readText(path: string, pinned?: PinnedFiles): string {
  return readPinned(path, pinned)
    .toString()
    .replace(/^\uFEFF/, "");
}

export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}
