import { copyBytes } from "../copy/bytes.js";
import type { Control } from "./control.js";
import type { Inbox } from "./inbox.js";

/** The sender of messages that come from the job itself, and not from an image. */
export const FROM_JOB = -1;

/** Tags are non-negative integers below 2^53. This one carries the wire's replies; the rest are the model's. */
export const REPLY_TAG = 0;

export interface Message {
  readonly from: number;
  readonly bytes: Uint8Array;
}

/** Must not throw or wait. `bytes` is valid only during the call. */
export type Listener = (from: number, bytes: Uint8Array) => void;

interface Queue {
  messages: Message[];
  head: number;
}

/** The messages that have reached one image, sorted by tag, in order for each sender. */
export class Mailbox {
  /** Fragments taken in so far. Taking one in is progress, so it must not look like deadlock. */
  received = 0;
  private readonly queues = new Map<number, Queue>();
  private readonly listeners = new Map<number, Listener>();
  private readonly partial = new Map<number, { bytes: Uint8Array; filled: number }>();

  constructor(
    private readonly image: number,
    private readonly inbox: Inbox,
    private readonly control: Control,
  ) {}

  /** Empties the inbox. Every wait does this, so that a blocked image never blocks a sender. */
  pump(): void {
    if (this.inbox.ready && this.inbox.drain(this.accept)) this.control.wakeAll();
  }

  /** Whether all that has reached this process is sorted. Only then does an ended sender's silence mean anything. */
  get settled(): boolean {
    return !this.control.hasBacklog(this.image) && this.inbox.empty;
  }

  /** Messages with this tag go to `listener` instead of a queue. */
  listen(tag: number, listener: Listener): void {
    this.listeners.set(tag, listener);
  }

  /** The oldest message with this tag: from one sender, or from any. */
  take(tag: number, from?: number): Message | undefined {
    const queue = this.queues.get(tag);
    if (queue === undefined) return undefined;
    const { messages, head } = queue;
    let at = head;
    while (from !== undefined && at < messages.length && messages[at].from !== from) at++;
    if (at === messages.length) return undefined;
    const message = messages[at];
    for (; at > head; at--) messages[at] = messages[at - 1];
    if (++queue.head * 2 >= messages.length) {
      queue.messages = messages.slice(queue.head);
      queue.head = 0;
    }
    return message;
  }

  /** Forgets a tag, with its listener and unread messages. */
  drop(tag: number): void {
    this.pump();
    this.queues.delete(tag);
    this.listeners.delete(tag);
  }

  private readonly accept = (from: number, tag: number, total: number, fragment: Uint8Array): void => {
    this.received++;
    const listener = this.listeners.get(tag);
    if (listener !== undefined && fragment.length === total) return listener(from, fragment);
    const bytes = this.assemble(from, total, fragment);
    if (bytes === undefined) return;
    if (listener !== undefined) return listener(from, bytes);
    const queue = this.queues.get(tag);
    if (queue === undefined) this.queues.set(tag, { messages: [{ from, bytes }], head: 0 });
    else queue.messages.push({ from, bytes });
  };

  private assemble(from: number, total: number, fragment: Uint8Array): Uint8Array | undefined {
    const whole = fragment.length === total;
    const message = (whole ? undefined : this.partial.get(from)) ?? { bytes: new Uint8Array(total), filled: 0 };
    copyBytes(
      message.bytes,
      message.filled,
      fragment,
      0,
      Math.min(fragment.length, message.bytes.length - message.filled),
    );
    if (whole) return message.bytes;
    message.filled += fragment.length;
    if (message.filled < message.bytes.length) return void this.partial.set(from, message);
    this.partial.delete(from);
    return message.bytes;
  }
}
