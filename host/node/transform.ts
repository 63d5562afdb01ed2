// TypeScript to JavaScript, once for all images of a process. The work is done in esbuild's own process.

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { MessagePort } from "node:worker_threads";
import type * as Esbuild from "esbuild";
import { mayBeCommonJs, packageOf } from "./resolve.js";
import { compilerOptionsFor } from "./tsconfig.js";

export interface TransformRequest {
  readonly kind: "transform";
  readonly url: string;
  readonly source: string;
  readonly replyTo: MessagePort;
}

/** The code has one line with a `PROLOGUE` to fill in, before all else that runs. */
export type Transformed = { readonly code: string; readonly map: string } | Error;

/** After a URL, it asks for CommonJS, in which `import.meta` is `META`. */
export const AS_COMMONJS = "#commonjs";
export const META = "__meta";
/** In an ES module that may use the names of CommonJS, they become properties of `BORROWED`. */
export const BORROWED = "__commonjs";
export const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];
export const PROLOGUE = "/* prologue */";
/** tsc's code for this setting calls `Reflect.metadata` if that exists, and otherwise does nothing. */
const NO_METADATA = `if (Reflect.metadata) throw new Error(${JSON.stringify(
  "emitDecoratorMetadata needs type information: turn it off in tsconfig.json, or run the output of tsc",
)});`;
const UNNAMED = "#source";
/** How long esbuild's process is kept for the next file. */
const LINGER_MS = 200;
const REMEMBERED = 256;

const remembered = new Map<string, { input: string; result: Promise<Transformed> }>();
let esbuild: typeof Esbuild | undefined;
let pending = 0;
let linger: NodeJS.Timeout | undefined;

export async function transform(request: string, source: string): Promise<Transformed> {
  let options;
  try {
    options = optionsFor(request);
  } catch (error) {
    return Object.assign(error as Error, { stack: String(error) });
  }
  const input = JSON.stringify(options) + source;
  if (remembered.size >= REMEMBERED) remembered.clear();
  if (remembered.get(request)?.input !== input)
    remembered.set(request, { input, result: run(request, source, options) });
  return remembered.get(request)!.result;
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

/** The first of esbuild's errors. `place` is a line of a stack, or empty. */
export function esbuildError(error: unknown, url?: string): { text: string; place: string } {
  const { text = (error as Error).message, location: at } = (error as Esbuild.BuildFailure).errors?.[0] ?? {};
  if (!at) return { text, place: "" };
  // esbuild counts bytes, and a stack counts UTF-16 units.
  const column = Buffer.from(at.lineText).subarray(0, at.column).toString().length;
  return { text, place: `\n    at ${url ?? at.file}:${at.line}:${column + 1}` };
}

async function run(request: string, source: string, options: Options): Promise<Transformed> {
  const url = request.replace(AS_COMMONJS, "");
  pending++;
  clearTimeout(linger);
  try {
    const { code, map } = await (esbuild ??= privateEsbuild()).transform(source, options);
    const lacksMetadata =
      options.tsconfigRaw.compilerOptions.emitDecoratorMetadata && /^var __decorateClass/m.test(code);
    return { code: lacksMetadata ? code + NO_METADATA : code, map: map.replace(url + UNNAMED, () => url) };
  } catch (error) {
    const { text, place } = esbuildError(error, url);
    if (place === "") remembered.delete(request);
    const message = place === "" ? `cannot compile ${url}: ${text}` : text;
    return Object.assign(new SyntaxError(message), { stack: `SyntaxError: ${message}${place}` });
  } finally {
    if (--pending === 0) linger = setTimeout(releaseTransformer, LINGER_MS).unref();
  }
}

type Options = ReturnType<typeof optionsFor>;

function optionsFor(request: string) {
  const url = request.replace(AS_COMMONJS, "");
  const path = fileURLToPath(url);
  const borrowed = mayBeCommonJs(path) ? COMMONJS_NAMES.map((name) => [name, `${BORROWED}.${name}`]) : [];
  // A package's own tsconfig.json may extend one that was not installed with it.
  const compilerOptions = isTypeScript(url) && packageOf(path) === undefined ? compilerOptionsFor(path) : {};
  return {
    loader: /[jt]sx?$/.exec(path)![0] as Esbuild.Loader,
    format: url === request ? undefined : "cjs",
    define: url === request ? Object.fromEntries(borrowed) : { "import.meta": META },
    banner: PROLOGUE,
    // CommonJS then lists its exports in a way that a lexer finds.
    platform: "node",
    target: `node${process.versions.node}`,
    // For `hookDisposal`.
    supported: { using: false },
    tsconfigRaw: { compilerOptions } as { compilerOptions: { emitDecoratorMetadata?: boolean; strict?: boolean } },
    // Knowing a file as x.mts, esbuild would bind a default import to all the exports of another transformed file.
    sourcefile: url + UNNAMED,
    sourcemap: true,
    charset: "utf8",
  } satisfies Esbuild.TransformOptions;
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
