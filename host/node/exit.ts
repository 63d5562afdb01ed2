// What `process.exit` and an empty event loop mean for an image.

import { syncBuiltinESMExports } from "node:module";
import { stop } from "../api/index.js";
import type { ImageSide } from "../job/image-side.js";
import { hasIdleWork } from "./event-loop.js";
import { RUNTIME } from "./runtime.js";

export function mapExitToEndings(host: ImageSide, evaluated: () => boolean): void {
  let exiting = false;
  const end = (): never => {
    const code = Number(process.exitCode ?? 0);
    try {
      return code === 0 ? stop() : host.end({ kind: "errorStop", code });
    } catch (error) {
      return host.threw(error);
    }
  };
  const drained = (): never => {
    if (evaluated()) return end();
    return host.threw(new Error("a top-level await never settled: nothing is left that could resolve it"));
  };
  process.exit = (code) => {
    if (code !== undefined && code !== null) process.exitCode = code;
    if (!exiting) process.off("exit", drained).emit("exit", Number(process.exitCode ?? 0));
    return end();
  };
  syncBuiltinESMExports();
  process.on("exit", () => void (exiting = true));
  // The program's own listeners for "exit" go first.
  const listenLast = (): unknown => process.off("exit", drained).on("exit", drained);
  /** A handler that can never go on costs its call, and not the job. The loop ends unless it is left something to do. */
  const rescueCall = (): unknown => !hasIdleWork() && host.caller?.onStall() && setImmediate(() => undefined);
  if (RUNTIME === "Node") process.on("beforeExit", () => rescueCall() || listenLast());
  if (RUNTIME === "Deno") {
    // Deno's workers have no "beforeExit".
    listenLast();
    process.on("newListener", (name, added) => name === "exit" && added !== drained && queueMicrotask(listenLast));
  }
  if (RUNTIME === "Bun") {
    // Bun cannot terminate a worker that waits inside "exit", so the image ends at a second "beforeExit".
    const finish = (): unknown => rescueCall() || (evaluated() ? process.exit() : drained());
    process.on("beforeExit", () =>
      setImmediate(() => process.removeAllListeners("beforeExit").on("beforeExit", finish)),
    );
    process.on("unhandledRejection", (error) => process.listenerCount("unhandledRejection") === 1 && host.threw(error));
  }
}
