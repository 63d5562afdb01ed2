// Builds dist/. `node scripts/build.js --fast` keeps the type declarations, which take most of the time.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build, transform } from "esbuild";
import { buildKernels } from "./build-kernels.js";
import { buildMpi } from "./build-mpi.js";
import { bundleTypes } from "./build-types.js";
import { bundleForPages } from "./build-web.js";

const require = createRequire(import.meta.url);
const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Leaves imports of one source to the file of dist/ that has it. */
const linkTo = (filter, path) => ({
  name: "link",
  setup: (plugin) => plugin.onResolve({ filter }, () => ({ path, external: true })),
});

/** To import `ws`, Node would first scan each of its files for exports, which is a fifth of a process's start. */
const REQUIRE_WS = {
  name: "require-ws",
  setup(plugin) {
    const contents = `import { createRequire } from "node:module";
      export const { WebSocket, WebSocketServer } = createRequire(import.meta.url)("ws");`;
    plugin.onResolve({ filter: /^ws$/ }, ({ path }) => ({ path, namespace: "required" }));
    plugin.onLoad({ filter: /./, namespace: "required" }, () => ({ contents }));
  },
};

/** Files of dist/, and their sources. The first is one module. The others have chunks for what they load late. */
const NODE_ENTRIES = [
  { entryPoints: { index: "host/node/package.ts" }, plugins: [linkTo(/^\.\/launch\.js$/, "./launch.js")] },
  // Its errors must be of the class that the package exports.
  { entryPoints: { launch: "host/node/launch.ts" }, plugins: [linkTo(/\/errors\.js$/, "./index.js")] },
  { entryPoints: { cli: "host/cli/main.ts" } },
  { entryPoints: { child: "host/node/child.ts" } },
  { entryPoints: { "race-worker": "host/node/race-worker.ts" } },
];

async function bundleForNode(entry) {
  const { outputFiles } = await build({
    ...entry,
    plugins: [...(entry.plugins ?? []), REQUIRE_WS],
    absWorkingDir: root,
    outdir: dist,
    chunkNames: "node-[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    // The CommonJS build of jsonc-parser cannot be bundled.
    mainFields: ["module", "main"],
    // Its other build is Wasm, whose memory would reserve 10 GiB of addresses in each image.
    alias: { "cjs-module-lexer": require.resolve("cjs-module-lexer") },
    // Every image holds the text of the runtime.
    minifyWhitespace: true,
    lineLimit: 120,
    target: "node20.10",
    external: ["assemblyscript", "assemblyscript/*", "cli-progress", "esbuild", "proper-lockfile"],
    define: { COARRAY_VERSION: JSON.stringify(version) },
    write: false,
  });
  return outputFiles;
}

/** esbuild declares every top-level name with `var`, which V8 must load at each use. It folds a `const`. */
async function withConstants(text) {
  const declare = (variables) =>
    text.replace(/^var (?=([\w$]+) = )/gm, (keyword, name) => (variables.includes(name) ? keyword : "const "));
  const { warnings } = await transform(declare([]), { logLevel: "silent" });
  const assigned = warnings.filter(({ id }) => id === "assign-to-constant").map(({ text }) => /"(.+?)"/.exec(text)[1]);
  // An enum's initialiser reads its own name.
  const enums = Array.from(text.matchAll(/^\}\)\(([\w$]+) \|\| \{\}\);$/gm), ([, name]) => name);
  return declare([...assigned, ...enums]);
}

function write(files) {
  const web = join(dist, "web");
  mkdirSync(web, { recursive: true });
  // A job that starts during a build must find whole files.
  for (const { path, text } of files) {
    writeFileSync(`${path}.new`, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    renameSync(`${path}.new`, path);
  }
  const fresh = new Set(files.map(({ path }) => path));
  const chunks = readdirSync(dist)
    .filter((name) => name.endsWith(".js"))
    .map((name) => join(dist, name));
  for (const path of [...chunks, ...readdirSync(web).map((name) => join(web, name))])
    if (!fresh.has(path)) rmSync(path);
}

async function writeTypes(folder) {
  const files = await bundleTypes(root, folder);
  rmSync(folder, { recursive: true, force: true });
  for (const { path, text } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

const { values } = parseArgs({ options: { fast: { type: "boolean" } } });
await buildKernels();
await buildMpi(root, join(dist, "mpi"));
// The editor's help is made from them.
if (!values.fast || !existsSync(join(dist, "types"))) await writeTypes(join(dist, "types"));
const [[main], ...others] = await Promise.all([...NODE_ENTRIES.map(bundleForNode), bundleForPages(dist)]);
write([{ path: main.path, text: await withConstants(main.text) }, ...others.flat()]);
