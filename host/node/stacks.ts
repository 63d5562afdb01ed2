import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { toSourceLines } from "../job/modules.js";
import { isRelative, plainPath } from "../job/places.js";
import { undisguised } from "./disguise.js";
import { ownFile } from "./installation.js";
import { RUNTIME } from "./runtime.js";

/** Bun and Deno show a module's path where Node shows its URL, and Deno has frames of its own. */
const PLACES = RUNTIME === "Node" ? [ownFile(".")] : [ownFile("."), fileURLToPath(ownFile(".")), "ext:"];
const maps = new Map<string, string>();
let hooked = false;

/** From now on, stacks show the source of `file`, by its source map if it has one. */
export function mapStacks(file: string, map: string | undefined): void {
  if (!hooked && (map !== undefined || RUNTIME !== "Node")) {
    hooked = true;
    const prepare = Error.prepareStackTrace ?? ((error, sites) => [String(error), ...sites].join("\n    at "));
    Error.prepareStackTrace = (error, sites) => toSourceLines(undisguised(String(prepare(error, sites))), maps);
  }
  if (map === undefined) return;
  maps.set(file, map);
  if (RUNTIME !== "Node" && file.startsWith("file:")) maps.set(fileURLToPath(file), map);
}

export function withoutRuntime(stack: string): string {
  const lines = stack.split("\n");
  return lines.filter((line) => !PLACES.some((place) => line.includes(place))).join("\n");
}

/** For a report that quotes a line. A compiled program may run far from its sources. */
export function readSource(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** A file as its user would type it here. */
export function nameFile(url: string): string {
  // From an image in a tab.
  if (isRelative(url)) return plainPath(url);
  if (!url.startsWith("file:///")) return url;
  const path = fileURLToPath(url);
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near;
}
