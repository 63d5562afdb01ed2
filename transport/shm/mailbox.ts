import { copyBytes } from "../copy/bytes.js";
import { briefCopy } from "../copy/slab.js";
import type { TypedArray } from "../memory/types.js";
import type { Views } from "../memory/views.js";
import type { Control } from "./control.js";
import type { Inbox, InboxReader } from "./inbox.js";

/** The sender of messages that come from the job itself, and not from an image. */
export const FROM_JOB = -1;

/** Tags are non-negative integers below 2^53. This one carries the wire's replies; the rest are the model's. */
export const REPLY_TAG = 0;

const NO_BYTES = new Uint8Array(0);

export interface Message {
  readonly from: number;
  readonly byteLength: number;
  /** Empty if there is a `value`. */
  readonly bytes: Uint8Array;
  /** What the tag's decoder made of the message, if anything. */
  readonly value: number | TypedArray | undefined;
}

/** Must not throw or wait. `bytes` is valid only during the call. */
export type Listener = (from: number, bytes: Uint8Array) => void;

/**
 * Makes a value straight from the first `length` bytes of a message of `total`, or leaves the message as bytes. The rest
 * of the message goes into the end of the array that it returns.
 */
export type Decoder = (source: Views, at: number, length: number, total: number) => Message["value"];

interface Letter extends Message {
  next: Letter | null;
}

/** The messages with one tag, oldest first. */
export class Queue {
  listener: Listener | null = null;
  decoder: Decoder | null = null;
  private first: Letter | null = null;
  private last: Letter | null = null;

  get empty(): boolean {
    return this.first === null;
  }

  /** The oldest message: from one sender, or from any. */
  take(from?: number): Message | undefined {
    let before: Letter | null = null;
    let letter = this.first;
    while (letter !== null && from !== undefined && letter.from !== from) letter = (before = letter).next;
    if (letter === null) return undefined;
    if (before === null) this.first = letter.next;
    else before.next = letter.next;
    if (letter === this.last) this.last = before;
    letter.next = null;
    return letter;
  }

  add(letter: Letter): void {
    if (this.listener !== null) return this.listener(letter.from, letter.bytes);
    if (this.last === null) this.first = letter;
    else this.last.next = letter;
    this.last = letter;
  }
}

/** The messages that have reached one image, sorted by tag, in order for each sender. */
export class Mailbox implements InboxReader {
  /** Fragments taken in so far. Taking one in is progress, so it must not look like deadlock. */
  received = 0;
  private readonly queues = new Map<number, Queue>();
  /** Most messages have the tag of the one before. */
  private latest: { tag: number; queue: Queue } | null = null;
  /** By sender, a message of which the last `missing` bytes of `into` have yet to come. */
  private readonly partial = new Map<number, { letter: Letter; into: Uint8Array; missing: number }>();

  constructor(
    private readonly image: number,
    private readonly inbox: Inbox,
    private readonly control: Control,
  ) {}

  /** Empties the inbox. Every wait does this, so that a blocked image never blocks a sender. */
  pump(): void {
    if (this.inbox.ready && this.inbox.drain(this)) this.control.wakeAll();
  }

  /** Whether all that has reached this process is sorted. Only then does an ended sender's silence mean anything. */
  get settled(): boolean {
    return !this.control.hasBacklog(this.image) && this.inbox.empty;
  }

  /** Good until the tag is dropped. */
  queue(tag: number): Queue {
    let queue = this.queues.get(tag);
    if (queue === undefined) this.queues.set(tag, (queue = new Queue()));
    return queue;
  }

  /** Messages with this tag go to `listener` instead of waiting to be taken. Quicker images may have sent some already. */
  listen(tag: number, listener: Listener): void {
    const queue = this.queue(tag);
    for (let early; (early = queue.take());) listener(early.from, early.bytes);
    queue.listener = listener;
  }

  take(tag: number, from?: number): Message | undefined {
    return this.queues.get(tag)?.take(from);
  }

  /** Forgets a tag, with its listener and unread messages. */
  drop(tag: number): void {
    this.pump();
    this.queues.delete(tag);
    this.latest = null;
  }

  /** Forgets the tags among those that `applies` to which have neither a listener nor a decoder. */
  dropUnclaimed(applies: (tag: number) => boolean): void {
    for (const [tag, { listener, decoder }] of this.queues) if (applies(tag) && !listener && !decoder) this.drop(tag);
  }

  accept(from: number, tag: number, total: number, source: Views, at: number, length: number): void {
    this.received++;
    if (this.latest?.tag !== tag) this.latest = { tag, queue: this.queue(tag) };
    const { queue } = this.latest;
    if (length !== total) return this.assemble(queue, from, total, source, at, length);
    if (queue.listener !== null) return queue.listener(from, source.bytes.subarray(at, at + length));
    const value = queue.decoder?.(source, at, length, total);
    let bytes: Uint8Array = NO_BYTES;
    if (queue.decoder === null) copyBytes((bytes = new Uint8Array(total)), 0, source.bytes, at, length);
    else if (value === undefined) bytes = briefCopy(source.bytes, at, length);
    queue.add({ from, byteLength: total, bytes, value, next: null });
  }

  private assemble(queue: Queue, from: number, total: number, source: Views, at: number, length: number): void {
    let part = this.partial.get(from);
    if (part === undefined) {
      const value = queue.decoder?.(source, at, length, total) as TypedArray | undefined;
      const bytes = value === undefined ? new Uint8Array(total) : NO_BYTES;
      const letter = { from, byteLength: total, bytes, value, next: null };
      if (value === undefined) part = { letter, into: bytes, missing: total };
      else part = { letter, into: new Uint8Array(value.buffer), missing: total - length };
      this.partial.set(from, part);
      if (value !== undefined) return;
    }
    const { letter, into, missing } = part;
    copyBytes(into, into.length - missing, source.bytes, at, Math.min(length, missing));
    if ((part.missing -= length) > 0) return;
    this.partial.delete(from);
    queue.add(letter);
  }
}
