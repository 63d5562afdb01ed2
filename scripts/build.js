// Builds dist/. `node scripts/build.js --fast` leaves out the type declarations, which take most of the time.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { buildKernels } from "./build-kernels.js";
import { bundleForPages } from "./build-web.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/**
 * Files of dist/, and their sources. The first two share chunks, so that an image has one copy of the model. The others
 * never share a thread, and start sooner with chunks of their own: there are fewer of them.
 */
const NODE_ENTRIES = [
  { index: "host/node/index.ts", worker: "host/node/worker.ts" },
  { cli: "host/cli/main.ts" },
  { child: "host/node/child.ts" },
  { "race-worker": "host/node/race-worker.ts" },
];

async function bundleForNode(entryPoints) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: dist,
    chunkNames: "node-[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.10",
    external: ["assemblyscript", "assemblyscript/*", "cli-progress", "esbuild", "proper-lockfile", "ws"],
    define: { COARRAY_VERSION: JSON.stringify(version) },
    write: false,
  });
  return outputFiles;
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
    .filter((name) => name.startsWith("node-"))
    .map((name) => join(dist, name));
  for (const path of [...chunks, ...readdirSync(web).map((name) => join(web, name))])
    if (!fresh.has(path)) rmSync(path);
}

function emitDeclarations() {
  rmSync(join(dist, "types"), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  // `npm run typecheck` does the checking.
  const { status } = spawnSync(process.execPath, [tsc, "-p", root, "--emitDeclarationOnly", "--noCheck"], {
    stdio: "inherit",
  });
  if (status !== 0) process.exit(1);
}

const { values } = parseArgs({ options: { fast: { type: "boolean" } } });
await buildKernels();
write((await Promise.all([...NODE_ENTRIES.map(bundleForNode), bundleForPages(dist)])).flat());
if (!values.fast) emitDeclarations();
