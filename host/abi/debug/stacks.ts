// Stacks of a compiled program, in terms of its source.

import { TraceMap, traceSegment } from "@jridgewell/trace-mapping";
import type { Move } from "../module/confine.js";
import { LINES_SECTION, type LineMap } from "./line-map.js";

export interface Loaded {
  readonly module: WebAssembly.Module;
  /** Where the code lay in the file, where it starts in the module that runs, and how its parts have moved. */
  readonly code: { readonly original: readonly number[]; readonly loaded: number; readonly moves: readonly Move[] };
}

// V8 writes "at name (place)" or "at place"; other engines write "name@place".
const WASM_FRAME = /^\s*(?:at (?:(.*?) \()?|(.*?)@).*:wasm-function\[\d+\]:(0x[\da-f]+)\)?$/;

/** What the module's section `coarray.language` says, if it has one. */
export function languageOf({ module }: Loaded): string {
  return new TextDecoder().decode(WebAssembly.Module.customSections(module, "coarray.language")[0]);
}

/** Gives the user's frames their places, and drops the libraries'. Without a line map, a stack stays as it is. */
export function inSourceTerms(stack: string, guest: Loaded): string {
  const map = mapOf(guest);
  if (map === null) return stack;
  const frames = stack.split("\n").flatMap((text) => {
    const match = WASM_FRAME.exec(text);
    if (match === null) return [];
    const offset = Number(match[3]) - guest.code.loaded;
    const [to, from] = guest.code.moves.findLast(([to]) => to <= offset) ?? [0, 0];
    return framesAt(map, guest.code.original[0] + from + offset - to, match[1] ?? match[2] ?? "", text);
  });
  return frames.length === 0 ? stack : frames.join("\n");
}

function framesAt(map: TraceMap, offset: number, outermost: string, text: string): string[] {
  const frames: string[] = [];
  for (let place; (place = traceSegment(map, frames.length, offset)) !== null && place.length !== 1;) {
    const [, source, line, column, name] = place;
    const inside = readable(name === undefined ? outermost : map.names[name]);
    const where = `${map.sources[source]}:${line + 1}:${column + 1}`;
    // The compiler has merged code from several lines.
    if (line < 0) frames.push(text.replace(outermost, () => inside));
    // AssemblyScript's map does not say which function was inlined, so the name could be wrong.
    else frames.push(where.includes(".ts:") ? `    at ${where}` : `    at ${inside} (${where})`);
  }
  return frames;
}

/** Undoes what clang does to names. */
function readable(name: string): string {
  return name.replace(/^(__original_main|__main_\w+)$/, "main");
}

const maps = new WeakMap<Loaded, TraceMap | null>();

function mapOf(guest: Loaded): TraceMap | null {
  if (!maps.has(guest)) {
    maps.set(guest, null);
    const [section] = WebAssembly.Module.customSections(guest.module, LINES_SECTION);
    const map: LineMap | undefined = section && JSON.parse(new TextDecoder().decode(section));
    if (String(map?.x_code) === String(guest.code.original)) maps.set(guest, new TraceMap(map!));
  }
  return maps.get(guest)!;
}
