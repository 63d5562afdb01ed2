// A program's files as they were at one moment, so that all its images run one version whenever they start.

import { readFileSync } from "node:fs";

/** By real path, in base64: a child process gets them as JSON. */
export type PinnedFiles = Readonly<Record<string, string>>;

export function pin(files: Iterable<readonly [path: string, bytes: Buffer]>): PinnedFiles {
  return Object.fromEntries(Array.from(files, ([path, bytes]) => [path, bytes.toString("base64")]));
}

/** A file that is not pinned comes from the disk. */
export function readPinned(path: string, pinned: PinnedFiles = {}): Buffer<ArrayBuffer> {
  return Object.hasOwn(pinned, path) ? Buffer.from(pinned[path], "base64") : readFileSync(path);
}
