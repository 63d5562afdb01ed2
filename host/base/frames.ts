// The text of a stack, as data.

/** One line of a stack. `file` is a URL, or the name that a compiler was given. */
export interface Frame {
  readonly name: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

// V8 writes "at name (place)" or "at place"; other engines write "name@place".
export const FRAME = /^\s*(?:at (?:(.*?) \()?|([^@\s]*)@)(.+?):(?:(\d+):(\d+)|wasm-function\[\d+\]:0x[\da-f]+)\)?$/;

/** The frames of `stack`, without Node's own. */
export function framesOf(stack: string): Frame[] {
  const frames: Frame[] = [];
  for (const text of stack.split("\n")) {
    const match = FRAME.exec(text);
    if (match === null) continue;
    const file = match[3].replace(/^async /, "");
    if (file.startsWith("node:")) continue;
    frames.push({ name: match[1] ?? match[2] ?? "", file, line: Number(match[4] ?? 0), column: Number(match[5] ?? 0) });
  }
  return frames;
}
