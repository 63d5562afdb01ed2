// A program's messages in one context, on credit: a receiver tells each sender how much it has taken, which bounds what
// it must hold.

import type { Content, Envelope } from "../../transport/shm/message.js";
import { currentEpoch } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { closeContext, ContextKind, contextOf, matcher, NO_EPOCH, sendMessage } from "./messages.js";
import { ANY } from "./request.js";

/** What a waiting message costs its receiver, beyond its bytes. */
const OVERHEAD = 64;
/** Credit is counted in these parts of the room. The tag of a credit message is a number of them. */
const SHARES = 4;
const NO_BYTES = new Uint8Array(0);

/** By context. */
const flows = new Map<number, Flow>();

export class Flow {
  readonly context: number;
  private readonly creditContext: number;
  private readonly share: number;
  /** By world image: bytes sent and not yet credited, and bytes taken and not yet credited. */
  private readonly owed = new Float64Array(self.images);
  private readonly taken = new Float64Array(self.images);

  /**
   * `id` is the symmetric block's. A sender should wait when `room` of its bytes lie at one image. `onDrop` hears of a
   * message that has died with its epoch.
   */
  constructor(
    id: number,
    private readonly room: number,
    private readonly onDrop?: (envelope: Envelope) => void,
  ) {
    this.context = contextOf(ContextKind.Data, id);
    this.creditContext = contextOf(ContextKind.Credit, id);
    this.share = Math.floor(room / SHARES);
    flows.set(this.context, this);
  }

  /** Drops every message that an aborted call has sent to this image. All must have been taken in. */
  static dropEpoch(epoch: number): void {
    for (const envelope of matcher.discard((message) => message.epoch === epoch)) {
      const flow = flows.get(envelope.context);
      flow?.credit(envelope.from, envelope.total);
      flow?.onDrop?.(envelope);
    }
  }

  /** An image always has room for itself, since it cannot wait for itself. */
  hasRoom(to: number): boolean {
    return this.knowsOfRoom(to) || this.collect(to);
  }

  /** As `hasRoom`, without a look for new credit. */
  knowsOfRoom(to: number): boolean {
    return this.owed[to] < this.room;
  }

  /** Counts a message that is sent. */
  charge(to: number, bytes: number): void {
    if (to !== self.image) this.owed[to] += bytes + OVERHEAD;
  }

  /** It sends also where there is no room. */
  send(to: number, tag: number, content: Content, ordered: boolean): void {
    this.charge(to, content.byteLength);
    if (self.observer?.transfer === undefined) sendMessage(to, this.context, tag, currentEpoch(), content, ordered);
    else this.sendObserved(to, tag, content, ordered);
  }

  /** Says that this image has finished with a message of so many bytes. */
  credit(from: number, bytes: number): void {
    if (from !== self.image && (this.taken[from] += bytes + OVERHEAD) >= this.share) this.sendCredit(from);
  }

  /** Nothing may be on its way, credit included. */
  close(): void {
    flows.delete(this.context);
    closeContext(this.context);
    closeContext(this.creditContext);
  }

  private sendObserved(to: number, tag: number, content: Content, ordered: boolean): void {
    const send = (): void => sendMessage(to, this.context, tag, currentEpoch(), content, ordered);
    self.observer!.transfer!(to, content.byteLength, false, send);
  }

  private sendCredit(to: number): void {
    const shares = Math.floor(this.taken[to] / this.share);
    this.taken[to] -= shares * this.share;
    sendMessage(to, this.creditContext, shares, NO_EPOCH, NO_BYTES);
  }

  /** Credit lies unread until a sender needs it. */
  private collect(to: number): boolean {
    for (let message; (message = matcher.find(this.creditContext, to, ANY));) {
      this.owed[to] -= message.tag * this.share;
      matcher.remove(message);
    }
    return this.owed[to] < this.room;
  }
}
