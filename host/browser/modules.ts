// Workers have no import maps and run no TypeScript. So a program's modules are fetched once for the whole job,
// and those that a worker could not import as they are become blobs, with their types gone and their imports resolved.

import { init, parse, type Import } from "es-module-lexer";
import { transform } from "sucrase";
import { ENTRY_KEY, IMPORT_KEY, type Modules } from "./messages.js";

/** The program cannot be loaded. `stack` names the place in its source, if there is one. */
export class LoadError extends Error {
  constructor(message: string, file?: string, line = 1, column = 1) {
    super(message);
    this.stack = file === undefined ? "" : `    at ${file}:${line}:${column}`;
  }
}

interface Module {
  readonly url: string;
  /** What stacks call it. */
  readonly name: string;
  readonly code: string;
  readonly map?: string;
  readonly imports: readonly Import[];
  /** The URL of each import, where it is known. */
  readonly targets: readonly (string | null)[];
  altered: boolean;
}

const PACKAGE = "coarray";
const LOCATED = /^(\.{0,2}\/|(https?|blob|data):)/;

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
function fetchImport(url: string, importer: string): Promise<Response> {
  return fetchProgram(url).catch((error: Error) => {
    if (!/\.m?ts$/.test(importer)) throw error;
    return fetchProgram(url.replace(/(?:\.(m?)js)?$/, ".$1ts")).catch(() => Promise.reject(error));
  });
}

export class ModuleGraph {
  private readonly modules = new Map<string, Module>();
  private readonly asked = new Set<string>();
  private readonly urls = new Map<string, string>();
  private entry = "";

  /** `api` is the text of the module that "coarray" stands for, and `importMap` has the page's other names. */
  constructor(api: string, private readonly importMap: Readonly<Record<string, string>>) {
    this.urls.set(PACKAGE, blobUrl(api));
  }

  async load(url: string, response: Response): Promise<Modules> {
    await init();
    this.asked.add((this.entry = url));
    await this.add(url, response);
    const all = [...this.modules.values()];
    // A module that imports an altered one must be altered to say where that is now.
    const stale = (module: Module): boolean => !module.altered && module.targets.some((to) => this.modules.get(to!)?.altered);
    for (let module; (module = all.find(stale)) !== undefined; ) module.altered = true;
    for (const module of all) this.publish(module.url, []);
    const names = all.map((module) => [this.urls.get(module.url)!, module.name] as const);
    const maps = all.flatMap(({ name, map }) => (map === undefined ? [] : [[name, map] as const]));
    return { entry: this.urls.get(url)!, urls: this.urls, names: new Map(names), maps: new Map(maps) };
  }

