import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { layoutOf, withoutLauncher } from "../wasm/layout.js";
import { sectionsOf } from "../base/wasm-binary.js";
import { isCompiled } from "./program.js";

/** The heap that a compiled program asks for, if it does. Windows would commit all of its pages at the start. */
export function heapOfProgram(url: string): number | undefined {
  if (process.platform === "win32" || !isCompiled(url)) return undefined;
  try {
    return layoutOf(sectionsOf(withoutLauncher(readFileSync(fileURLToPath(url)))))?.heap;
  } catch {
    // Loading the module will say what is wrong with it.
    return undefined;
  }
}
