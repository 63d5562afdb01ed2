// An image's side of `job.call`.

import { checkFunction } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { Signature } from "../collectives/signature.js";
import type { JobCaller, ServedCall } from "../rma/caller.js";
import { beginGlobal, failEnded, self } from "../rma/image.js";
import { world } from "../teams/world.js";
import { beginCall, endServing, recoverFromAbort } from "./call-epoch.js";

const SERVE = new Signature("serve");
const END = new Signature("the end of its handler");

let state: "before" | "serving" | "closed" = "before";

/**
 * Collective. Runs `handler` on the input of each `job.call`, in order and one at a time, and resolves after
 * `job.close`. If a handler throws, the waits of the others throw ABORTED, and the job takes the next call.
 * If an image fails or stops, no call can be answered any more, and this throws FAILED_IMAGE or STOPPED_IMAGE.
 */
export async function serve<Input = unknown>(handler: (input: Input, call: ServedCall) => unknown): Promise<void> {
  beginGlobal("serve", arguments[1]);
  checkFunction(handler);
  const { caller } = self.host;
  if (caller === undefined) fail("INVALID_ARGUMENT", "nobody can call this job: start it with `launch`");
  if (state === "serving") fail("INVALID_ARGUMENT", "this image serves already");
  if (state === "closed") return;
  // An idle image does not count as waiting, so this is where the job finds one that never comes.
  world.exchange.sync(SERVE);
  state = "serving";
  self.host.report({ kind: "serving" });
  for (;;) {
    const order = await caller.next();
    if (order.kind === "close") return close(order.ended);
    if (order.kind === "abort") {
      caller.checkSignal();
      recoverFromAbort();
      continue;
    }
    beginCall(order.serial);
    try {
      const result = handler(order.input() as Input, caller.begin(order.serial));
      caller.answer(isPromise(result) ? await caller.settled(result) : result);
    } catch (error) {
      caller.reject(error);
      continue;
    }
    awaitOthers(caller);
  }
}

function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null)?.then === "function";
}

function close(ended: number | undefined): void {
  endServing();
  state = "closed";
  begin("serve");
  if (ended !== undefined) failEnded(ended);
}

/** Other handlers may still send to this image, or wait for it in vain. The next call often comes first, and saves a wake-up. */
function awaitOthers(caller: JobCaller): void {
  const { exchange } = world;
  let patient = exchange.shared;
  const linger = (): void => {
    patient = false;
    caller.linger();
  };
  for (begin("the end of the handler"); ;) {
    try {
      return void exchange.barrierWhile(END, () => patient, linger);
    } catch (error) {
      if (!(error instanceof CoarrayError)) throw error;
      // After a mismatch the other handlers may go on. Whatever else went wrong, an abort follows.
      if (error.code !== "COLLECTIVE_MISMATCH") return;
    }
  }
}
