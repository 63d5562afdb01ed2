import { hasStuckThreads } from "./threads.js";

/** Ends the process, even if an image is stuck in a system call such as a read of standard input. */
export async function exitProcess(code: number): Promise<never> {
  if (hasStuckThreads()) {
    // `process.exit` waits for every worker. WASI's exit is the C library's, and does not.
    process.emitWarning = () => undefined;
    const wasi = new (await import("node:wasi")).WASI({ version: "preview1", returnOnExit: false });
    wasi.initialize({ exports: { memory: new WebAssembly.Memory({ initial: 0 }) } });
    wasi.wasiImport.proc_exit(code);
  }
  return process.exit(code);
}
