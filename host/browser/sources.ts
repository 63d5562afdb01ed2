// One module of a program: fetched, without its types, and with its imports found.

import { init, parse, type Import } from "es-module-lexer";
import { framesOf } from "../base/frames.js";
import { toSourceLines } from "../job/modules.js";
import { EARLY_END, placeAt } from "../job/places.js";
import { ownSources, type Mapped } from "./edits.js";
import { nameFile, nameGiven, nameModule } from "./stacks.js";
import { stripTypes } from "./strip-types.js";

/** The program cannot be loaded. `stack` names the place in its source, if there is one. */
export class LoadError extends Error {
  constructor(message: string, module?: Mapped & Pick<ModuleSource, "name">, offset = 0) {
    super(message);
    this.stack = "";
    if (module === undefined) return;
    const { code, map, name } = module;
    const { line, column } = placeAt(code, offset);
    this.stack = toSourceLines(`    at ${name}:${line}:${column}`, new Map(map === undefined ? [] : [[name, map]]));
  }
}

export interface ModuleSource extends Mapped {
  /** The URL against which its imports are resolved. */
  readonly base: string;
  /** What stacks call it. */
  readonly name: string;
  /** Whether a worker can import it from its own address: it was served as JavaScript, and goes by no other name. */
  readonly importable: boolean;
  readonly imports: readonly Import[];
}

const INLINE_MAP = /^\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,([\w+/]+=*)$/m;
/** The last comment. It must not be taken from a string in the last line, as of a minified file. */
const OWN_NAME = /(?:(?<=^|\n)\/\/# sourceURL=([^`\n]*[^`\s])|\/\/# sourceURL=([^`"'\s]+))\s*$/;

/** `name` is what an error calls it. */
export async function fetchProgram(url: string, name = url.slice(0, 200)): Promise<Response> {
  const response = await fetch(url).catch((error: Error) => error);
  if (!(response instanceof Error) && response.ok) return response;
  const failure = `cannot load ${name}`;
  if (response instanceof Error) throw new LoadError(`${failure}: ${response.message}`);
  // A server that builds the program on request says what is wrong with it.
  const explained = response.status === 500 && response.headers.get("content-type")?.startsWith("text/plain");
  const cause = explained ? await response.text() : `HTTP status ${response.status}`;
  // Beside a place in the source, the address of what was to be built from it would only mislead.
  throw new LoadError(framesOf(cause).length > 0 ? cause : `${failure}: ${cause}`);
}

/** In TypeScript, "./a.js" and "./a" may mean a.ts. */
export function fetchImport(url: string, importer: string, entry: string): Promise<Response> {
  return fetchProgram(url, nameFile(nameModule(url, entry))).catch((error: Error) => {
    if (!/\.m?ts$/.test(importer)) throw error;
    return fetchProgram(url.replace(/(?:\.(m?)js)?$/, ".$1ts")).catch(() => Promise.reject(error));
  });
}

/** `entry` is the address from which the program's main module came. */
export async function readSource(url: string, response: Response, entry: string): Promise<ModuleSource> {
  const [whole] = await Promise.all([response.text(), init()]);
  const base = response.url || url;
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("html") && /^\s*</.test(whole)) {
    throw new LoadError(`cannot load ${url}: it is a page, not a program`);
  }
  const given = OWN_NAME.exec(whole);
  const name = given ? nameGiven(given[1] ?? given[2], entry) : nameModule(base, entry);
  const text = whole.slice(0, given?.index);
  const isScript = type.includes("javascript");
  const untyped = isScript || /\.m?js($|[?#])/.test(base);
  const mapped = untyped ? { code: text, map: inlineMap(text) } : withoutTypes(text, name);
  const importable = isScript && base === url && given === null && !/^(blob|data):/.test(url);
  try {
    return { base, name, importable, ...mapped, imports: parse(mapped.code)[0] };
  } catch (error) {
    // The lexer knows only that brackets do not match. A parser throws a better error.
    if (mapped.map === undefined) withoutTypes(text, name);
    const { idx = 0 } = error as { idx?: number };
    throw new LoadError("SyntaxError: this is not valid JavaScript", { ...mapped, name }, idx);
  }
}

function withoutTypes(text: string, name: string): Mapped {
  try {
    const { code, sourceMap } = stripTypes(text);
    return { code, map: JSON.stringify({ ...sourceMap, sources: ownSources(name) }) };
  } catch (error) {
    const { message, pos = 0 } = error as Error & { pos?: number };
    const cause =
      pos >= text.trimEnd().length ? EARLY_END : message.replace(/^Error transforming \S+ | \(\d+:\d+\)$/g, "");
    throw new LoadError(`SyntaxError: ${cause}`, { code: text, name }, pos);
  }
}

function inlineMap(text: string): string | undefined {
  const base64 = INLINE_MAP.exec(text)?.[1];
  return base64 && new TextDecoder().decode(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
}
