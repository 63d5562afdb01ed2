// TypeScript to JavaScript, once for all images of a process. The work is done in esbuild's own process.

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { MessagePort } from "node:worker_threads";
import type * as Esbuild from "esbuild";
import { mayBeCommonJs } from "./resolve.js";
import { compilerOptionsFor } from "./tsconfig.js";

export interface TransformRequest {
  readonly kind: "transform";
  readonly url: string;
  readonly source: string;
  readonly replyTo: MessagePort;
}

export type Transformed = { readonly code: string; readonly map: string } | SyntaxError;

/** After a URL, it asks for CommonJS, in which `import.meta` is `__meta`. */
export const AS_COMMONJS = "#commonjs";
export const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];
/** How long esbuild's process is kept for the next file. */
const LINGER_MS = 200;
const REMEMBERED = 256;

const remembered = new Map<string, { source: string; result: Promise<Transformed> }>();
let esbuild: typeof Esbuild | undefined;
let pending = 0;
let linger: NodeJS.Timeout | undefined;

export function transform(url: string, source: string): Promise<Transformed> {
  if (remembered.size >= REMEMBERED) remembered.clear();
  if (remembered.get(url)?.source !== source) remembered.set(url, { source, result: run(url, source) });
  return remembered.get(url)!.result;
}

/** Ends esbuild's process, unless another job is using it. */
export function releaseTransformer(): void {
  clearTimeout(linger);
  if (pending === 0) void esbuild?.stop();
}

/** JSX counts as TypeScript does: no engine runs it. */
export function isTypeScript(url: string): boolean {
  return /\.([cm]?ts|[jt]sx)$/.test(new URL(url).pathname);
}

/** Whether an ES module may use the names of CommonJS, which then become those of `import.meta.commonjs`. */
export function borrowsNames(url: string, source: string): boolean {
  const uses = /(?<!typeof )\b(__dirname|__filename|require\s*[(.]|module\.\w|exports[.[])/.test(source);
  return uses && mayBeCommonJs(fileURLToPath(url));
}

/** The first of esbuild's errors. `place` is a line of a stack, or empty. */
export function esbuildError(error: unknown, url?: string): { text: string; place: string } {
  const { text = (error as Error).message, location: at } = (error as Esbuild.BuildFailure).errors?.[0] ?? {};
  if (!at) return { text, place: "" };
  // esbuild counts bytes, and a stack counts UTF-16 units.
  const column = Buffer.from(at.lineText).subarray(0, at.column).toString().length;
  return { text, place: `\n    at ${url ?? at.file}:${at.line}:${column + 1}` };
}

async function run(request: string, source: string): Promise<Transformed> {
  const url = request.replace(AS_COMMONJS, "");
  pending++;
  clearTimeout(linger);
  try {
    const { code, map } = await compile(url, source, url !== request);
    return { code, map };
  } catch (error) {
    const { text, place } = esbuildError(error, url);
    if (place === "") remembered.delete(request);
    const message = place === "" ? `cannot compile ${url}: ${text}` : text;
    return Object.assign(new SyntaxError(message), { stack: `SyntaxError: ${message}${place}` });
  } finally {
    if (--pending === 0) linger = setTimeout(releaseTransformer, LINGER_MS).unref();
  }
}

async function compile(url: string, source: string, commonJs: boolean): Promise<Esbuild.TransformResult> {
  const path = fileURLToPath(url);
  const borrowed = COMMONJS_NAMES.filter(() => borrowsNames(url, source))
    // A file that tests for a name can do without it.
    .filter((name) => !new RegExp(`typeof ${name}\\s*[!=]=|[!=]=\\s*typeof ${name}\\b`).test(source))
    .map((name) => [name, `import.meta.commonjs.${name}`]);
  const options: Esbuild.TransformOptions = {
    loader: /[jt]sx?$/.exec(path)![0] as Esbuild.Loader,
    format: commonJs ? "cjs" : undefined,
    define: commonJs ? { "import.meta": "__meta" } : Object.fromEntries(borrowed),
    target: `node${process.versions.node}`,
    // For `hookDisposal`.
    supported: { using: false },
    sourcefile: url,
    sourcemap: true,
    charset: "utf8",
  };
  esbuild ??= privateEsbuild();
  // Settings such as `target` would change what other files mean, so only JSX and legacy decorators get them.
  const jsx = path.endsWith("x");
  const plain = jsx ? undefined : await esbuild.transform(source, options).catch(() => undefined);
  if (plain?.code.includes("__decoratorStart") === false) return plain;
  const compilerOptions = compilerOptionsFor(path);
  const tsconfigRaw = JSON.stringify(jsx || compilerOptions.experimentalDecorators ? { compilerOptions } : {});
  return esbuild.transform(source, { ...options, tsconfigRaw });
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
