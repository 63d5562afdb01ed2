// An engine optimises a loop for the functions and the kinds of array that it has met there, and gives up after a few.
// So a hot loop that serves many gets a copy of its own for each.

/** A program that makes functions from text must not fill memory with copies. */
const MOST_KEPT = 1024;

const copies = new Map<string, unknown>();
let serial = 0;

/**
 * The function whose text `source` gives, compiled once for each `key`. The text names nothing from a scope around it.
 * Where code may not be made from text, as under a Content Security Policy, this gives `general`, which does the same.
 */
export function specialised<F>(key: string, general: F, source = (): string => String(general)): F {
  let copy = copies.get(key) as F | undefined;
  if (copy === undefined) {
    try {
      // Engines share what they learn between equal texts.
      copy = new Function(`"use strict"; return ${source()} // ${serial++}`)() as F;
    } catch (error) {
      if (!(error instanceof EvalError)) throw error;
      copy = general;
    }
    if (copies.size >= MOST_KEPT) copies.clear();
    copies.set(key, copy);
  }
  return copy;
}
