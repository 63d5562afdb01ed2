// Tagged messages between images, in order for each sender.

import type { Payload } from "../../transport/shm/inbox.js";
import type { Decoder, Message, Queue } from "../../transport/shm/mailbox.js";
import type { Reason } from "../../transport/shm/waiter.js";
import { protect } from "../base/call.js";
import { checkMayWait } from "./abort.js";
import { self } from "./image.js";
import { Pairing } from "./observer.js";
import { fence } from "./order.js";
import { takeIn, waitUntil, type Watch } from "./wait.js";

/** The kinds of tag; the transport and the job have 0 and 1. */
export const enum TagKind {
  Team = 2,
  /** These two are of a channel or a mailbox. */
  Data,
  Credit,
  NewTeam,
  Exit,
  Count = 8,
}

export function tagOf(kind: TagKind, id: number): number {
  return id * TagKind.Count + kind;
}

/** Whether a tag belongs to a team, or to something that a team has made. */
export function isOwnTag(tag: number): boolean {
  return tag % TagKind.Count >= TagKind.Team;
}

/** For the runtime's own messages, which order nothing. */
export function send(image: number, tag: number, content: Uint8Array | Payload): void {
  protect(() => self.endpoint.send(image, tag, content));
}

/** Waits for one of those, which is sure to come. */
export function receive(tag: number, reason: Reason, from?: number): Message {
  let message: Message | undefined;
  waitUntil(() => (message = self.endpoint.mailbox.take(tag, from)) !== undefined, reason);
  return message!;
}

/** Never waits. */
export function poll(tag: number): Message | undefined {
  takeIn();
  return self.endpoint.mailbox.take(tag);
}

/** For a program's messages. An ordering call. */
export function sendOrdered(image: number, tag: number, payload: Payload): void {
  fence(image);
  self.observer?.release?.(`message ${tag} ${self.image} ${image}`, Pairing.Queue);
  sendObserved(image, tag, payload);
}

/** For those of a program's messages that order nothing. */
export function sendObserved(image: number, tag: number, payload: Uint8Array | Payload): void {
  const { observer } = self;
  if (observer?.transfer === undefined) send(image, tag, payload);
  else observer.transfer(image, payload.byteLength, false, send.bind(null, image, tag, payload));
}

/** Where those with one tag arrive, from any image of the watched team. */
export class OrderedReceiver {
  private readonly queue: Queue;

  constructor(
    private readonly tag: number,
    private readonly watch: Watch,
    decoder: Decoder,
  ) {
    this.queue = self.endpoint.mailbox.queue(tag);
    this.queue.decoder = decoder;
  }

  /** Whether `receive` would return or throw at once. */
  get ready(): boolean {
    return !this.queue.empty || this.watch.hopeless;
  }

  /** Waits for one. */
  receive(): Message {
    checkMayWait();
    if (this.queue.empty) this.watch.until(this.arrived, noMessage);
    return this.take()!;
  }

  /** One that has been taken in. */
  take(): Message | undefined {
    const message = this.queue.take();
    if (message) self.observer?.acquire?.(`message ${this.tag} ${message.from} ${self.image}`, Pairing.Queue, 1);
    return message;
  }

  private readonly arrived = (): boolean => !this.queue.empty;
}

export const noMessage = (): string => "has no message";
