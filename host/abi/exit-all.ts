// Ending a job in such a way that every image can first flush its files.

import { self } from "../rma/image.js";
import { poll, send, TagKind, tagOf } from "../rma/messages.js";
import { deserialize, serialize } from "../base/serialize.js";
import { Status } from "../../transport/shm/control.js";
import { errorStop } from "../teams/endings.js";
import { world } from "../teams/world.js";
import type { Context } from "./context.js";
import { sleep } from "./wasi/sleep.js";

/** Its messages say "I have cleaned up; do so too, with this function". */
const TAG = tagOf(TagKind.Exit, 0);
/** An image that computes does not hear, and is ended after this. */
const PATIENCE_MS = 2000;

export function exitAll(context: Context, code: number, cleanUp: number): never {
  self.interrupt = null;
  context.callback(cleanUp, 0, "the clean-up")();
  const isRunning = (image: number): boolean => self.control.statusOf(image) === Status.Running;
  const busy = new Set(world.images.filter((image) => image !== self.image && isRunning(image)));
  for (const image of busy) send(image, TAG, serialize(cleanUp));
  for (const end = performance.now() + PATIENCE_MS; [...busy].some(isRunning) && performance.now() < end;) {
    const answer = poll(TAG);
    if (answer === undefined) sleep(1);
    else busy.delete(answer.from);
  }
  return errorStop(code);
}

/** Runs `program`, unless another image's `exitAll` interrupts one of its waits. */
export function untilExitAll(context: Context, program: () => void): void {
  let request: ReturnType<typeof poll>;
  self.interrupt = () => {
    request = poll(TAG);
    if (request !== undefined) throw request;
  };
  try {
    program();
  } catch (error) {
    if (request === undefined) throw error;
    self.interrupt = null;
    context.callback(deserialize(request.bytes) as number, 0, "the clean-up")();
    send(request.from, TAG, request.bytes);
    // To stop would make errors of the waits of images that have yet to hear.
    sleep(2 * PATIENCE_MS);
  }
}
