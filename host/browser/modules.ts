// Workers have no import maps and run no TypeScript. So a program's modules are fetched once for the whole job,
// and those that a worker could not import as they are become blobs, with their types gone and their imports resolved.

import { parse, type Import } from "es-module-lexer";
import { hookDisposal, USING } from "../job/modules.js";
import { Instrumenter } from "../tools/check/instrument.js";
import { API_KEY, LOADED, type Modules } from "./messages.js";
import { fetchImport, lineAt, LoadError, readSource, type Source } from "./sources.js";
import { applyEdits, lowerUsing, type Edit } from "./using.js";

/** The names that host/api/index.ts exports, from the build. */
declare const COARRAY_API: readonly string[];

interface Module extends Source {
  readonly url: string;
  /** The URL of each import, where it is known. */
  readonly targets: readonly (string | null)[];
  altered: boolean;
  map?: string;
}

const PACKAGE = "coarray";
const LOCATED = /^(\.{0,2}\/|(https?|blob|data):)/;

export class ModuleGraph {
  private readonly modules = new Map<string, Module>();
  private readonly asked = new Set([PACKAGE]);
  private readonly urls = new Map<string, string>();
  private entry = "";
  private readonly instrumenter: Instrumenter | undefined;

  /** `importMap` has the page's names for other modules than "coarray". */
  constructor(
    private readonly importMap: Readonly<Record<string, string>>,
    check = false,
  ) {
    this.instrumenter = check ? new Instrumenter() : undefined;
    const api = `export const { ${COARRAY_API.join(", ")} } = globalThis[Symbol.for("${API_KEY}")];
      export const launch = async () => { throw new Error("an image in a page cannot launch a job"); };`;
    this.urls.set(PACKAGE, blobUrl(api));
  }

  async load(url: string, response: Response): Promise<Modules> {
    this.asked.add((this.entry = url));
    await this.add(url, response);
    const { instrumenter } = this;
    const all = [...this.modules.values()];
    // Modules in a circle cannot be altered. Peeling off those that import no others leaves some if there is one.
    const left = new Set<Module | undefined>(all);
    const isLeaf = (module: Module): boolean =>
      left.has(module) && !module.targets.some((url) => left.has(this.modules.get(url!)));
    while (left.delete(all.find(isLeaf)));
    if (left.size === 0)
      for (const module of all) module.altered ||= instrumenter !== undefined || USING.test(module.code);
    // A module that imports an altered one must be altered to say where that is now.
    const stale = ({ altered, targets }: Module): boolean =>
      !altered && targets.some((target) => this.modules.get(target!)?.altered);
    for (let module; (module = all.find(stale)) !== undefined;) module.altered = true;
    for (const module of all) this.publish(module.url, []);
    const names = all.map((module) => [this.urls.get(module.url)!, module.name] as const);
    const maps = all.flatMap(({ name, map }) => (map === undefined ? [] : [[name, map] as const]));
    for (const { altered, name } of all) if (!altered) instrumenter?.skip(name);
    const checked = instrumenter && { places: instrumenter.places, unseen: instrumenter.unseen };
    return { entry: this.urls.get(url)!, urls: this.urls, names: new Map(names), maps: new Map(maps), checked };
  }

  private async add(url: string, response: Response): Promise<void> {
    const source = await readSource(url, response);
    const { imports, name } = source;
    const targets = imports.map((entry) => this.resolve(entry, source));
    const altered =
      !source.isScript ||
      name !== url ||
      imports.some(({ type, specifier }) => type === "dynamic" || (specifier !== null && !LOCATED.test(specifier!)));
    this.modules.set(url, { ...source, url, targets, altered });
    await Promise.all(
      imports.map(async (entry, k) => {
        const target = targets[k];
        const isData = "attributesStart" in entry && entry.attributesStart >= 0;
        if (target === null || isData || this.asked.has(target)) return;
        this.asked.add(target);
        const loading = fetchImport(target, name).then((found) => this.add(target, found));
        // A dynamic import may never run. If it does, it meets its own error.
        await (entry.type === "dynamic" ? loading.catch(() => this.modules.delete(target)) : loading);
      }),
    );
  }

  private resolve(entry: Import, { base, name, code }: Source): string | null {
    const { type, specifier, start } = entry;
    if (specifier === null || specifier === undefined || ("glob" in entry && entry.glob)) return null;
    if (specifier === PACKAGE) return PACKAGE;
    const matches = (key: string): boolean => key === specifier || (key.endsWith("/") && specifier.startsWith(key));
    const longest = Object.keys(this.importMap).filter(matches).sort().at(-1);
    if (longest !== undefined) return this.importMap[longest] + specifier.slice(longest.length);
    if (LOCATED.test(specifier) && URL.canParse(specifier, base)) return new URL(specifier, base).href;
    if (type === "dynamic") return null;
    const why = specifier.startsWith("node:")
      ? "a page has none of Node's modules"
      : LOCATED.test(specifier)
        ? "this module has no address of its own; bundle the program"
        : "add it to the page's import map, or bundle the program";
    throw new LoadError(`cannot import "${specifier}": ${why}`, name, lineAt(code, start));
  }

  /** The URL from which a worker imports the module. */
  private publish(url: string, importers: readonly string[]): string {
    const module = this.modules.get(url);
    const chain = [...importers, url];
    if (this.urls.has(url) || module === undefined) return this.urls.get(url) ?? url;
    // A blob cannot hold its own address.
    if (importers.includes(url)) throw new LoadError(`modules import each other (${chain.join(" → ")}): bundle them`);
    const published = module.altered ? blobUrl(this.rewrite(module, chain)) : url;
    this.urls.set(url, published);
    return published;
  }

  /** Every line stays where it was. */
  private rewrite(module: Module, importers: readonly string[]): string {
    const { url, base, name, code, imports, targets } = module;
    const quote = JSON.stringify;
    const edits = imports.map(({ type, start, end, importStart }, k): Edit => {
      if (type === "import-meta") return [start, end, `Object.assign(import.meta,{url:${quote(base)}})`];
      if (type !== "dynamic") return [start - 1, end + 1, quote(this.publish(targets[k]!, importers))];
      return [importStart, code.indexOf("(", importStart) + 1, `${LOADED}.load(${quote(base)},${quote(targets[k])},`];
    });
    const isMain = url === this.entry;
    const lowered = hookDisposal(lowerUsing(applyEdits(code, edits).replace(/^#!/, "//"), isMain));
    const { code: text, map } = this.instrumenter?.instrument(lowered, name, module.map) ?? {
      ...module,
      code: lowered,
    };
    module.map = map;
    return `${isMain ? exposeDefault(text) : text}\n//# sourceURL=${name}`;
  }
}

/** A program may call `stop` after its `export default`, and then no import resolves to give its exports. */
function exposeDefault(code: string): string {
  const found = parse(code)[1].find((entry) => entry.type === "direct" && entry.name === "default");
  if (found?.type !== "direct") return code;
  const exports = `${LOADED}.host.exports`;
  if (found.localName !== undefined) return `${exports}={get default(){return ${found.localName}}};${code}`;
  if (/^\s*(async\s+)?(function|class)\b/.test(code.slice(found.end))) return code;
  return `${code.slice(0, found.end)} (${exports}={}).default=${code.slice(found.end)}`;
}

function blobUrl(code: string): string {
  return URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
}
