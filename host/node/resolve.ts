// Which file an import means, and who loads it.

import { realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type * as EnhancedResolve from "enhanced-resolve";
import { ownFile } from "./installation.js";
import { readPinned, type PinnedFiles } from "./pinned.js";
import { aliasesOf } from "./tsconfig.js";

export const PACKAGE_URL = ownFile("index.js");
/** What an extensionless path stands for first. */
const ENDINGS = [".ts", ".js", ".mts", ".mjs", "/index.ts", "/index.js"];
const PACKAGE = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+(?=[\\/])/;

const manifests = new Map<string, { type?: string; dependencies?: object; peerDependencies?: object }>();

/** As Node resolves, except that `./x.js` may be x.ts, and that the extension may be left out. */
export function resolve(specifier: string, parent: string): string {
  if (specifier === "coarray") return PACKAGE_URL;
  if (isBuiltin(specifier)) return specifier.replace(/^(node:)?/, "node:");
  if (!/^(\.{1,2}(\/|$)|\/|file:)/.test(specifier)) {
    try {
      return import.meta.resolve(specifier, parent);
    } catch (error) {
      return pathToFileURL(search(specifier, fileURLToPath(parent), "import", error)).href;
    }
  }
  const url = new URL(specifier, parent);
  const path = fileURLToPath(url);
  const found = [path, path.replace(/\.(m?)js$/, ".$1ts"), ...ENDINGS.map((ending) => path + ending)].find(isFile);
  return found === undefined ? url.href : pathToFileURL(realpathSync(found)).href + url.search + url.hash;
}

/** The path that a bundler finds where Node has failed with `error`. It comes last, since it is slow to load. */
export function search(specifier: string, parent: string, condition: "import" | "require", error: unknown): string {
  const { create }: typeof EnhancedResolve = createRequire(import.meta.url)("enhanced-resolve");
  const find = create.sync({
    conditionNames: ["node", condition, "require"],
    extensions: [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json"],
    extensionAlias: {
      ".js": [".js", ".ts", ".tsx", ".jsx"],
      ".jsx": [".jsx", ".tsx"],
      ".mjs": [".mjs", ".mts"],
      ".cjs": [".cjs", ".cts"],
    },
    extensionAliasForExports: true,
  });
  for (const request of [specifier, ...(PACKAGE.test(parent) ? [] : aliasesOf(specifier, parent, error as Error))]) {
    try {
      // The library escapes a "#" in a path with a NUL.
      return (find(dirname(parent), request) as string).replaceAll("\0", "");
    } catch {
      // Node's error is the one that users know.
    }
  }
  throw error;
}

/** Whether a file is the image's to load: the program's, or of a package that is built on coarray. Node loads the rest. */
export function isOwn(path: string): boolean {
  const folder = PACKAGE.exec(path)?.[0];
  if (!/\.([cm]?[jt]s|[jt]sx)$/.test(path)) return false;
  if (folder === undefined || !path.endsWith("js")) return true;
  const { dependencies, peerDependencies } = manifestFor(folder);
  return "coarray" in { ...dependencies, ...peerDependencies };
}

/** Whether its name and its package.json let a file be CommonJS. */
export function mayBeCommonJs(path: string): boolean {
  return /\.c[jt]s$/.test(path) || (!/\.m[jt]s$/.test(path) && manifestFor(dirname(path)).type !== "module");
}

function manifestFor(folder: string): NonNullable<ReturnType<typeof manifests.get>> {
  const [path, parent] = [join(folder, "package.json"), dirname(folder)];
  if (manifests.has(folder)) return manifests.get(folder)!;
  manifests.set(folder, isFile(path) ? JSON.parse(readText(path)) : parent === folder ? {} : manifestFor(parent));
  return manifests.get(folder)!;
}

/** Without the byte order mark that some editors write. Node drops it too; JSON and a `#!` line cannot follow one. */
export function readText(path: string, pinned?: PinnedFiles): string {
  return readPinned(path, pinned)
    .toString()
    .replace(/^\uFEFF/, "");
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
