// What a page calls a program's files, in stacks and in reports.

import { toSourceLines } from "../job/modules.js";
import { isRelative, plainPath } from "../job/places.js";
import { RUNTIME_NAME, type Modules } from "./messages.js";

const NAMELESS = /^(blob|data):/;
/** What is no function's name: "f/<" for a closure and the start of "async*f" in Firefox, and WebKit's "module code". */
const NAME_NOISE = /^(?!\s)(?:(?:[^@]*<|module code)(?=@)|[^@]*\*(?=[^@]*@))/;

/** A stack in terms of the program's source, without the runtime's frames. A compiled program has no `modules`. */
export function cleanStack(stack: string, modules?: Modules): string {
  // Firefox names a compiled program's frames after the script that compiled it, which is the runtime.
  const isCompiled = (line: string): boolean => modules === undefined && line.includes(":wasm-function[");
  const isRuntime = (line: string): boolean => line.includes(`${RUNTIME_NAME}:`) || line.includes(location.href);
  const own = stack.split("\n").filter((line) => isCompiled(line) || !isRuntime(line));
  const plain = own.map((line) => line.replace(NAME_NOISE, "")).join("\n");
  if (modules === undefined) return plain;
  const named = plain.replace(/(?:blob|data|https?):\S+(?=:\d+:\d+)/g, (url) => modules.names.get(url) ?? url);
  return toSourceLines(named, modules.maps);
}

/** An engine's message, with the names of modules in the place of their blobs. */
export function cleanMessage(message: string, { names }: Modules): string {
  return message.replace(/blob:[^\s'"]+/g, (url) => nameFile(names.get(url) ?? url));
}

/** What stacks call the module at `url`, in the program that starts at `entry`. */
export function nameModule(url: string, entry: string): string {
  if (NAMELESS.test(url)) return "./program";
  const [{ origin, host, pathname, search }, main] = [new URL(url), new URL(entry)];
  const query = search.replaceAll("/", "%2F");
  if (NAMELESS.test(entry) || origin !== main.origin) return `./${host}${pathname}${query}`;
  const [from, to] = [main.pathname.split("/").slice(0, -1), pathname.split("/")];
  while (from.length > 0 && to.length > 1 && from[0] === to[0]) for (const path of [from, to]) path.shift();
  return ("../".repeat(from.length) || "./") + to.join("/") + query;
}

/** What stacks call a module that gives its own name in a `sourceURL` comment. */
export function nameGiven(given: string, entry: string): string {
  if (/^https?:/.test(given) && URL.canParse(given)) return nameModule(given, entry);
  // Neither an engine nor a parser of stacks takes a name with a space in it.
  return `./${encodeURI(given.replace(/^\.\//, "")).replace(/[?#]/g, encodeURIComponent)}`;
}

/** What a report calls the file of a frame, or the program at a URL. */
export function nameFile(url: string): string {
  if (NAMELESS.test(url)) return "program";
  return isRelative(url) ? plainPath(url) : plainPath(url).replace(/.*\//, "");
}