  private async add(url: string, response: Response): Promise<void> {
    const base = response.url || url;
    const text = await response.text();
    const type = response.headers.get("content-type") ?? "";
    const name = /\/\/# sourceURL=(\S+)\s*$/.exec(text)?.[1] ?? (/^(blob|data):/.test(url) ? "program" : base);
    if (type.includes("html") && /^\s*</.test(text)) throw new LoadError(`cannot load ${url}: it is a page, not a program`);
    const script = type.includes("javascript");
    const { code, map } = script || /\.m?js($|[?#])/.test(base) ? { code: text, map: inlineMap(text) } : stripTypes(text, name);
    const imports = importsOf(code, name);
    const targets = imports.map((entry) => this.resolve(entry, base, name, code));
    const altered = !script || name !== url
      || imports.some(({ type, specifier }) => type === "dynamic" || (specifier !== null && !LOCATED.test(specifier!)));
    this.modules.set(url, { url, name, code, map, imports, targets, altered });
    await Promise.all(targets.map(async (target, k) => {
      const entry = imports[k];
      // One with attributes is JSON or the like.
      if (target === null || target === PACKAGE || this.asked.has(target) || ("attributesStart" in entry && entry.attributesStart >= 0)) return;
      this.asked.add(target);
      const loading = fetchImport(target, name).then((found) => this.add(target, found));
      // A dynamic import may never run. If it does, it meets its own error.
      await (entry.type === "dynamic" ? loading.catch(() => this.modules.delete(target)) : loading);
    }));
  }

  private resolve(entry: Import, base: string, name: string, code: string): string | null {
    const { type, specifier, start } = entry;
    if (specifier === null || specifier === undefined || ("glob" in entry && entry.glob)) return null;
    if (specifier === PACKAGE) return PACKAGE;
    const prefix = Object.keys(this.importMap).filter((key) => key === specifier || (key.endsWith("/") && specifier.startsWith(key))).sort().at(-1);
    if (prefix !== undefined) return this.importMap[prefix] + specifier.slice(prefix.length);
    if (LOCATED.test(specifier) && URL.canParse(specifier, base)) return new URL(specifier, base).href;
    if (type === "dynamic") return null;
    const why = specifier.startsWith("node:") ? "a page has none of Node's modules"
      : LOCATED.test(specifier) ? "this module has no address of its own; bundle the program"
      : "add it to the page's import map, or bundle the program";
    throw new LoadError(`cannot import "${specifier}": ${why}`, name, lineAt(code, start));
  }

  /** The URL from which a worker imports the module. */
  private publish(url: string, importers: readonly string[]): string {
    const module = this.modules.get(url);
    if (this.urls.has(url) || module === undefined) return this.urls.get(url) ?? url;
    // A blob cannot hold its own address.
    if (importers.includes(url)) throw new LoadError(`modules import each other (${[...importers, url].join(" → ")}): bundle the program`);
    const published = module.altered ? blobUrl(this.rewrite(module, [...importers, url])) : url;
    this.urls.set(url, published);
    return published;
  }

  /** Every line stays where it was. */
  private rewrite({ url, name, code, imports, targets }: Module, importers: readonly string[]): string {
    const quoted = JSON.stringify(url);
    let text = "", done = 0;
    const splice = (from: number, to: number, insert: string): void => {
      text += code.slice(done, from) + insert;
      done = to;
    };
    imports.forEach((entry, k) => {
      if (entry.type === "import-meta") splice(entry.start, entry.end, `Object.assign(import.meta,{url:${quoted}})`);
      else if (entry.type !== "dynamic") splice(entry.start - 1, entry.end + 1, JSON.stringify(this.publish(targets[k]!, importers)));
      else splice(entry.importStart, code.indexOf("(", entry.importStart) + 1, `globalThis[Symbol.for("${IMPORT_KEY}")](${quoted},${JSON.stringify(targets[k])},`);
    });
    text = (text + code.slice(done)).replace(/^#!/, "//");
    return `${url === this.entry ? exposeDefault(text) : text}\n//# sourceURL=${name}`;
  }
}

/** A program may call `stop` after its `export default`, and then no import resolves to give its exports. */
function exposeDefault(code: string): string {
  const found = parse(code)[1].find((entry) => entry.type === "direct" && entry.name === "default");
  if (found?.type !== "direct") return code;
  const exports = `globalThis[Symbol.for("${ENTRY_KEY}")]`;
  if (found.localName !== undefined) return `${exports}={get default(){return ${found.localName}}};${code}`;
  if (/^\s*(async\s+)?(function|class)\b/.test(code.slice(found.end))) return code;
  return `${code.slice(0, found.end)} (${exports}={}).default=${code.slice(found.end)}`;
}

function stripTypes(text: string, name: string): { code: string; map: string } {
  try {
    const { code, sourceMap } = transform(text, {
      transforms: ["typescript"], disableESTransforms: true, filePath: "program.ts", sourceMapOptions: { compiledFilename: name },
    });
    return { code, map: JSON.stringify({ ...sourceMap, sources: [name] }) };
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number; column: number } };
    throw new LoadError(`SyntaxError: ${message.replace(/^Error transforming \S+ | \(\d+:\d+\)$/g, "")}`, name, loc?.line, loc?.column);
  }
}

function importsOf(code: string, name: string): readonly Import[] {
  try {
    return parse(code)[0];
  } catch (error) {
    throw new LoadError("SyntaxError: this is not valid JavaScript", name, lineAt(code, (error as { idx?: number }).idx ?? 0));
  }
}

function inlineMap(text: string): string | undefined {
  const base64 = /^\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,([\w+/]+=*)$/m.exec(text)?.[1];
  return base64 && new TextDecoder().decode(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
}

function lineAt(code: string, position: number): number {
  return code.slice(0, position).split("\n").length;
}

function blobUrl(code: string): string {
  return URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
}
