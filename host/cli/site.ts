// The files of a page, as `coarray serve` sends or exports them. Nothing but what is listed here can be asked for.

import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import { createRequire } from "node:module";
import { extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { COURSE, ISOLATION_HEADERS, SETTINGS, type SiteSettings } from "../browser/site-settings.js";
import { readCourse } from "./exercises.js";

type FileContents = string | Uint8Array;
/** By name. A file is made when it is asked for. */
export type SiteFiles = Map<string, (query?: URLSearchParams) => FileContents | Promise<FileContents>>;

const WEB = new URL("./web/", import.meta.url);
const OUR_COURSE = fileURLToPath(new URL("../examples/course", import.meta.url));
/** Only a page in which one can edit needs these. */
const EDITOR_FILES = ["language.js"];
const NO_COMPILER = `This site was made without the AssemblyScript compiler. Install it, and serve or export again:
  npm install --save-dev assemblyscript`;
const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".wasm": "application/wasm",
};
const HEADERS = {
  ...ISOLATION_HEADERS,
  "Cache-Control": "no-cache",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

/** The playground, with the exercises that `course` gives; or the page of a program, but for that program's files. */
export function playgroundSite(given: SiteSettings, course = () => readCourse(OUR_COURSE)): SiteFiles {
  const site = builtFiles();
  let settings = given;
  if (settings.program === undefined) {
    if (!addCompiler(site)) settings = { ...settings, noCompiler: NO_COMPILER };
    site.set(COURSE, () => JSON.stringify(course().map(({ exercise }) => exercise)));
  } else {
    for (const name of EDITOR_FILES) site.delete(name);
  }
  // The settings must not contain a `</script>`.
  const json = JSON.stringify(settings).replaceAll("<", "\\u003c");
  const page = readFileSync(new URL("index.html", WEB), "utf8");
  site.set(SETTINGS, () => json);
  return site.set("index.html", () => page.replace(/(?<=<script id="settings"[^>]*>)[^<]*/, () => json));
}

export function builtFiles(): SiteFiles {
  return new Map(readdirSync(WEB).map((name) => [name, () => readFile(new URL(name, WEB))]));
}

/** Adds the AssemblyScript compiler's own modules, which import each other by name, if they are installed. */
function addCompiler(site: SiteFiles): boolean {
  const find = (from: string, name: string, file: string): string | undefined =>
    createRequire(from)
      .resolve.paths(name)!
      .map((folder) => join(folder, name, file))
      .find(existsSync);
  const found = [import.meta.url, resolve("package.json")].map((from) => find(from, "assemblyscript", "package.json"));
  if (!found.some(Boolean)) return false;
  const home = realpathSync(found.find(Boolean)!);
  for (const name of ["asc", "assemblyscript", "binaryen", "long"]) {
    const path = name.startsWith("as") ? join(home, `../dist/${name}.js`) : find(home, name, "index.js")!;
    site.set(`${name}.js`, () =>
      readFileSync(path, "utf8").replace(/\bfrom ?"(assemblyscript|binaryen|long)"/g, 'from"./$1.js"'),
    );
  }
  return true;
}

/** Answers requests for the site's files. `knownHost` guards against DNS rebinding. */
export function respondFrom(site: SiteFiles, knownHost: (host: string) => boolean): RequestListener {
  return async ({ method, url = "/", headers }, response) => {
    const name = url.replace(/\?.*/s, "").slice(1) || "index.html";
    const answer = (status: number, body: FileContents, extension = ".txt"): void => {
      const own = { "Content-Type": TYPES[extension], "Content-Length": Buffer.byteLength(body) };
      response.writeHead(status, { ...HEADERS, ...own }).end(body);
    };
    const make = site.get(name);
    if (!knownHost(headers.host ?? "")) return answer(403, "This server does not answer to that host name.");
    if (method !== "GET" && method !== "HEAD") return answer(405, "Only GET and HEAD are allowed.");
    if (make === undefined) return answer(404, "There is no such file.");
    try {
      answer(200, await make(new URLSearchParams(url.split("?")[1])), extname(name));
    } catch (error) {
      answer(500, (error as Error).message);
    }
  };
}

/** The name in a Host header, without its port or brackets. */
export function hostnameOf(host: string): string {
  return host.replace(/^\[|\]?(:\d+)?$/g, "").toLowerCase();
}
