// Writes a site into a folder. It replaces only the files that the folder's manifest lists, and follows no link.

import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SiteFiles } from "./site.js";

const MANIFEST = "coarray-export.json";

interface Manifest {
  readonly version: 1;
  /** Digests, by name. */
  readonly files: Record<string, string>;
}

export function digestOf(contents: string | Uint8Array): string {
  return createHash("sha256").update(contents).digest("hex");
}

/** Resolves to the number of files. */
export async function exportSite(site: SiteFiles, folder: string): Promise<number> {
  // All are made before any is written, so that a broken program leaves the folder as it was.
  const files = new Map(await Promise.all([...site].map(async ([name, make]) => [name, await make()] as const)));
  const manifest: Manifest = { version: 1, files: {} };
  for (const [name, contents] of files) manifest.files[name] = digestOf(contents);
  // The manifest goes last: after an interrupted export, each file is still as the old or the new one has it.
  files.set(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`);

  const earlier = exportedFiles(folder);
  const changed = [...files].filter(([name, contents]) => digestAt(join(folder, name)) !== digestOf(contents));
  const others = changed.map(([name]) => name).filter((name) => entryAt(join(folder, name)) && !earlier.includes(name));
  if (others.length > 0) {
    const [are, them] = others.length === 1 ? ["is", "it"] : ["are", "them"];
    throw new Error(
      `cannot export to ${folder}: ${others.join(", ")} ${are} there, and not as an export wrote ${them}. ` +
        `Move ${them} away, or choose another folder`,
    );
  }
  mkdirSync(folder, { recursive: true });
  for (const name of earlier) if (!files.has(name)) rmSync(join(folder, name));
  for (const [name, contents] of changed) {
    // Writing into the old file would also change any hard link to it.
    if (earlier.includes(name)) rmSync(join(folder, name));
    writeFileSync(join(folder, name), contents, { flag: "wx" });
  }
  return files.size;
}

const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Only a regular file has a digest. */
function digestAt(path: string): string | undefined {
  return entryAt(path)?.isFile() ? digestOf(readFileSync(path)) : undefined;
}

/** The manifest, and the files that are still as it lists them. */
function exportedFiles(folder: string): string[] {
  const files = readManifest(join(folder, MANIFEST))?.files;
  if (files === undefined) return [];
  const isListed = (name: string): boolean =>
    Object.hasOwn(files, name) && digestAt(join(folder, name)) === files[name];
  return readdirSync(folder).filter((name) => name === MANIFEST || isListed(name));
}

/** Undefined if there is none, or the file of that name is somebody else's. */
function readManifest(path: string): Manifest | undefined {
  if (!entryAt(path)?.isFile()) return undefined;
  try {
    const manifest = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    return manifest.version === 1 && manifest.files instanceof Object ? manifest : undefined;
  } catch {
    return undefined;
  }
}
