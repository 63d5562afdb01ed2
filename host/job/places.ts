// Places in a script's source, for the loaders of a page and for the bundler that serves it.

/** Both count from 1, as in a stack. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

/** Messages that the loaders and the bundler have in common. */
export const EARLY_END = "Unexpected end of file: a closing bracket or quote may be missing";
export const NO_NODE = "a page has none of Node's modules";

/** An offset in the blank end of `text` counts as its last character, which an editor can mark. */
export function placeAt(text: string, offset: number): Place {
  const lines = text.slice(0, Math.min(offset, text.trimEnd().length - 1)).split("\n");
  return { line: lines.length, column: lines.at(-1)!.length + 1 };
}

/** In a page's stacks, a script is a URL that is relative to the program's folder, such as `./lib/my%20grid.ts`. */
export function isRelative(file: string): boolean {
  return file.startsWith(".");
}

/** The path of a URL, as its user would write it. */
export function plainPath(url: string): string {
  const path = url.replace(/[?#].*/, "").replace(/^\.\//, "");
  try {
    return decodeURIComponent(path);
  } catch {
    return path; // Its "%" is no escape.
  }
}
