// The package starts threads and processes from its own files, so it cannot be part of a bundle.

import { existsSync } from "node:fs";
import { invalid } from "../job/options.js";

const BUNDLED =
  "coarray cannot be bundled for Node: mark it external (for esbuild, --external:coarray), and install it";

// A CommonJS bundle has no URL, and would fail as soon as it loads.
if (!import.meta.url) throw new Error(BUNDLED);

/** The URL of one of the package's files. */
export function ownFile(name: string): string {
  return new URL(name, import.meta.url).href;
}

/** A bundle may well be called index.js, and every image would then run the caller of `launch`. */
export function checkNotBundled(): void {
  if (!existsSync(new URL("race-worker.js", import.meta.url))) throw invalid(BUNDLED);
}
