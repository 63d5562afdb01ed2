// Two calls of the C library that Node offers only through WASI.

import { createRequire } from "node:module";
import { Yielder } from "../../transport/shm/yielder.js";
import { RUNTIME } from "./runtime.js";

/** WASI insists on a memory, though neither call uses it. */
function bind(memory: WebAssembly.Memory): Record<"sched_yield" | "proc_exit", (code?: number) => void> {
  const { emitWarning } = process;
  // The warning that WASI is experimental is not the program's business.
  process.emitWarning = () => undefined;
  try {
    const wasi = new (createRequire(import.meta.url)("node:wasi").WASI)({ version: "preview1", returnOnExit: false });
    wasi.initialize({ exports: { memory } });
    return wasi.wasiImport;
  } finally {
    process.emitWarning = emitWarning;
  }
}

/**
 * Bun and Deno have none, and Node's permission model may forbid WASI. It borrows a memory, since a new one would reserve
 * gibibytes of address space.
 */
export function createYielder(memory: WebAssembly.Memory, images: number): Yielder | undefined {
  return RUNTIME === "Node" && !("permission" in process) ? new Yielder(bind(memory).sched_yield, images) : undefined;
}

/** Unlike `process.exit`, it waits for no worker. */
export function exitAtOnce(code: number): void {
  bind(new WebAssembly.Memory({ initial: 0 })).proc_exit(code);
}
