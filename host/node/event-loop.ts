// Node's event loop, as an image's waits need it.

import { setImmediate as turn } from "node:timers/promises";
import type { MessagePort } from "node:worker_threads";
import { MessageQueue, type OrderPort } from "../job/orders.js";
import type { Loop } from "../rma/host.js";

/** Handles that are the runtime's own, or that are no sign of work. */
const NO_WORK = /^(MessagePort|TTYWrap|PipeWrap|CloseReq|Immediate)$/;

export const loop: Loop = {
  later: (act, milliseconds) => void setTimeout(act, milliseconds).unref(),
  // The loop ends unless this leaves it something to do.
  whenIdle: (act) => void process.prependOnceListener("beforeExit", () => setImmediate(act)),
  get busy() {
    return process.getActiveResourcesInfo().some((kind) => !NO_WORK.test(kind));
  },
};

/** The port keeps the image alive only between calls, so that a handler that can never go on is found out. */
export function orderPort(port: MessagePort): OrderPort {
  const messages = new MessageQueue();
  port.on("message", (message) => (port.unref(), messages.add(message))).unref();
  return {
    post: (message) => port.postMessage(message),
    nextMessage: () => (messages.empty && port.ref(), messages.next()),
    turn,
  };
}
