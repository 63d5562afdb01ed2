// Stacks of a compiled program, in terms of its source.

import { TraceMap, traceSegment } from "@jridgewell/trace-mapping";
import { Reader, SectionId, type ModuleSection } from "../../base/wasm-binary.js";
import { offsetBefore, type CodeMove } from "../module/edit.js";
import { LINES_SECTION, type LineMap } from "./line-map.js";

export interface Loaded {
  readonly module: WebAssembly.Module;
  /** Where the code lay in the file, where it starts in the module that runs, and how each rewrite moved its parts. */
  readonly code: {
    readonly original: readonly number[];
    readonly loaded: number;
    readonly passes: readonly CodeMove[][];
  };
}

// V8 writes "at name (place)" or "at place"; other engines write "name@place".
const WASM_FRAME = /^\s*(?:at (?:(.*?) \()?|(.*?)@).*:wasm-function\[\d+\]:(0x[\da-f]+)\)?$/;

/** Those of assembly/guest-access.ts, whose module the build gives this name. */
const ACCESS_FRAMES = /^.*wasm:\/\/wasm\/coarray-access-.*(\n|$)/gm;

/** What the module's section `coarray.language` says, if it has one. */
export function languageOf({ module }: Loaded): string {
  return new TextDecoder().decode(WebAssembly.Module.customSections(module, "coarray.language")[0]);
}

/** Gives the user's frames their places, and drops the libraries'. Without a line map, a stack stays as it is. */
export function inSourceTerms(stack: string, guest: Loaded): string {
  stack = stack.replace(ACCESS_FRAMES, "");
  const map = mapOf(guest);
  if (map === null) return stack;
  const frames = stack.split("\n").flatMap((text) => {
    const match = WASM_FRAME.exec(text);
    if (match === null) return [];
    const { original, loaded, passes } = guest.code;
    const offset = passes.reduceRight((at, moves) => offsetBefore(moves, at), Number(match[3]) - loaded);
    return framesAt(map, original[0] + offset, match[1] ?? match[2] ?? "", text);
  });
  return frames.length === 0 ? stack : frames.join("\n");
}

/** Tells whether an offset in the code section is in the user's source. Without a line map, all is. */
export function usersCode(sections: readonly ModuleSection[], original: readonly number[]): (place: number) => boolean {
  const readers = sections.filter(({ id }) => id === SectionId.Custom).map(({ body }) => new Reader(body));
  const reader = readers.find((it) => it.name() === LINES_SECTION);
  const map = parseMap(reader?.bytes.subarray(reader.at), original);
  return (place) => map === null || (traceSegment(map, 0, original[0] + place)?.length ?? 1) > 1;
}

/** The frame of an offset in the file's code section. Code that was merged from several lines gets the line before it. */
export function stackAt(place: number, guest: Loaded): string {
  const map = mapOf(guest);
  const [start] = guest.code.original;
  for (let at = start + place; map !== null && at >= start; at--) {
    const [, source, line = -1, column] = traceSegment(map, 0, at) ?? [];
    if (line >= 0) return `    at ${map.sources[source!]}:${line + 1}:${column! + 1}`;
  }
  return "";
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
    maps.set(guest, parseMap(section, guest.code.original));
  }
  return maps.get(guest)!;
}

/** Null if there is no map, or it was made for other code. */
function parseMap(section: ArrayBuffer | Uint8Array | undefined, original: readonly number[]): TraceMap | null {
  const map: LineMap | undefined = section && JSON.parse(new TextDecoder().decode(section));
  return String(map?.x_code) === String(original) ? new TraceMap(map!) : null;
}
