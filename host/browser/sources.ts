// One module of a program: fetched, without its types, and with its imports found.

import { init, parse, type Import } from "es-module-lexer";
import { transform } from "sucrase";

/** The program cannot be loaded. `stack` names the place in its source, if there is one. */
export class LoadError extends Error {
  constructor(message: string, file?: string, line = 1, column = 1) {
    super(message);
    this.stack = file === undefined ? "" : `    at ${file}:${line}:${column}`;
  }
}

export interface Source {
  /** The URL against which its imports are resolved. */
  readonly base: string;
  /** What stacks call it. */
  readonly name: string;
  /** Whether it was served as JavaScript, which is all that a worker imports. */
  readonly isScript: boolean;
  readonly code: string;
  readonly map?: string;
  readonly imports: readonly Import[];
}

const INLINE_MAP = /^\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,([\w+/]+=*)$/m;

export async function fetchProgram(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: Error) => error);
  if (!(response instanceof Error) && response.ok) return response;
  const failure = `cannot load ${url.slice(0, 200)}`;
  if (response instanceof Error) throw new LoadError(`${failure}: ${response.message}`);
  // A server that builds the program on request says what is wrong with it.
  const explained = response.status === 500 && response.headers.get("content-type")?.startsWith("text/plain");
  throw new LoadError(`${failure}: ${explained ? await response.text() : `HTTP status ${response.status}`}`);
}

/** In TypeScript, "./a.js" and "./a" may mean a.ts. */
export function fetchImport(url: string, importer: string): Promise<Response> {
  return fetchProgram(url).catch((error: Error) => {
    if (!/\.m?ts$/.test(importer)) throw error;
    return fetchProgram(url.replace(/(?:\.(m?)js)?$/, ".$1ts")).catch(() => Promise.reject(error));
  });
}

export async function readSource(url: string, response: Response): Promise<Source> {
  const [text] = await Promise.all([response.text(), init()]);
  const base = response.url || url;
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("html") && /^\s*</.test(text)) {
    throw new LoadError(`cannot load ${url}: it is a page, not a program`);
  }
  const name = /\/\/# sourceURL=(\S+)\s*$/.exec(text)?.[1] ?? (/^(blob|data):/.test(url) ? "program" : base);
  const isScript = type.includes("javascript");
  const untyped = isScript || /\.m?js($|[?#])/.test(base);
  const { code, map } = untyped ? { code: text, map: inlineMap(text) } : stripTypes(text, name);
  try {
    return { base, name, isScript, code, map, imports: parse(code)[0] };
  } catch (error) {
    const { idx = 0 } = error as { idx?: number };
    throw new LoadError("SyntaxError: this is not valid JavaScript", name, lineAt(code, idx));
  }
}

export function lineAt(code: string, position: number): number {
  return code.slice(0, position).split("\n").length;
}

function stripTypes(text: string, name: string): { code: string; map: string } {
  try {
    const { code, sourceMap } = transform(text, {
      transforms: ["typescript"],
      disableESTransforms: true,
      filePath: "program.ts",
      sourceMapOptions: { compiledFilename: name },
    });
    return { code, map: JSON.stringify({ ...sourceMap, sources: [name] }) };
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number; column: number } };
    const cause = message.replace(/^Error transforming \S+ | \(\d+:\d+\)$/g, "");
    throw new LoadError(`SyntaxError: ${cause}`, name, loc?.line, loc?.column);
  }
}

function inlineMap(text: string): string | undefined {
  const base64 = INLINE_MAP.exec(text)?.[1];
  return base64 && new TextDecoder().decode(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
}
