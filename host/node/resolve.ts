// Which file an import means, and who loads it.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";

/** What an extensionless path may stand for, as in a bundler. */
const ENDINGS = [".ts", ".js", ".mts", ".mjs", "/index.ts", "/index.js"];
const PACKAGE = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+(?=\/)/;

/** As Node resolves, except that `./x.js` may be x.ts, and that the extension may be left out. */
export function resolve(specifier: string, parent: string): string {
  if (!/^(\.{1,2}(\/|$)|\/|file:)/.test(specifier)) return import.meta.resolve(specifier, parent);
  const url = new URL(specifier, parent);
  const path = fileURLToPath(url);
  const found = [path, path.replace(/\.(m?)js$/, ".$1ts"), ...ENDINGS.map((ending) => path + ending)].find(isFile);
  return found === undefined ? url.href : pathToFileURL(realpathSync(found)).href + url.search + url.hash;
}

/**
 * The source of a module that the image's own loader takes: the program's ES modules, and those of packages that
 * are built on coarray. Node loads the rest.
 */
export function ownSource(url: string): string | undefined {
  if (!url.startsWith("file:")) return undefined;
  const path = fileURLToPath(url);
  if (!/\.m?[jt]s$/.test(path)) return undefined;
  const folder = PACKAGE.exec(url)?.[0];
  if (folder !== undefined && !path.endsWith("ts") && !usesCoarray(fileURLToPath(folder))) return undefined;
  const source = readText(path);
  return path.endsWith(".js") && isCommonJs(path, source) ? undefined : source;
}

/** Without the byte order mark that some editors write. Node drops it too; JSON and a `#!` line cannot follow one. */
export function readText(path: string | URL): string {
  return readFileSync(path, "utf8").replace(/^\uFEFF/, "");
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function usesCoarray(folder: string): boolean {
  const { dependencies, peerDependencies } = manifestIn(folder) ?? {};
  return (dependencies?.coarray ?? peerDependencies?.coarray) !== undefined;
}

/** As Node decides where a package has no type: a file is CommonJS if it compiles as that. */
function isCommonJs(path: string, source: string): boolean {
  if (/^import\s*[\w{*"']/m.test(source) && !/\b(require|exports)\b/.test(source)) return false;
  let manifest;
  for (let folder = path; manifest === undefined && folder !== dirname(folder);) {
    manifest = manifestIn((folder = dirname(folder)));
  }
  if (manifest?.type === "module") return false;
  try {
    compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"]);
    return true;
  } catch {
    return false;
  }
}

interface Manifest {
  type?: string;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
}

function manifestIn(folder: string): Manifest | undefined {
  const path = join(folder, "package.json");
  return isFile(path) ? JSON.parse(readText(path)) : undefined;
}
