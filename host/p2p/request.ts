// What a receiver deals in: messages that have come, and receives that wait for one.

import { Matching } from "../../assembly/port.js";
import type { Views } from "../../transport/memory/views.js";
import type { Envelope } from "../../transport/shm/message.js";

/** For the sender or the tag of a receive. */
export const ANY: number = Matching.Any;

/** A whole message, whose bytes lie at `at`, a multiple of 8. */
export interface Message extends Envelope {
  source: Views;
  at: number;
  /** Whether `source` holds this message alone, so that whoever takes it may keep that. */
  alone: boolean;
}

/** Where a posted receive puts its message. Neither method may wait. */
export interface ReceiveBuffer {
  /** Whether it will have this message. One that it declines ends the receive, and stays for a later one. */
  admits?(envelope: Readonly<Envelope>): boolean;
  /** Takes `length` bytes, which are those from `start` on. They lie at `at` only during the call. */
  write(source: Views, at: number, start: number, length: number, envelope: Readonly<Envelope>): void;
}

export const enum ReceiveState {
  Posted,
  /** A message has matched, and the rest of it is on its way. */
  Filling,
  Complete,
  Declined,
  Cancelled,
}

export class ReceiveRequest {
  state = ReceiveState.Posted;
  /** Of the message that has matched. */
  envelope!: Readonly<Envelope>;
  /** In the port, while it is posted; 0 if the matcher keeps it outside. */
  node = 0;

  constructor(
    readonly context: number,
    readonly from: number,
    readonly tag: number,
    readonly buffer: ReceiveBuffer,
  ) {}
}

/** A copy that stays valid. */
export function envelopeOf({ context, from, tag, epoch, total }: Readonly<Envelope>): Envelope {
  return { context, from, tag, epoch, total };
}
