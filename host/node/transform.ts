// TypeScript to JavaScript, once for all images of a process. The work is done in esbuild's own process.

import { createRequire } from "node:module";
import type { MessagePort } from "node:worker_threads";
import type * as Esbuild from "esbuild";

export interface TransformRequest {
  readonly kind: "transform";
  readonly url: string;
  readonly source: string;
  readonly replyTo: MessagePort;
}

export type Transformed = { readonly code: string; readonly map: string } | SyntaxError;

/** How long esbuild's process is kept for the next file. */
const LINGER_MS = 200;
const REMEMBERED = 256;

const remembered = new Map<string, { source: string; result: Promise<Transformed> }>();
let esbuild: typeof Esbuild | undefined;
let pending = 0;
let linger: NodeJS.Timeout | undefined;

export function transform(url: string, source: string): Promise<Transformed> {
  const known = remembered.get(url);
  if (known?.source === source) return known.result;
  if (remembered.size >= REMEMBERED) remembered.clear();
  const result = run(url, source);
  remembered.set(url, { source, result });
  return result;
}

/** Ends esbuild's process, unless another job is using it. */
export function releaseTransformer(): void {
  clearTimeout(linger);
  if (pending === 0) void esbuild?.stop();
}

export function isTypeScript(url: string): boolean {
  return /\.m?ts$/.test(new URL(url).pathname);
}

/** The first of esbuild's errors. `place` is a line of a stack, or empty. */
export function esbuildError(error: unknown, url?: string): { text: string; place: string } {
  const { text = (error as Error).message, location: at } = (error as Esbuild.BuildFailure).errors?.[0] ?? {};
  return { text, place: at ? `\n    at ${url ?? at.file}:${at.line}:${at.column + 1}` : "" };
}

async function run(url: string, source: string): Promise<Transformed> {
  pending++;
  clearTimeout(linger);
  try {
    esbuild ??= privateEsbuild();
    const { code, map } = await esbuild.transform(source, {
      loader: isTypeScript(url) ? "ts" : "js",
      target: `node${process.versions.node}`,
      // For `hookDisposal`.
      supported: { using: false },
      sourcefile: url,
      sourcemap: true,
      charset: "utf8",
    });
    return { code, map };
  } catch (error) {
    const { text, place } = esbuildError(error, url);
    if (place === "") remembered.delete(url);
    const message = place === "" ? `cannot compile ${url}: ${text}` : text;
    return Object.assign(new SyntaxError(message), { stack: `SyntaxError: ${message}${place}` });
  } finally {
    if (--pending === 0) linger = setTimeout(releaseTransformer, LINGER_MS).unref();
  }
}

/** A copy of the module that is ours to stop: the caller of `launch` may be using esbuild too. */
function privateEsbuild(): typeof Esbuild {
  const require = createRequire(import.meta.url);
  const path = require.resolve("esbuild");
  const shared = require.cache[path];
  delete require.cache[path];
  try {
    return require(path);
  } finally {
    if (shared === undefined) delete require.cache[path];
    else require.cache[path] = shared;
  }
}
