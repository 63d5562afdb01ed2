// Puts an image's CPU profile in terms of the source. V8 knows only the transformed text.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { pathToFileURL } from "node:url";
import { LEAST_UPPER_BOUND, originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";

/** From a profiled image, for each module that it runs transformed. `file` is a URL or a path. */
export interface MapNotice {
  readonly kind: "map";
  readonly file: string;
  readonly map: string;
}

/** Rewrites the profile at `path`, which the image's thread has written as it ended. */
export function mapProfile(path: string, notices: readonly MapNotice[]): void {
  if (notices.length === 0 || !existsSync(path)) return;
  const urlOf = (file: string): string => (file.startsWith("file:") ? file : pathToFileURL(file).href);
  const maps = new Map(notices.map(({ file, map }) => [urlOf(file), new TraceMap(map)]));
  const profile: Profiler.Profile = JSON.parse(readFileSync(path, "utf8"));
  for (const node of profile.nodes) {
    const { callFrame, positionTicks } = node;
    const map = maps.get(urlOf(callFrame.url));
    if (map === undefined || callFrame.lineNumber < 0) continue;
    const find = (line: number, column: number) => originalPositionFor(map, { line, column, bias: LEAST_UPPER_BOUND });
    const { line, column } = find(callFrame.lineNumber + 1, callFrame.columnNumber);
    // A module's own frame, and a transpiler's helper, are at the start of the file.
    Object.assign(callFrame, { lineNumber: (line ?? 1) - 1, columnNumber: column ?? 0 });
    const byLine = new Map<number, number>();
    for (const { line, ticks } of positionTicks ?? []) {
      const source = find(line, 0).line ?? callFrame.lineNumber + 1;
      byLine.set(source, (byLine.get(source) ?? 0) + ticks);
    }
    node.positionTicks &&= Array.from(byLine, ([line, ticks]) => ({ line, ticks }));
  }
  writeFileSync(path, JSON.stringify(profile));
}
