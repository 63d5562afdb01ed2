// Sends and receives that name their buffers, and may complete later, as MPI's do.
//
// A short message is eager: it leaves at once, and may wait at its receiver. A long or synchronous one is first only
// offered. Once a receive has matched the offer, the receiver copies the data from the sender's memory, or asks for it
// where that is out of reach or has gaps. Those steps are taken in `advanceTransfers`, since matching may not wait.
//
// A sender that only waits has a core to spare. So the receiver invites it to copy the second half of a long message, and
// does that itself if the sender has not begun by the time that the first half is done.

import type { Views } from "../../transport/memory/views.js";
import type { Envelope, Payload } from "../../transport/shm/message.js";
import { protect } from "../base/call.js";
import { self } from "../rma/image.js";
import { systemTarget } from "../rma/target.js";
import { ContextKind, contextOf, irecv, matcher, NO_EPOCH, sendMessage } from "./messages.js";
import { ANY, ReceiveState, type Message, type ReceiveBuffer, type ReceiveRequest } from "./request.js";

/** A standard send of up to this many bytes never waits for its receive. */
export const EAGER_BYTES = 2 ** 16;

/** The memory of one side of a transfer. It counts in bytes, as if its elements were packed. */
export interface TransferBuffer extends Payload {
  /** Where the bytes lie, if they are one block of this image's memory that others can read; otherwise -1. */
  readonly address: number;
  /** Stands for the types of the elements. It is not negative, and travels in the place of a served call's epoch. */
  readonly stamp: number;
  /** Whether a message of so many bytes, with that stamp, may be written here. */
  accepts(bytes: number, stamp: number): boolean;
  write(source: Views, at: number, start: number, length: number): void;
}

/** In the place of a stamp: the body is an `TransferOffer`. */
const OFFERED = -1;

/** The words of an offer. */
const enum TransferOffer {
  Serial,
  Bytes,
  Stamp,
  /** 0 if the data is not one block. */
  Address,
  Words,
}

/** What the two sides tell each other about an offer. A note's tag is this, and its body the offer's serial. */
const enum Note {
  Taken,
  Wanted,
  Withdraw,
  Withdrawn,
  /** Its body is a whole `TransferOffer`, with the receiver's address, and a ticket in the place of the stamp. */
  Invited,
  Copied,
}

/** A sender is invited to copy from this size on, and if it must be woken, from 8 times that. */
const LEAST_SHARED_BYTES = 2 ** 17;

/** No team has the id 1. The tag of data that was `Wanted` is its offer's serial. */
const NOTES = contextOf(ContextKind.Point, 1);
const WANTED_DATA = contextOf(ContextKind.Schedule, 1);

const words = new Uint32Array(TransferOffer.Words);
const OFFER_BYTES = new Uint8Array(words.buffer);
const NOTE_BYTES = OFFER_BYTES.subarray(0, 4);

/** By serial. */
const offers = new Map<number, Send>();
let lastSerial = 0;
/** Receives that have matched an offer, and have yet to fetch its data. */
const matchedOffers: Receive[] = [];
/** Those whose senders are copying, by `keyOf`. */
const helped = new Map<number, Receive>();
let lastTicket = 0;

/** A send that was offered. */
export class Send {
  done = false;
  cancelled = false;
  private readonly serial = (lastSerial = (lastSerial + 1) & 0x7fffffff);

  constructor(
    readonly to: number,
    context: number,
    readonly tag: number,
    readonly data: TransferBuffer,
  ) {
    self.observer?.sending?.(context, to, tag, data.byteLength, this.serial);
    offers.set(this.serial, this);
    words[TransferOffer.Serial] = this.serial;
    words[TransferOffer.Bytes] = data.byteLength;
    words[TransferOffer.Stamp] = data.stamp;
    words[TransferOffer.Address] = Math.max(0, data.address);
    sendMessage(to, context, tag, OFFERED, OFFER_BYTES);
  }

  /** The send is `cancelled` if no receive has matched it when its receiver next looks. */
  cancel(): void {
    if (!this.done) sendNote(this.to, Note.Withdraw, this.serial);
  }

