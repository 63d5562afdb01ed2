// The ways in which an image ends.

import { reportProgress } from "../collectives/exchange.js";
import { show } from "../base/phrases.js";
import { fail, hasCode } from "../base/call.js";
import { beginGlobal, self } from "../rma/image.js";
import { drain } from "../rma/order.js";
import { endingKey, Pairing } from "../rma/observer.js";
import { failUndrained, liveGroups } from "./group.js";

/** Ends this image normally, once all that it has sent has arrived. Other images can still reach its data. */
export function stop(): never {
  return leave("stop", "stop", arguments[0]);
}

/** Makes this image a failed one, as if its process had been killed. The job goes on. */
export function failImage(): never {
  return leave("failImage", "fail", arguments[0]);
}

/** Ends the whole job: with this exit code, or with this message and exit code 1. */
export function errorStop(codeOrMessage: number | string = 1): never {
  beginGlobal("errorStop", arguments[1]);
  if (typeof codeOrMessage === "string") return self.host.end({ kind: "errorStop", code: 1, message: codeOrMessage });
  if (!Number.isSafeInteger(codeOrMessage)) {
    fail("INVALID_ARGUMENT", `expected an integer or a message, not ${show(codeOrMessage)}`);
  }
  return self.host.end({ kind: "errorStop", code: codeOrMessage });
}

function leave(call: string, kind: "stop" | "fail", extra: unknown): never {
  beginGlobal(call, extra);
  if (typeof extra === "number" && extra !== 0)
    fail("INVALID_ARGUMENT", `it takes no exit code: call errorStop(${extra})`);
  if (kind === "stop") {
    checkDrained();
    self.beforeStop?.();
  }
  drain();
  self.observer?.release?.(endingKey(self.image), Pairing.Latest);
  reportProgress(true);
  return self.host.end({ kind });
}

/** An image mostly stops when its program has ended, where nothing could catch an error. */
export function checkDrained(): void {
  try {
    const lost = [...liveGroups].reduce((sum, group) => sum + group.abandonItems(), 0);
    if (lost > 0) failUndrained(lost, "before the image stops");
  } catch (error) {
    if (!hasCode(error, "NOT_DRAINED")) throw error;
    self.abort(error.message.replace(/^image \d+: /, ""));
  }
}
