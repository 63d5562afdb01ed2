// Changes to a module's code, after which its source map still gives the right columns.

import { decodedMappings, encodedMappings, TraceMap, type SourceMapSegment } from "@jridgewell/trace-mapping";

/** Replaces the text between two positions. */
export type Edit = readonly [from: number, to: number, text: string];

export interface Mapped {
  readonly code: string;
  /** From the code to its source, unless they are the same. */
  readonly map?: string;
}

/** All that can be the start of a token. */
const TOKEN = /[\w$]+|\S/g;

/** `name` is the module's. */
export function applyEdits({ code, map }: Mapped, edits: Edit[], name: string): Required<Mapped> {
  if (edits.length === 0 && map !== undefined) return { code, map };
  edits.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const heads = edits.map(([from, , text], k) => code.slice(edits[k - 1]?.[1], from) + text);
  const edited = heads.join("") + code.slice(edits.at(-1)?.[1]);

  const trace = map === undefined ? identity(code, name) : new TraceMap(map);
  const [before, after] = [lineStarts(code), lineStarts(edited)];
  const mappings = after.map((): SourceMapSegment[] => []);
  let [next, shift, line] = [0, 0, 0];
  decodedMappings(trace)
    .slice(0, before.length)
    .forEach((segments, oldLine) => {
      for (const [column, ...origin] of segments) {
        const offset = before[oldLine] + column;
        for (; edits[next]?.[1] <= offset; next++) shift += edits[next][2].length - (edits[next][1] - edits[next][0]);
        // The mapped place lay inside text that has been replaced.
        if (edits[next]?.[0] < offset) continue;
        while (after[line + 1] <= offset + shift) line++;
        mappings[line].push([offset + shift - after[line], ...origin]);
      }
    });
  // An engine meets the end of a module in the line after the last, which holds its name.
  const [, ...last] = mappings.findLast((segments) => segments.length > 0)?.at(-1) ?? [0];
  mappings.push([[0, ...last]]);
  const lists = { version: 3, sources: trace.sources, sourceRoot: trace.sourceRoot, names: trace.names } as const;
  const encoded = encodedMappings(new TraceMap({ ...lists, mappings }));
  return { code: edited, map: JSON.stringify({ ...lists, mappings: encoded }) };
}

/** The instrumenter resolves a map's sources. This makes them relative to the module again, as in `original`. */
export function withSourcesOf(original: Required<Mapped>, { code, map }: Required<Mapped>): Required<Mapped> {
  const { sources, sourceRoot } = JSON.parse(original.map);
  return { code, map: JSON.stringify({ ...JSON.parse(map), sources, sourceRoot }) };
}

/** The `sources` of a map whose only source is the module itself. They are relative to it. */
export function ownSources(name: string): string[] {
  return [name.replace(/.*\//, "./")];
}

function identity(code: string, name: string): TraceMap {
  const mappings = code
    .split("\n")
    .map((text, line) => Array.from(text.matchAll(TOKEN), ({ index }): SourceMapSegment => [index, 0, line, index]));
  return new TraceMap({ version: 3, sources: ownSources(name), names: [], mappings });
}

function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
}
