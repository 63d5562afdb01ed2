// Workers have no import maps and run no TypeScript. So a program's modules are fetched once for the whole job,
// and those that a worker could not import as they are become blobs, with their types gone and their imports resolved.

import { parse, type Import } from "es-module-lexer";
import { hookDisposal, USING } from "../job/modules.js";
import { NO_NODE } from "../job/places.js";
import { Instrumenter } from "../tools/check/instrument.js";
import { applyEdits, withSourcesOf, type Edit } from "./edits.js";
import { API_KEY, LOADED, moduleAt, runtimeModule, type Modules } from "./messages.js";
import { fetchImport, LoadError, readSource, type ModuleSource } from "./sources.js";
import { nameFile } from "./stacks.js";
import { lowerUsing } from "./using.js";

/** The names that host/api/index.ts exports, from the build. */
declare const COARRAY_API: readonly string[];

interface PageModule extends ModuleSource {
  readonly url: string;
  /** The URL of each import, where it is known. */
  readonly targets: readonly (string | null)[];
  altered: boolean;
  map?: string;
}

const PACKAGE = "coarray";
const LOCATED = /^(\.{0,2}\/|(https?|blob|data):)/;

export class ModuleGraph {
  private readonly modules = new Map<string, PageModule>();
  private readonly asked = new Set([PACKAGE]);
  private readonly urls = new Map<string, string>();
  private entry = "";
  /** Where the entry came from, after any redirect. Modules are named from there. */
  private home = "";
  private readonly instrumenter: Instrumenter | undefined;

  /** `importMap` has the page's names for other modules than "coarray". */
  constructor(
    private readonly importMap: Readonly<Record<string, string>>,
    check = false,
  ) {
    this.instrumenter = check ? new Instrumenter() : undefined;
    const api = `export const { ${COARRAY_API.join(", ")} } = globalThis[Symbol.for("${API_KEY}")];
      export const launch = async () => { throw new Error("an image in a page cannot launch a job"); };`;
    this.urls.set(PACKAGE, runtimeModule(api));
  }

  async load(url: string, response: Response): Promise<Modules> {
    this.asked.add((this.entry = url));
    this.home = response.url || url;
    await this.add(url, response);
    const { instrumenter } = this;
    const all = [...this.modules.values()];
    // Modules in a circle cannot be altered. Peeling off those that import no others leaves some if there is one.
    const left = new Set<PageModule | undefined>(all);
    const isLeaf = (module: PageModule): boolean =>
      left.has(module) && !module.targets.some((url) => left.has(this.modules.get(url!)));
    while (left.delete(all.find(isLeaf)));
    if (left.size === 0)
      for (const module of all) module.altered ||= instrumenter !== undefined || USING.test(module.code);
    // A module that imports an altered one must be altered to say where that is now.
    const stale = ({ altered, targets }: PageModule): boolean =>
      !altered && targets.some((target) => this.modules.get(target!)?.altered);
    for (let module; (module = all.find(stale)) !== undefined;) module.altered = true;
    for (const module of all) this.publish(module.url, []);
    const names = all.map((module) => [this.urls.get(module.url)!, module.name] as const);
    names.push([this.urls.get(PACKAGE)!, PACKAGE]);
    const maps = all.flatMap(({ name, map }) => (map === undefined ? [] : [[name, map] as const]));
    for (const { altered, name } of all) if (!altered) instrumenter?.skip(nameFile(name));
    const checked = instrumenter && { places: instrumenter.places, unseen: instrumenter.unseen };
    return { entry: this.urls.get(url)!, urls: this.urls, names: new Map(names), maps: new Map(maps), checked };
  }

  private async add(url: string, response: Response): Promise<void> {
    const source = await readSource(url, response, this.home);
    const { imports, name } = source;
    const targets = imports.map((entry) => this.resolve(entry, source));
    const altered =
      !source.importable ||
      imports.some(({ type, specifier }) => type === "dynamic" || (specifier !== null && !LOCATED.test(specifier!)));
    this.modules.set(url, { ...source, url, targets, altered });
    await Promise.all(
      imports.map(async (entry, k) => {
        const target = targets[k];
        const isData = "attributesStart" in entry && entry.attributesStart >= 0;
        if (target === null || isData || this.asked.has(target)) return;
        this.asked.add(target);
        const loading = fetchImport(target, name, this.home).then(
          (found) => this.add(target, found),
          ({ message }: Error) => Promise.reject(new LoadError(message, source, quoteOf(entry))),
        );
        // A dynamic import may never run. If it does, it meets its own error.
        await (entry.type === "dynamic" ? loading.catch(() => this.modules.delete(target)) : loading);
      }),
    );
  }