  /** Copies the second half to the receiver's buffer, unless the receiver has come to it first. */
  help(address: number, ticket: number): void {
    const { to, data } = this;
    if (!claimTicket(to, ticket)) return;
    const half = halfOf(data.byteLength);
    protect(() => data.writeTo(self.process.memory(to), address + half, half, data.byteLength - half));
    sendNote(to, Note.Copied, this.serial);
  }

  hear(note: Note): void {
    offers.delete(this.serial);
    if (note === Note.Wanted) sendMessage(this.to, WANTED_DATA, this.serial, NO_EPOCH, this.data);
    this.cancelled = note === Note.Withdrawn;
    this.done = true;
  }
}

/** Gives null if the send is complete already. A `synchronous` one is complete only once its receive has matched. */
export function startSend(to: number, context: number, tag: number, data: TransferBuffer, synchronous = false) {
  if (synchronous || data.byteLength > EAGER_BYTES) return new Send(to, context, tag, data);
  self.observer?.sending?.(context, to, tag, data.byteLength);
  sendMessage(to, context, tag, data.stamp, data);
  return null;
}

export class Receive implements ReceiveBuffer {
  done = false;
  cancelled = false;
  /** These say what it waits for, and once a message has matched, what that is. */
  from = ANY;
  tag = ANY;
  bytes = -1;
  stamp = 0;
  /** Set if the buffer does not accept the message, which is then dropped. */
  refused = false;
  /** What the observer calls the message. */
  observed: string | undefined;
  private request: ReceiveRequest | null = null;
  private serial = 0;
  private address = 0;

  constructor(readonly into: TransferBuffer) {}

  /** Takes the oldest message that fits, now or when it comes. */
  post(context: number, from: number, tag: number): this {
    this.from = from;
    this.tag = tag;
    self.observer?.receiving?.(this, from === ANY, tag === ANY);
    this.request = irecv(context, from, tag, this);
    return this;
  }

  /** Takes a message that the matcher has found, and that the caller removes. */
  take(message: Message): this {
    this.write(message.source, message.at, 0, message.total, message);
    return this;
  }

  /** It has no effect once a message has matched. */
  cancel(): void {
    if (this.request?.state !== ReceiveState.Posted || this.bytes >= 0) return;
    matcher.cancel(this.request);
    this.done = this.cancelled = true;
  }

  write(source: Views, at: number, start: number, length: number, envelope: Readonly<Envelope>): void {
    if (this.bytes < 0) this.match(source, at, envelope);
    if (envelope.epoch === OFFERED) return;
    if (!this.refused && length > 0) this.into.write(source, at, start, length);
    this.done = start + length === envelope.total;
  }

  /** Gets the data of the offer that has matched. */
  fetch(): void {
    const { from, bytes, address } = this;
    const wanted = bytes > 0 && !this.refused;
    if (wanted && (address === 0 || !self.process.has(from))) {
      irecv(WANTED_DATA, from, this.serial, this);
      return sendNote(from, Note.Wanted, this.serial);
    }
    this.done = !wanted || this.copy();
    sendNote(from, Note.Taken, this.serial);
  }

  /** Returns false if the sender is copying the rest. */
  private copy(): boolean {
    const { from, bytes, address, into } = this;
    const write = (start: number, end: number): void =>
      protect(() => into.write(self.process.memory(from), address + start, start, end - start));
    const ticket = this.invite();
    write(0, ticket === 0 ? bytes : halfOf(bytes));
    if (ticket === 0) return true;
    if (claimTicket(self.image, ticket)) return (write(halfOf(bytes), bytes), true);
    helped.set(keyOf(from, this.serial), this);
    return false;
  }

  /** Gives the ticket for the second half, or 0 if the sender is not invited. */
  private invite(): number {
    const { from, bytes, into } = this;
    const hasCore = from !== self.image && self.endpoint.waiter.firstTurns > 0;
    if (!hasCore || into.address < 0 || bytes < LEAST_SHARED_BYTES * (self.control.isAsleep(from) ? 8 : 1)) return 0;
    lastTicket = (lastTicket % 0x7fffffff) + 1;
    Atomics.store(self.memory.words, ticketWord(self.image), lastTicket);
    words[TransferOffer.Serial] = this.serial;
    words[TransferOffer.Stamp] = lastTicket;
    words[TransferOffer.Address] = into.address;
    sendMessage(from, NOTES, Note.Invited, NO_EPOCH, OFFER_BYTES);
    return lastTicket;
  }

