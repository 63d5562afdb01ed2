// The custom section that leads from a module's code to the user's source.
//
// It holds a source map, as JSON. A column is an offset in the module, as is usual for Wasm. Line 0 gives the user's
// innermost place at that offset, line 1 the place where that function was inlined, and so on. Library code has none.

import { encodedMappings, TraceMap, type EncodedSourceMap, type SourceMapSegment } from "@jridgewell/trace-mapping";
import { jsonSection, SectionId, type ModuleSection } from "../../base/wasm-binary.js";

export const LINES_SECTION = "coarray.lines";

export interface LineMap extends EncodedSourceMap {
  /** A tool that changes the code and keeps this section makes it false, which these two show. */
  readonly x_code: readonly [start: number, bytes: number];
}

export function codeOf(module: Uint8Array, sections: readonly ModuleSection[]): LineMap["x_code"] {
  const code = sections.find(({ id }) => id === SectionId.Code)?.body;
  return code === undefined ? [0, 0] : [code.byteOffset - module.byteOffset, code.length];
}

/** The bytes to append to a module. */
export function linesSection(
  sources: LineMap["sources"],
  names: string[],
  segments: SourceMapSegment[][],
  code: LineMap["x_code"],
): Uint8Array {
  const lists = { version: 3, sources, names } as const;
  const map: LineMap = {
    ...lists,
    mappings: encodedMappings(new TraceMap({ ...lists, mappings: segments })),
    x_code: code,
  };
  return jsonSection(LINES_SECTION, map);
}
