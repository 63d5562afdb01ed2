// Stack traces that show the lines of a program's source, and not of what it was compiled to.

import { SourceMap } from "node:module";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";

const RUNTIME = new URL(".", import.meta.url).href;
const PLACE = /(file:\/\/\S+?):(\d+):(\d+)(?=\)?$)/gm;

/** By URL. A map is parsed when a stack first needs it. */
const maps = new Map<string, string | SourceMap>();

export function addSourceMap(url: string, map: string): void {
  if (maps.size === 0) install();
  maps.set(url, map);
}

export function withoutRuntime(stack: string): string {
  return stack
    .split("\n")
    .filter((line) => !line.includes(RUNTIME))
    .join("\n");
}

/** A file as its user would type it here. */
export function nameFile(url: string): string {
  if (!url.startsWith("file:///")) return url;
  const path = fileURLToPath(url);
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near;
}

function install(): void {
  const prepare = Error.prepareStackTrace ?? ((error, sites) => [String(error), ...sites].join("\n    at "));
  Error.prepareStackTrace = (error, sites) => String(prepare(error, sites)).replace(PLACE, toSource);
}

function toSource(place: string, url: string, line: string, column: string): string {
  let map = maps.get(url);
  if (typeof map === "string") maps.set(url, (map = new SourceMap(JSON.parse(map))));
  const entry = map?.findEntry(Number(line) - 1, Number(column) - 1);
  if (entry === undefined || !("originalLine" in entry)) return place;
  return `${url}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
}
