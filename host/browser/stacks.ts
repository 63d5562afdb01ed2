import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { framesOf } from "../job/thrown.js";
import { RUNTIME_NAME, type Modules } from "./messages.js";

/** Makes the function that puts a stack in terms of the program's source, without the runtime's frames. */
export function stackCleaner(modules: Modules | null): (stack: string) => string {
  const maps = new Map<string, TraceMap>();
  const locate = (url: string, line: number, column: number): string => {
    const file = modules?.names.get(url) ?? url;
    const text = modules?.maps.get(file);
    if (text === undefined) return `${file}:${line}:${column}`;
    if (!maps.has(file)) maps.set(file, new TraceMap(text, file));
    const found = originalPositionFor(maps.get(file)!, { line, column: column - 1 });
    return found.source === null ? `${file}:${line}:${column}` : `${found.source}:${found.line}:${found.column + 1}`;
  };
  return (stack) =>
    stack
      .split("\n")
      .flatMap((text) => {
        const [frame] = framesOf(text);
        if (frame === undefined || frame.file === RUNTIME_NAME || frame.file === location.href) return [];
        if (frame.line === 0) return [text];
        const place = locate(frame.file, frame.line, frame.column);
        return [`    at ${frame.name === "" ? place : `${frame.name} (${place})`}`];
      })
      .join("\n");
}

/** What a report calls the module at `url`. */
export function nameFile(url: string): string {
  return /^(blob|data):/.test(url)
    ? "program"
    : url
        .replace(/[?#].*/, "")
        .split("/")
        .at(-1)!;
}
