// Messages between images. Within a context, those of one sender are received in the order in which they were sent.

import type { Content } from "../../transport/shm/message.js";
import type { Spin } from "../../transport/shm/waiter.js";
import { protect } from "../base/call.js";
import { self } from "../rma/image.js";
import { takeIn, waitUntil } from "../rma/wait.js";
import { Matcher } from "./matcher.js";
import type { Message, ReceiveBuffer, ReceiveRequest } from "./request.js";

/** This image's. Undefined until `startMessages`. */
export let matcher: Matcher;

export function startMessages(): void {
  matcher = new Matcher(self.endpoint);
}

/** What a context belongs to. The transport's own two come before these. */
export const enum ContextKind {
  Team = 2,
  /** These two are of a symmetric block: a channel's, a mailbox's or an event's. */
  Data,
  Credit,
  /** These three are of an MPI communicator: its messages, its schedules, and the making of others from it. */
  Point,
  Schedule,
  Setup,
  Count,
}

/** `id` is that of the team or the block. */
export function contextOf(kind: ContextKind, id: number): number {
  return id * ContextKind.Count + kind;
}

/** The epoch of a message that no served call has sent, or that must outlive its call. */
export const NO_EPOCH = 0;

/** Returns when `content` may be reused. With `ordered`, later fences and quiets treat the message as they do a put. */
export function sendMessage(
  to: number,
  context: number,
  tag: number,
  epoch: number,
  content: Content,
  ordered = false,
): void {
  const envelope = { context, from: self.image, tag, epoch, total: content.byteLength };
  protect(() => self.endpoint.send(to, envelope, content, ordered));
}

export function irecv(context: number, from: number, tag: number, buffer: ReceiveBuffer): ReceiveRequest {
  return protect(() => matcher.irecv(context, from, tag, buffer));
}

/** Finds a message that has reached this process, and waits for no other image. */
export function iprobe(context: number, from: number, tag: number): Message | undefined {
  const find = (): Message | undefined => matcher.find(context, from, tag);
  takeIn();
  // What found the inbox full has arrived as far as its sender knows, and follows once there is room.
  if (find() === undefined && !self.endpoint.settled) takeInAll(() => find() !== undefined);
  return find();
}

/** Takes in all that has reached this process, or until there is `enough`. */
export function takeInAll(enough = (): boolean => false): void {
  const { endpoint } = self;
  if (endpoint.settled) return;
  waitUntil(
    () => enough() || endpoint.settled,
    () => "for its last messages",
  );
}

/** Forgets a context. Nothing may be on its way to it. */
export function closeContext(context: number): void {
  takeInAll();
  matcher.discard((envelope) => envelope.context === context);
}

export const spinForMessage: Spin = (turns) => void self.endpoint.inbox.peek(turns);
