// Turns a linked module's DWARF into the line map and the list of variables that reports use, which are far smaller.

import { isAbsolute, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { SourceMapSegment } from "@jridgewell/trace-mapping";
import { codeOf, linesSection } from "../host/wasm/debug/line-map.js";
import { VARIABLES_SECTION, type Variables } from "../host/wasm/module/variables.js";
import { customSections, join, jsonSection, moduleOf, SectionId, sectionsOf } from "../host/base/wasm-binary.js";
import type { Toolchain } from "./clang.js";
import { dwarfOf } from "./dwarf/cursor.js";
import type { SourcePlace } from "./dwarf/lines.js";
import { readUnits, type Scope, type Unit } from "./dwarf/units.js";
import { addVariables } from "./dwarf/variables.js";
import { GUEST, USER_CODE } from "./flags.js";

type InlinedFrame = SourcePlace & { readonly name?: string };

/** `shift` is how far the code has moved in its section since the link. */
export function withLineMap(module: Uint8Array, { headers }: Toolchain, keepsDwarf: boolean, shift = 0): Uint8Array {
  const sections = sectionsOf(module);
  const code = codeOf(module, sections);
  const libraries = [GUEST, ...Object.values(headers).flat()].map((folder) => `${resolve(folder)}/`);
  const units = readUnits(dwarfOf(customSections(sections)), (producer) => producer.includes(USER_CODE));
  const spans = units.flatMap((unit) => spansOf(unit, fileNamer(unit, libraries)));
  const variables: Variables = { codeBytes: code[1], statics: [], frames: {}, blocks: {} };
  for (const unit of units) addVariables(variables, unit, fileNamer(unit, libraries), shift);

  const [sources, names] = [new Map<string, number>(), new Map<string, number>()];
  const indexIn = (list: Map<string, number>, text: string) => list.get(text) ?? list.set(text, list.size).size - 1;
  const mappings: SourceMapSegment[][] = [];
  for (const { address, frames } of spans.sort((a, b) => a.address - b.address)) {
    for (let depth = 0; depth < Math.max(frames.length, mappings.length); depth++) {
      const frame: InlinedFrame | undefined = frames[depth];
      const segment = [code[0] + shift + address];
      if (frame) segment.push(indexIn(sources, frame.file), frame.line - 1, Math.max(frame.column - 1, 0));
      if (frame?.name) segment.push(indexIn(names, frame.name));
      const row = (mappings[depth] ??= []);
      if (String(row.at(-1)?.slice(1)) !== String(segment.slice(1))) row.push(segment as SourceMapSegment);
    }
  }
  const lines = linesSection([...sources.keys()], [...names.keys()], mappings, code);

  // DWARF follows the code, so the code stays where it is.
  const last = sections.findLastIndex(({ id }) => id !== SectionId.Custom);
  const { byteOffset, length } = sections[last].body;
  const isDwarf = (section: (typeof sections)[0]) => [...customSections([section]).keys()][0].startsWith(".debug_");
  const rest = sections.slice(last + 1).filter((section) => keepsDwarf || !isDwarf(section));
  const head = module.subarray(0, byteOffset - module.byteOffset + length);
  return join([
    head,
    moduleOf(rest).subarray(moduleOf([]).length),
    ...(spans.length > 0 ? [lines, jsonSection(VARIABLES_SECTION, variables)] : []),
  ]);
}

/** In the place of a file, the Fortran plugin gives a stack: the procedures that GCC has inlined into one another. */
function unfold(frame: InlinedFrame): InlinedFrame[] {
  if (!/^\[(\[".*\])?\]$/.test(frame.file)) return [frame];
  const stack: [name: string, file: string, line?: number][] = JSON.parse(frame.file);
  return stack.map(([name, file, line = frame.line]) => ({ name, file, line, column: 0 }));
}

/** Gives a file's name as the user gave it to the compiler, or null for a library's file. */
function fileNamer({ folder }: Unit, libraries: readonly string[]): (file: string) => string | null {
  const names = new Map<string, string | null>();
  return (file) => {
    if (!names.has(file)) {
      const path = resolve(folder, file);
      const isUsers = !libraries.some((library) => path.startsWith(library));
      names.set(file, isUsers ? (isAbsolute(file) ? pathToFileURL(path).href : file) : null);
    }
    return names.get(file)!;
  };
}

/** From each address on, the user's frames, the innermost first. */
function spansOf({ rows, scopes }: Unit, nameOf: (file: string) => string | null) {
  const starts = scopes.flatMap((scope) => scope.ranges.map(([start, end]) => ({ start, end, scope })));
  starts.sort((a, b) => a.start - b.start);
  const open: typeof starts = [];
  const places = new Map(rows.map(({ address, place }) => [address, place]));
  // An inlined copy may begin or end where the line does not change.
  const addresses = new Set([...places.keys(), ...starts.flatMap(({ start, end }) => [start, end])]);
  let next = 0;
  let innermost: SourcePlace | null = null;
  return [...addresses]
    .sort((a, b) => a - b)
    .map((address) => {
      if (places.has(address)) innermost = places.get(address)!;
      while (starts[next]?.start <= address) open.push(starts[next++]);
      while (open.length > 0 && open.at(-1)!.end <= address) open.pop();
      const frames: InlinedFrame[] = [];
      for (let place = innermost, scope: Scope | undefined = open.at(-1)?.scope; place; scope = scope?.call?.from) {
        // A function that was not inlined has its name in the engine's stack.
        for (const frame of unfold({ ...place, name: scope?.call && scope.name })) {
          const file = nameOf(frame.file);
          if (file !== null) frames.push({ ...frame, file });
        }
        place = scope?.call?.place ?? null;
      }
      return { address, frames };
    });
}
