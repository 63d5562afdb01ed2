// What the transport knows of a message.

import { copyBytes } from "../copy/bytes.js";
import type { Views } from "../memory/views.js";

/** The sender of messages that come from the job itself, and not from an image. */
export const FROM_JOB = -1;

/** The context of the runtime's own notices, the job's among them. `Matching.Replies` is the one before it. */
export const NOTICES = 1;

export interface Envelope {
  /** An integer below 2^53, which keeps one conversation apart from all others. */
  context: number;
  from: number;
  /** Not negative. */
  tag: number;
  /** The served call that sent the message, or 0. */
  epoch: number;
  /** The bytes of the whole message, less than 4 GiB. */
  total: number;
}

/** A message that writes its own bytes, so that they need not be gathered first. */
export interface Payload {
  readonly byteLength: number;
  /** Writes `length` of its bytes, from `start` on. `at` and `start` are multiples of 8. */
  writeTo(target: Views, at: number, start: number, length: number): void;
  /** All its bytes, if they lie together already. */
  view(): Uint8Array | null;
}

export type Content = Uint8Array | Payload;

export function writeContent(content: Content, target: Views, at: number, start: number, length: number): void {
  if (content instanceof Uint8Array) copyBytes(target.bytes, at, content, start, length);
  else content.writeTo(target, at, start, length);
}

/** Takes in messages. Those of one sender come in order, and so do the fragments of each. */
export interface MessageSink {
  /**
   * Takes a fragment, which lies at `at`, a multiple of 8. The fragment and the envelope are valid only during the call,
   * which must not wait.
   */
  accept(envelope: Readonly<Envelope>, source: Views, at: number, length: number): void;
}
