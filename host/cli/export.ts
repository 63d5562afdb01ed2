// Writes a site into a folder, and touches only what an export has written there.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isFile } from "../node/resolve.js";
import type { Site } from "./site.js";

const MANIFEST = "coarray-export.json";

interface Manifest {
  readonly version: 1;
  /** Digests, by name. */
  readonly files: Record<string, string>;
}

const digestOf = (contents: string | Uint8Array): string => createHash("sha256").update(contents).digest("hex");

/** Resolves to the number of files. */
export async function exportSite(site: Site, folder: string): Promise<number> {
  // All are made before any is written, so that a broken program leaves the folder as it was.
  const files = new Map(await Promise.all([...site].map(async ([name, make]) => [name, await make()] as const)));
  const manifest: Manifest = { version: 1, files: {} };
  for (const [name, contents] of files) manifest.files[name] = digestOf(contents);
  const ours = exportedFiles(folder);
  const others = [...files.keys(), MANIFEST].filter((name) => {
    const path = join(folder, name);
    return existsSync(path) && !ours.includes(name) && !hasDigest(path, manifest.files[name]);
  });
  if (others.length > 0) {
    const [are, them] = others.length === 1 ? ["is", "it"] : ["are", "them"];
    throw new Error(
      `cannot export to ${folder}: ${others.join(", ")} ${are} there, and not as an export wrote ${them}. ` +
        `Move ${them} away, or choose another folder`,
    );
  }
  mkdirSync(folder, { recursive: true });
  for (const name of ours) if (!files.has(name)) rmSync(join(folder, name));
  for (const [name, contents] of files) writeFileSync(join(folder, name), contents);
  writeFileSync(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
  return files.size + 1;
}

function hasDigest(path: string, digest: string | undefined): boolean {
  return isFile(path) && digestOf(readFileSync(path)) === digest;
}

function exportedFiles(folder: string): string[] {
  if (!isFile(join(folder, MANIFEST))) return filesWithoutManifest(folder);
  let manifest: Manifest | undefined;
  try {
    manifest = JSON.parse(readFileSync(join(folder, MANIFEST), "utf8"));
  } catch {
    // Then it is somebody else's file.
  }
  if (manifest?.version !== 1) return [];
  return readdirSync(folder).filter((name) => name === MANIFEST || hasDigest(join(folder, name), manifest.files[name]));
}

/** The first release wrote no manifest. Its page tells which of its fixed names it used. */
function filesWithoutManifest(folder: string): string[] {
  const page = isFile(join(folder, "index.html")) ? readFileSync(join(folder, "index.html"), "utf8") : "";
  const settings = /<script id="settings"[^>]*>(\{"images"[^<]*)[^]*src="playground\.js"/.exec(page)?.[1];
  if (settings === undefined) return [];
  const code = /"url":"(program\.\w+)"/.exec(settings)?.[1];
  const own = code ? [code, "program.txt"] : ["asc.js", "assemblyscript.js", "binaryen.js", "long.js"];
  const always = /^((index|join)\.html|(playground|join|compiler|isolate|chunk-[A-Z\d]{8})\.js|page\.css|icon\.svg)$/;
  return readdirSync(folder).filter((name) => own.includes(name) || always.test(name));
}
