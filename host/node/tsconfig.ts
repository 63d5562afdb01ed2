// What tsconfig.json says about a file.

import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import type * as GetTsconfig from "get-tsconfig";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { placeAt } from "../job/places.js";

type Config = GetTsconfig.TsConfigResult;

const library = (): typeof GetTsconfig => createRequire(import.meta.url)("get-tsconfig");
const stat = (path: string) => statSync(path, { throwIfNoEntry: false });

/** The paths that `paths` and `baseUrl` give for an import in the file `parent`. */
export function aliasesOf(specifier: string, parent: string): string[] {
  const own = configOf(parent);
  const configs = own === undefined ? configsFor(parent) : [own];
  return [...configs].flatMap((config) => library().createPathsMatcher(config)?.(specifier) ?? []);
}

export function compilerOptionsFor(path: string): GetTsconfig.TsConfigJson.CompilerOptions {
  return configOf(path)?.config.compilerOptions ?? {};
}

/** The first config that includes the file. */
function configOf(path: string): Config | undefined {
  for (const config of configsFor(path)) if (library().createFilesMatcher(config, true)(path)) return config;
  return undefined;
}

/** The config nearest to `path`, then the working directory's, each followed by those that it refers to. */
function* configsFor(path: string): Generator<Config> {
  const seen = new Set<string>();
  function* from(path: string | undefined): Generator<Config> {
    if (path === undefined || seen.has(path)) return;
    seen.add(path);
    const config = read(path);
    yield { path, config };
    for (const reference of config.references ?? []) {
      const target = resolve(dirname(path), reference.path);
      yield* from(stat(target)?.isDirectory() ? join(target, "tsconfig.json") : target);
    }
  }
  yield* from(nearest(dirname(path)));
  yield* from(nearest(process.cwd()));
}

function nearest(folder: string): string | undefined {
  const path = join(folder, "tsconfig.json");
  if (stat(path)?.isFile()) return path;
  return dirname(folder) === folder ? undefined : nearest(dirname(folder));
}

function read(path: string): Config["config"] {
  try {
    const cache = new Map<string, unknown>();
    const config = library().parseTsconfig(path, cache as Map<string, string>);
    // The library skips what it cannot parse. Its cache has the text of the config, and of those that it extends.
    for (const [key, text] of cache) {
      const [, file] = /^readFileSync:(.*):utf8$/.exec(key) ?? [];
      if (file !== undefined) checkSyntax(file, (text as string).replace(/^\uFEFF/, ""));
    }
    return config;
  } catch (error) {
    throw Object.assign(error as Error, { message: `cannot read ${path}: ${(error as Error).message}` });
  }
}

function checkSyntax(path: string, text: string): void {
  const errors: ParseError[] = [];
  parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length === 0) return;
  const { line, column } = placeAt(text, errors[0].offset);
  throw new Error(`${printParseErrorCode(errors[0].error)} at ${path}:${line}:${column}`);
}
