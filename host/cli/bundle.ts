// A program as a page gets it: one file, with all that it imports.

import { readFileSync, realpathSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, posix, relative, resolve, sep } from "node:path";
import { init, parse } from "es-module-lexer";
import type { BuildFailure, Metafile, OnLoadResult, Plugin } from "esbuild";
import { framesOf } from "../base/frames.js";
import { toSourceLines } from "../job/modules.js";
import { EARLY_END, NO_NODE, placeAt, plainPath } from "../job/places.js";
import { kindOf } from "../node/program.js";
import { isOwn, PACKAGE_URL } from "../node/resolve.js";
import { esbuildError } from "../node/transform.js";

export interface Bundle {
  readonly bytes: Uint8Array;
  /** By path: the files that it was made from, as they were read. */
  readonly files: ReadonlyMap<string, Buffer>;
  readonly warnings: string;
}

/** Rejects if no page could load the program. The message ends in the place, relative to the program's folder. */
export async function bundleProgram(path: string): Promise<Bundle> {
  if (kindOf(path) === ".wasm") {
    const bytes = readFileSync(path);
    return { bytes, files: new Map([[path, bytes]]), warnings: "" };
  }
  const files = new Map<string, Buffer>();
  try {
    const { outputFiles, metafile, warnings } = await build(path, [imports(), recording(files, path)]);
    const fatal = nodeImportsThatRun(metafile);
    // Only a build that fails says where an import stands.
    if (fatal.size > 0) await build(path, [imports(fatal), recording(files, path)]);
    await checkPackageImports(outputFiles[0].text);
    const said = warnings.map(
      ({ text, location: at }) => `${at ? `${at.file}:${at.line}:${at.column + 1}: ` : ""}warning: ${text}`,
    );
    return { bytes: outputFiles[0].contents, files, warnings: said.join("\n") };
  } catch (error) {
    throw new Error(explain(error, dirname(path), files), { cause: error });
  }
}

async function build(path: string, plugins: Plugin[]) {
  return (await import("esbuild")).build({
    entryPoints: [path],
    absWorkingDir: dirname(path),
    bundle: true,
    write: false,
    metafile: true,
    logLevel: "silent",
    format: "esm",
    platform: "browser",
    target: "es2022",
    sourcemap: "inline",
    sourcesContent: false,
    plugins,
  });
}

/** An import of one of Node's modules becomes a stand-in, which fails only if it runs. Those in `fatal` fail the build. */
function imports(fatal = new Set<string>()): Plugin {
  return {
    name: "imports",
    setup(plugin) {
      // A bundle has no `require`, so CommonJS gets the package from a module that imports it.
      plugin.onResolve({ filter: /^coarray$/ }, ({ kind }) =>
        kind === "require-call" ? { path: "coarray", namespace: "required" } : { external: true },
      );
      plugin.onLoad({ filter: /./, namespace: "required" }, () => ({ contents: 'export * from "coarray";' }));
      plugin.onResolve({ filter: /^node:/ }, ({ path: name, kind, importer }) => {
        if (kind === "dynamic-import") return { external: true };
        // Each importer has its own, since one may run at once and another never. Reports leave out node://.
        const path = `//${name.slice("node:".length)}/${relative(plugin.initialOptions.absWorkingDir!, importer)}`;
        const text = `cannot import "${name}": ${NO_NODE}`;
        return fatal.has(`node:${path}`) ? { errors: [{ text }] } : { path, namespace: "node", pluginData: text };
      });
      plugin.onLoad({ filter: /./, namespace: "node" }, ({ pluginData: text }) => ({
        contents: `module.exports = {}; throw new Error(${JSON.stringify(text)});`,
      }));
    },
  };
}

