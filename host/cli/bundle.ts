// A program as a page gets it: one file, with all that it imports.

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { kindOf } from "../node/program.js";
import { esbuildError } from "../node/transform.js";

export async function programBytes(path: string): Promise<Uint8Array> {
  return kindOf(path) === ".wasm" ? readFileSync(path) : bundleProgram(path);
}

async function bundleProgram(path: string): Promise<Uint8Array> {
  const { build } = await import("esbuild");
  try {
    const { outputFiles } = await build({
      entryPoints: [path],
      absWorkingDir: dirname(path),
      bundle: true,
      write: false,
      logLevel: "silent",
      format: "esm",
      platform: "browser",
      target: "es2022",
      sourcemap: "inline",
      sourcesContent: false,
      plugins: [
        {
          name: "coarray",
          setup(plugin) {
            plugin.onResolve({ filter: /^coarray$/ }, () => ({ external: true }));
            // An import of one of Node's modules fails only if it runs.
            plugin.onResolve({ filter: /^node:/ }, ({ path: name, kind }) =>
              kind === "dynamic-import" ? { external: true } : { path: name, namespace: "node" },
            );
            plugin.onLoad({ filter: /./, namespace: "node" }, ({ path: name }) => ({
              contents: `module.exports = {}; throw new Error(${JSON.stringify(`a page cannot import "${name}"`)});`,
            }));
          },
        },
      ],
    });
    return outputFiles[0].contents;
  } catch (error) {
    const { text, place } = esbuildError(error);
    throw new Error(text + place, { cause: error });
  }
}
