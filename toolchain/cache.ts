// Libraries that are built on first use, and kept.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";

export type Inputs = readonly (string | Uint8Array)[];

const workFolders: string[] = [];

/** Where the entry lies, or would. */
export function entryOf(name: string, inputs: Inputs): string {
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(input).update("\0");
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "coarray");
  return join(cache, `${name}-${hash.digest("hex").slice(0, 24)}`);
}

/**
 * The folder that `build` has filled, now or in an earlier process with the same `inputs`. It appears whole or not at
 * all, so interrupted and concurrent builds do no harm. Without a cache that can be written, it lasts as the process does.
 */
export function cached(name: string, inputs: Inputs, build: (folder: string) => void): string {
  const folder = entryOf(name, inputs);
  if (existsSync(folder)) return folder;

  const work = workFolder(dirname(folder));
  if (workFolders.push(work) === 1) {
    process.on("exit", () => workFolders.forEach((left) => rmSync(left, { recursive: true, force: true })));
  }
  build(work);
  try {
    renameSync(work, folder);
    return folder;
  } catch {
    // Another build was quicker, or there is no cache.
    return existsSync(folder) ? folder : work;
  }
}

function workFolder(cache: string): string {
  try {
    mkdirSync(cache, { recursive: true });
    return mkdtempSync(join(cache, "work-"));
  } catch {
    return mkdtempSync(join(tmpdir(), "coarray-"));
  }
}