function recording(files: Map<string, Buffer>, main: string): Plugin {
  return {
    name: "recording",
    setup: (plugin) =>
      plugin.onLoad({ filter: /./, namespace: "file" }, async ({ path }) => {
        if (!files.has(path)) files.set(path, readFileSync(path));
        const contents = files.get(path)!;
        return (await withNodeNames(path, contents, main)) ?? { contents, loader: "default" };
      }),
  };
}

/** Defines those of CommonJS's names that a bundle lacks. Without `require.main`, a program may do nothing at all. */
async function withNodeNames(path: string, contents: Buffer, main: string): Promise<OnLoadResult | undefined> {
  const isMain = path === realpathSync(main);
  const isScript = /\.[cm]?[jt]s$/.test(path) && (isMain || isOwn(path));
  // A file that asks whether there is such a name is ready for a page as it is.
  if (!isScript || !/(?<!typeof )\b(require\.main|__dirname|__filename)\b/.test(contents.toString())) return undefined;
  const file = posix.join("/", ...relative(dirname(realpathSync(main)), path).split(sep));
  const { transform } = await import("esbuild");
  const loader = path.endsWith("ts") ? "ts" : "js";
  try {
    await init();
    const [, , , isEsModule] = parse((await transform(contents, { loader })).code);
    const ownModule = isEsModule ? "import.meta" : "module";
    const define = {
      __filename: JSON.stringify(file),
      __dirname: JSON.stringify(posix.dirname(file)),
      "require.main": isMain ? ownModule : "null",
      module: ownModule,
    };
    const { code } = await transform(contents, { loader, define, sourcemap: "inline", sourcefile: basename(path) });
    return { contents: code, loader: "js" };
  } catch {
    return undefined; // The build reports the syntax error, with its place.
  }
}

/** The stand-ins that run before the program does: import statements alone lead to them, and they were not dropped. */
function nodeImportsThatRun({ inputs, outputs }: Metafile): Set<string> {
  const [{ entryPoint, inputs: kept }] = Object.values(outputs);
  const reached = new Set([entryPoint!]);
  for (const file of reached) {
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === "import-statement") reached.add(path);
  }
  return new Set([...reached].filter((file) => file.startsWith("node:") && kept[file]?.bytesInOutput > 0));
}

/** The package is not in the bundle, so esbuild takes any name from it. */
async function checkPackageImports(code: string): Promise<void> {
  const [exported] = await Promise.all([import(PACKAGE_URL), init()]);
  for (const { type, specifier, importStart, start } of parse(code)[0]) {
    if (type === "dynamic" || specifier !== "coarray") continue;
    // As esbuild prints it: import a, { b, c as d } from
    for (const { 0: word, index } of code.slice(importStart, start).matchAll(/(?<=^import |[{,]\s*)[\w$]+/g)) {
      const name = index === "import ".length ? "default" : word;
      if (name in exported) continue;
      const map = Buffer.from(code.slice(code.lastIndexOf(",") + 1), "base64").toString();
      const { line, column } = placeAt(code, importStart + index);
      const [frame] = framesOf(toSourceLines(`at ./bundle:${line}:${column}`, new Map([["./bundle", map]])));
      const place = frame ? `\n    at ${plainPath(frame.file)}:${frame.line}:${frame.column}` : "";
      throw new Error(`No matching export in "coarray" for import "${name}"${place}`);
    }
  }
}

function explain(error: unknown, folder: string, files: Bundle["files"]): string {
  const { text, place } = esbuildError(error);
  const at = (error as BuildFailure).errors?.[0]?.location;
  const source = at && files.get(resolve(folder, at.file))?.toString();
  if (source) {
    const { line, column } = placeAt(source, Infinity);
    if (at.line > line || text.endsWith(" end of file")) return `${EARLY_END}\n    at ${at.file}:${line}:${column}`;
  }
  const [, missing = ""] = /^Could not resolve "(.*)"$/.exec(text) ?? [];
  if (isBuiltin(missing)) return `cannot import "${missing}": ${NO_NODE}${place}`;
  return text + place;
}
