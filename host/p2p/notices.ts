// The runtime's own few messages, from the job or between images. They order nothing.

import { NOTICES } from "../../transport/shm/message.js";
import type { Reason } from "../../transport/shm/waiter.js";
import { waitUntil } from "../rma/wait.js";
import { iprobe, matcher, NO_EPOCH, sendMessage } from "./messages.js";
import { ANY, type Message } from "./request.js";

/** The tags before these are the job's, in host/rma/host.ts. */
export const EXIT_TAG = 4;
export const NEW_TEAM_TAG = 5;

export interface Notice {
  readonly from: number;
  readonly bytes: Uint8Array;
}

export function send(image: number, tag: number, bytes: Uint8Array): void {
  sendMessage(image, NOTICES, tag, NO_EPOCH, bytes);
}

/** Waits for a notice that is sure to come. */
export function receive(tag: number, reason: Reason): Notice {
  let notice: Notice | undefined;
  waitUntil(() => (notice = take(tag)) !== undefined, reason);
  return notice!;
}

/** Waits for no other image. */
export function poll(tag: number): Notice | undefined {
  return open(iprobe(NOTICES, ANY, tag));
}

/** A notice that has been taken in. */
export function take(tag: number, from = ANY): Notice | undefined {
  return open(matcher.find(NOTICES, from, tag));
}

function open(message: Message | undefined): Notice | undefined {
  if (message === undefined) return undefined;
  const { from, source, at, total, alone } = message;
  const bytes = alone ? source.bytes : source.bytes.slice(at, at + total);
  matcher.remove(message);
  return { from, bytes };
}
