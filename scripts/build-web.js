// Builds what runs in a page: dist/browser.js, which is the package in one file, and the playground in dist/web/.
import { readdirSync, readFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { declarationsFrom } from "./build-declarations.js";
import { renderReference } from "./build-reference.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const COMMON = {
  absWorkingDir: root,
  bundle: true,
  platform: "browser",
  target: "es2022",
  write: false,
  charset: "utf8",
  // Errors name the runtime's classes, as in "a Section is not plain data", and profiles its functions.
  minifyWhitespace: true,
  minifySyntax: true,
  logOverride: { "unsupported-dynamic-import": "silent" },
};

/** The value of a constant of host/browser/messages.ts. */
function constant(name) {
  return new RegExp(`${name} = "(.+?)"`).exec(readFileSync(join(root, "host/browser/messages.ts"), "utf8"))[1];
}

async function apiNames() {
  const { metafile } = await build({ ...COMMON, entryPoints: ["host/api/index.ts"], format: "esm", metafile: true });
  return Object.values(metafile.outputs)[0].exports;
}

/** Sucrase would check its options at run time, with 25 kB of code. TypeScript has checked ours. */
const LEAN_SUCRASE = {
  name: "lean-sucrase",
  setup: (plugin) =>
    plugin.onLoad({ filter: /sucrase.dist.esm.Options\.js$/ }, () => ({
      contents: "export const validateOptions = () => {};",
    })),
};

/** Implements the imports that host/browser/text.d.ts declares. */
function embedding(define) {
  const scripts = new Map();
  const bundle = async (path) => {
    const footer = { js: `//# sourceURL=${constant("RUNTIME_NAME")}` };
    const options = { ...COMMON, entryPoints: [path], format: "iife", define, footer, plugins: [LEAN_SUCRASE] };
    return (await build(options)).outputFiles[0].text;
  };
  return {
    name: "embedding",
    setup(plugin) {
      plugin.onResolve({ filter: /\?files$/ }, ({ path, resolveDir }) => ({
        path: join(resolveDir, path.replace("?files", "")),
        namespace: "files",
      }));
      plugin.onLoad({ filter: /./, namespace: "files" }, ({ path }) => {
        const names = readdirSync(path, { recursive: true }).filter((name) => name.endsWith(".ts"));
        const texts = names.map((name) => [name.replaceAll(sep, "/"), readFileSync(join(path, name), "utf8")]);
        return { contents: JSON.stringify(Object.fromEntries(texts)), loader: "json" };
      });
      plugin.onResolve({ filter: /\?declarations$/ }, ({ path, resolveDir }) => ({
        path: join(resolveDir, path.replace("?declarations", "")),
        namespace: "declarations",
      }));
      plugin.onLoad({ filter: /./, namespace: "declarations" }, ({ path }) => ({
        contents: JSON.stringify(declarationsFrom(path)),
        loader: "json",
      }));
      // `coarray serve` puts the installed compiler beside the page.
      plugin.onResolve({ filter: /^assemblyscript\/asc$/ }, () => ({ path: "./asc.js", external: true }));
      plugin.onLoad({ filter: /\.ts$/ }, async ({ path, suffix }) => {
        if (suffix === "?text") return { contents: readFileSync(path), loader: "text" };
        if (suffix !== "?bundle") return undefined;
        if (!scripts.has(path)) scripts.set(path, bundle(path));
        return { contents: await scripts.get(path), loader: "text" };
      });
    },
  };
}

/** See host/browser/index.ts. */
function forwardingEntry(names) {
  const contents = `import * as own from "../api/index.js";
    export { launch } from "./index.js";
    export const { ${names.join(", ")} } = globalThis[Symbol.for("${constant("API_KEY")}")] ?? own;`;
  return { contents, resolveDir: join(root, "host/browser"), sourcefile: "forward.js" };
}

/** Resolves to the files to write. */
export async function bundleForPages(dist) {
  const names = await apiNames();
  const plugins = [embedding({ COARRAY_API: JSON.stringify(names) })];
  const site = { ...COMMON, minify: true, outdir: join(dist, "web"), plugins };
  const builds = await Promise.all([
    build({ ...COMMON, stdin: forwardingEntry(names), format: "esm", outfile: join(dist, "browser.js"), plugins }),
    build({ ...site, entryPoints: ["host/browser/isolate.ts"], format: "iife" }),
    build({
      ...site,
      entryPoints: { playground: "web/main.ts", join: "web/join.ts", compiler: "web/compiler-worker.ts" },
      format: "esm",
      splitting: true,
    }),
    // TypeScript asks for Node's modules only under Node.
    build({ ...site, entryPoints: { language: "web/language/worker.ts" }, format: "iife", external: builtinModules }),
    build({
      ...site,
      entryPoints: ["web/styles/page.css", "web/index.html", "web/join.html", "web/icon.svg"],
      entryNames: "[name]",
      loader: { ".html": "copy", ".svg": "copy" },
    }),
  ]);
  const reference = { path: join(dist, "web/reference.html"), text: renderReference(join(root, "docs")) };
  return [...builds.flatMap(({ outputFiles }) => outputFiles), reference];
}