  private match(source: Views, at: number, envelope: Readonly<Envelope>): void {
    this.from = envelope.from;
    this.tag = envelope.tag;
    this.bytes = envelope.total;
    this.stamp = envelope.epoch;
    if (envelope.epoch === OFFERED) {
      this.serial = wordOf(source, at, TransferOffer.Serial);
      this.bytes = wordOf(source, at, TransferOffer.Bytes);
      this.stamp = wordOf(source, at, TransferOffer.Stamp);
      this.address = wordOf(source, at, TransferOffer.Address);
      matchedOffers.push(this);
    }
    this.refused = !this.into.accepts(this.bytes, this.stamp);
    const offer = envelope.epoch === OFFERED ? this.serial : undefined;
    this.observed ??= self.observer?.matched?.(envelope.context, this.from, this.tag, false, offer);
  }
}

/** The bytes of data that a message brings, or offers. */
export function bytesOf({ epoch, total, source, at }: Message): number {
  return epoch === OFFERED ? wordOf(source, at, TransferOffer.Bytes) : total;
}

/** The serial of the offer that a message is, if it is one. */
export function offerOf({ epoch, source, at }: Message): number | undefined {
  return epoch === OFFERED ? wordOf(source, at, TransferOffer.Serial) : undefined;
}

export function transfersCanAdvance(): boolean {
  return matchedOffers.length > 0 || matcher.find(NOTES, ANY, ANY) !== undefined;
}

/** Takes the steps that are due. It waits for nothing but room to send. */
export function advanceTransfers(): void {
  while (matchedOffers.length > 0) for (const receive of matchedOffers.splice(0)) receive.fetch();
  for (let message; (message = matcher.find(NOTES, ANY, ANY)) !== undefined;) {
    const { from, tag: note } = message;
    const word = (which: TransferOffer): number =>
      4 * which < message.total ? wordOf(message.source, message.at, which) : 0;
    const [serial, address, ticket] = [
      word(TransferOffer.Serial),
      word(TransferOffer.Address),
      word(TransferOffer.Stamp),
    ];
    matcher.remove(message);
    if (note === Note.Withdraw) withdraw(from, serial);
    else if (note === Note.Invited) offers.get(serial)!.help(address, ticket);
    else if (note === Note.Copied) finishHelped(keyOf(from, serial));
    else offers.get(serial)!.hear(note);
  }
}

function finishHelped(key: number): void {
  helped.get(key)!.done = true;
  helped.delete(key);
}

function keyOf(from: number, serial: number): number {
  return from * 2 ** 31 + serial;
}

function halfOf(bytes: number): number {
  return (bytes >>> 7) * 64;
}

/** Of the sender and the receiver, the one that takes the ticket from the receiver's word copies the second half. */
function claimTicket(receiver: number, ticket: number): boolean {
  return Atomics.compareExchange(self.process.memory(receiver).words, ticketWord(receiver), ticket, 0) === ticket;
}

function ticketWord(image: number): number {
  return (systemTarget(image).segment.address + self.system.invitation) / 4;
}

function withdraw(from: number, serial: number): void {
  const dropped = matcher.discard((envelope) => {
    const { epoch, source, at } = envelope as Message;
    return envelope.from === from && epoch === OFFERED && wordOf(source, at, TransferOffer.Serial) === serial;
  });
  if (dropped.length > 0) sendNote(from, Note.Withdrawn, serial);
}

function sendNote(to: number, note: Note, serial: number): void {
  words[TransferOffer.Serial] = serial;
  sendMessage(to, NOTES, note, NO_EPOCH, NOTE_BYTES);
}

function wordOf(source: Views, at: number, word: TransferOffer): number {
  return source.data.getUint32(at + 4 * word, true);
}
