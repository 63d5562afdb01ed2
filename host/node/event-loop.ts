// Node's event loop, as an image's waits need it.

import { getEventListeners } from "node:events";
import { writeSync } from "node:fs";
import { setImmediate as turn } from "node:timers/promises";
import type { MessagePort } from "node:worker_threads";
import type { WorkerPort } from "../job/image-side.js";
import { MessageQueue } from "../job/message-queue.js";
import type { Loop } from "../rma/host.js";
import type { Watching } from "../serve/call-writer.js";
import { createYielder } from "./wasi.js";

/** Handles that are the runtime's own, or that are no sign of work. */
const NO_WORK = /^(MessagePort|TTYWrap|PipeWrap|CloseReq|Immediate)$/;
const RING = Uint8Array.of(1);

/** What `whenIdle` has yet to run. */
let idlers = 0;

export const loop: Loop = {
  later: (act, milliseconds) => void setTimeout(act, milliseconds).unref(),
  // The loop ends unless this leaves it something to do.
  whenIdle(act) {
    idlers++;
    process.prependOnceListener("beforeExit", () => setImmediate(() => (idlers--, act())));
  },
  get busy() {
    return process.getActiveResourcesInfo().some((kind) => !NO_WORK.test(kind));
  },
};

/** Whether the runtime has work for the moment at which the loop is empty. */
export function hasIdleWork(): boolean {
  return idlers > 0;
}

/** The port keeps the image alive only between calls, so that a handler that can never go on is found out. */
export function orderPort(port: MessagePort): WorkerPort {
  const messages = new MessageQueue();
  port.on("message", (message) => (port.unref(), messages.add(message))).unref();
  return {
    messages,
    post: (message) => port.postMessage(message),
    nextMessage: () => (messages.empty && port.ref(), messages.next()),
    turn,
    ring,
    isListenedTo: (signal) => getEventListeners(signal, "abort").length > 0,
  };
}

/** Undefined where a thread cannot yield its core. */
export function watching(memory: WebAssembly.Memory): Watching | undefined {
  const yielder = createYielder(memory, 1);
  return yielder && { yielder, turn };
}

function ring(doorbell: number): void {
  try {
    writeSync(doorbell, RING);
  } catch {
    // A full pipe wakes the caller anyway, and a broken one means that this process is about to end.
  }
}