  private resolve(entry: Import, source: ModuleSource): string | null {
    const { type, specifier } = entry;
    const { base } = source;
    if (specifier === null || specifier === undefined || ("glob" in entry && entry.glob)) return null;
    if (specifier === PACKAGE) return PACKAGE;
    const matches = (key: string): boolean => key === specifier || (key.endsWith("/") && specifier.startsWith(key));
    const longest = Object.keys(this.importMap).filter(matches).sort().at(-1);
    if (longest !== undefined) return this.importMap[longest] + specifier.slice(longest.length);
    if (LOCATED.test(specifier) && URL.canParse(specifier, base)) return new URL(specifier, base).href;
    if (type === "dynamic") return null;
    const why = specifier.startsWith("node:")
      ? NO_NODE
      : LOCATED.test(specifier)
        ? "this module has no address of its own; bundle the program"
        : "add it to the page's import map, or bundle the program";
    throw new LoadError(`cannot import "${specifier}": ${why}`, source, quoteOf(entry));
  }

  /** The URL from which a worker imports the module. */
  private publish(url: string, importers: readonly string[]): string {
    const module = this.modules.get(url);
    const chain = [...importers, url];
    if (this.urls.has(url) || module === undefined) return this.urls.get(url) ?? url;
    // A blob cannot hold its own address.
    if (importers.includes(url)) {
      const circle = chain.slice(chain.indexOf(url)).map((link) => nameFile(this.modules.get(link)!.name));
      const importer = this.modules.get(importers.at(-1)!)!;
      const closing = quoteOf(importer.imports[importer.targets.indexOf(url)]);
      throw new LoadError(`modules import each other (${circle.join(" → ")}): bundle them`, importer, closing);
    }
    const published = module.altered ? moduleAt(this.rewrite(module, chain)) : url;
    this.urls.set(url, published);
    return published;
  }

  /** Every line stays where it was. */
  private rewrite(module: PageModule, importers: readonly string[]): string {
    const { url, base, name, code, imports, targets } = module;
    const quote = JSON.stringify;
    const edits = imports.map(({ type, start, end, importStart }, k): Edit => {
      if (type === "import-meta") return [start, end, `Object.assign(import.meta,{url:${quote(base)}})`];
      if (type !== "dynamic") return [start - 1, end + 1, quote(this.publish(targets[k]!, importers))];
      return [importStart, code.indexOf("(", importStart) + 1, `${LOADED}.load(${quote(base)},${quote(targets[k])},`];
    });
    const isMain = url === this.entry;
    const linked = applyEdits({ code: code.replace(/^#!/, "//"), map: module.map }, edits, name);
    const lowered = applyEdits(linked, lowerUsing(linked.code, isMain), name);
    const hooked = { ...lowered, code: hookDisposal(lowered.code) };
    const instrumented = this.instrumenter?.instrument(hooked.code, name, hooked.map);
    const checked = instrumented ? withSourcesOf(hooked, instrumented) : hooked;
    const final = applyEdits(checked, isMain ? exposeDefault(checked.code) : [], name);
    module.map = final.map;
    return `${final.code}\n//# sourceURL=${name}`;
  }
}

/** The position of the quote that opens a static import's specifier. */
function quoteOf({ start }: Import): number {
  return start - 1;
}

/** A program may call `stop` after its `export default`, and then no import resolves to give its exports. */
function exposeDefault(code: string): Edit[] {
  const found = parse(code)[1].find((entry) => entry.type === "direct" && entry.name === "default");
  if (found?.type !== "direct") return [];
  const exports = `${LOADED}.host.exports`;
  if (found.localName !== undefined) return [[0, 0, `${exports}={get default(){return ${found.localName}}};`]];
  if (/^\s*(async\s+)?(function|class)\b/.test(code.slice(found.end))) return [];
  return [[found.end, found.end, ` (${exports}={}).default=`]];
}
