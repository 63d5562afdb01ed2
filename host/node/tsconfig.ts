// What tsconfig.json says about a file. It is read only for what cannot run without it.

import { createRequire } from "node:module";
import type * as GetTsconfig from "get-tsconfig";

const library = (): typeof GetTsconfig => createRequire(import.meta.url)("get-tsconfig");

/** The one nearest to `path`, then the working directory's. One that cannot be read is left out, and `error` says so. */
function configsFor(path: string, error?: Error): GetTsconfig.TsConfigResult[] {
  return [path, process.cwd()].flatMap((start) => {
    try {
      return library().getTsconfig(start) ?? [];
    } catch (cause) {
      if (error) error.cause ??= `tsconfig.json is ignored: ${(cause as Error).message}`;
      return [];
    }
  });
}

/** The paths that `paths` and `baseUrl` give for an import that has failed with `error`. */
export function aliasesOf(specifier: string, parent: string, error: Error): string[] {
  return configsFor(parent, error).flatMap((config) => library().createPathsMatcher(config)?.(specifier) ?? []);
}

export function compilerOptionsFor(path: string): GetTsconfig.TsConfigJson.CompilerOptions {
  return (
    configsFor(path).find((config) => library().createFilesMatcher(config, true)(path))?.config.compilerOptions ?? {}
  );
}
