// Null pointers, stack overflows and calls with the wrong types: making them traps, and saying what a trap was.

import { PAGE } from "../../transport/shm/process-memory.js";
import { self } from "../rma/image.js";
import type { ProgramLayout } from "./layout.js";
import type { System } from "./wasi/index.js";

/** The linker and clang give these names to the functions that stand for a call with the wrong types. */
const MISMATCH = /(?:signature_mismatch:(\S+?)|\.L(\w+)_bitcast_invalid\S*?)(?: \(|@)/;
const OUT_OF_BOUNDS = /out of bounds/i;
const CANARY = -1;
/** The stack that the program gets after an overflow, so that it can flush its files. */
const SPARE_STACK = 2 ** 16;

/** The empty start of a program's memory. */
export class NullGuard {
  private readonly watched: Int32Array | undefined;

  /** Where the system cannot protect the pages, the first gets a pattern, so that a store of zeros shows too. */
  constructor(bytes: number, system: System) {
    if (bytes === 0 || system.protect?.(self.memory.bytes.subarray(0, bytes))) return;
    this.watched = self.memory.words.subarray(0, bytes / 4).fill(CANARY, 0, PAGE / 4);
  }

  /** Comes before the image ends normally. */
  check(): void {
    const { watched } = this;
    for (let k = 0; watched !== undefined && k < watched.length; k++) {
      if (watched[k] === (k < PAGE / 4 ? CANARY : 0)) continue;
      const error = new WebAssembly.RuntimeError(
        `the program has stored through a null pointer, or into an array that is not allocated (address ${4 * k})`,
      );
      throw Object.assign(error, { stack: "" });
    }
  }
}

/** Gives a trap a message that says what to do. After an overflow, the stack pointer is made usable again. */
export function explainTrap(error: unknown, system: System, layout?: ProgramLayout, pointer?: WebAssembly.Global) {
  if (!(error instanceof Error)) return error;
  const stack = error.stack ?? "";
  const reworded = (message: string): Error =>
    Object.assign(new WebAssembly.RuntimeError(message), { stack: stack.replace(`${error}\n`, "") });
  const mismatch = MISMATCH.exec(stack);
  if (mismatch !== null) {
    return reworded(`${mismatch[1] ?? mismatch[2]} is called with other types than it is defined with`);
  }
  if (layout === undefined || pointer === undefined) return error;
  // Engines other than V8 have an InternalError for it.
  const nested = /call stack size|too much recursion/.test(error.message) && stack.includes("wasm-function");
  if (nested && !system.sizesCallStack) return reworded("stack overflow: calls nest deeper than this engine allows");
  const overflowed = (pointer.value - layout.guard) >>> 0 > layout.stack;
  if (overflowed) pointer.value = layout.guard + SPARE_STACK;
  if (overflowed || nested) {
    return reworded(`stack overflow: the stack has ${layout.stack} bytes; for more, link with -Wl,-z,stack-size=BYTES`);
  }
  if (!(error instanceof WebAssembly.RuntimeError && OUT_OF_BOUNDS.test(error.message))) return error;
  return reworded(`${error.message}: a null pointer, an array that is not allocated, or a wild index`);
}
