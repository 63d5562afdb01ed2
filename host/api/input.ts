import { deserialize } from "../base/serialize.js";
import { beginGlobal, self } from "../rma/image.js";
import { INPUT_TAG } from "../rma/host.js";

/** The oldest value that the job's launcher has sent to this image, or undefined if none is waiting. Never blocks. */
export function takeInput<V = unknown>(): V | undefined {
  beginGlobal("takeInput");
  const { mailbox } = self.endpoint;
  mailbox.pump();
  const message = mailbox.take(INPUT_TAG);
  return message && (deserialize(message.bytes) as V);
}
