// The runtime's own few messages, from the job or between images. They order nothing.

import { NOTICES } from "../../transport/shm/message.js";
import type { Reason } from "../../transport/shm/waiter.js";
import type { NoticeTag } from "../rma/host.js";
import { takeIn, waitUntil } from "../rma/wait.js";
import { matcher, NO_EPOCH, sendMessage } from "./messages.js";
import { ANY } from "./request.js";

export interface Notice {
  readonly from: number;
  readonly bytes: Uint8Array;
}

export function send(image: number, tag: NoticeTag, bytes: Uint8Array): void {
  sendMessage(image, NOTICES, tag, NO_EPOCH, bytes);
}

/** Waits for a notice that is sure to come. */
export function receive(tag: NoticeTag, reason: Reason): Notice {
  let notice: Notice | undefined;
  waitUntil(() => (notice = take(tag)) !== undefined, reason);
  return notice!;
}

/** Never waits, so the hooks of a wait may call it. */
export function poll(tag: NoticeTag): Notice | undefined {
  takeIn();
  return take(tag);
}

/** A notice that has been taken in. */
export function take(tag: NoticeTag, from = ANY): Notice | undefined {
  const message = matcher.find(NOTICES, from, tag);
  if (message === undefined) return undefined;
  const { source, at, total, alone } = message;
  const notice = { from: message.from, bytes: alone ? source.bytes : source.bytes.slice(at, at + total) };
  matcher.remove(message);
  return notice;
}
