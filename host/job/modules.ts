// What the module loaders of Node and of a page share: the hook in `using`, and stacks in terms of the source.

import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { framesOf } from "../base/frames.js";
import { countUnwinding } from "../teams/group.js";
import type { ImageSide } from "./image-side.js";
import { describeThrown } from "./thrown.js";

/** Matches all source that has a `using` declaration, and little else. */
export const USING = /\busing\s+[^\s=]+\s*=|\(\s*(await\s+)?using\s+\S+\s+of\b/;
const DISPOSE_KEY = "coarray.dispose.v1";
/** How a program's code calls the hook of `watchDisposal`. */
export const DISPOSE = `globalThis[Symbol.for("${DISPOSE_KEY}")]`;

/** Disposes of a block's resources. It throws or rejects with the error, if there was one. */
type Dispose = (resources: unknown, error: unknown, hasError: boolean) => unknown;

/**
 * Sends the disposals in esbuild's output through the hook. It also resets their flag, which esbuild leaves set for the
 * next turn of a loop.
 */
export function hookDisposal(code: string): string {
  const call = /\b(__callDispose\d*)\((_stack\d*, _error\d*, (_hasError\d*))\)/g;
  return code.replace(call, `${DISPOSE}($1, $2, $3 = false)`);
}

/**
 * Freeing is collective, so an image that unwinds from an error may block in a disposal, or mismatch the others' call,
 * before the error surfaces. This tells the coordinator of the error meanwhile.
 */
export function watchDisposal({ platform }: ImageSide): (dispose: Dispose, ...args: Parameters<Dispose>) => unknown {
  const hook: ReturnType<typeof watchDisposal> = (dispose, resources, error, hasError) => {
    if (!hasError) return dispose(resources, error, false);
    const unwound = (thrown: unknown): never => {
      countUnwinding(-1);
      platform.post({ kind: "unwound", disposalFailed: !Object.is(thrown, error) });
      throw thrown;
    };
    try {
      platform.post({ kind: "unwinding", thrown: describeThrown(error, platform) });
    } catch {
      // The stack has no room for that, and may have room for the disposal.
      return dispose(resources, error, true);
    }
    countUnwinding(1);
    try {
      return (dispose(resources, error, true) as Promise<void>).catch(unwound);
    } catch (thrown) {
      return unwound(thrown);
    }
  };
  Object.assign(globalThis, { [Symbol.for(DISPOSE_KEY)]: hook });
  return hook;
}

/** `maps` has the source maps of modules, by URL. Each is parsed when a stack first needs it. */
export function toSourceLines(stack: string, maps: Map<string, string | TraceMap>): string {
  const lines = stack.split("\n").flatMap((text) => {
    const [frame] = framesOf(text);
    let map = frame && maps.get(frame.file);
    if (map === undefined) return text;
    if (typeof map === "string") maps.set(frame.file, (map = new TraceMap(map, frame.file)));
    const { source, line, column } = originalPositionFor(map, { line: frame.line, column: frame.column - 1 });
    // Code with no source is a transpiler's helper.
    if (source === null) return [];
    return text.replace(`${frame.file}:${frame.line}:${frame.column}`, () => `${source}:${line}:${column + 1}`);
  });
  return lines.join("\n");
}
