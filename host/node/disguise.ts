// Bun and Deno go by a file's name, whatever a hook says. So they get the program's ES modules under other names.

import { RUNTIME } from "./runtime.js";

/** Outside a namespace, the module would also be what `require` gets. */
export const BUN_NAMESPACE = "coarray";
/** With its own extension, the module would be compiled again, or read from the disk as CommonJS. */
const DENO_ENDING = ".coarray.mjs";

export function disguised(url: string): string {
  return RUNTIME === "Deno" ? url.replace(/(?=[?#]|$)/, DENO_ENDING) : url;
}

/** A name or a stack, with the files' own names. */
export function undisguised(text: string): string {
  if (RUNTIME === "Node") return text;
  return RUNTIME === "Bun" ? text.replaceAll(`${BUN_NAMESPACE}:/`, "/") : text.replaceAll(DENO_ENDING, "");
}
