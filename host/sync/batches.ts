// How the batches of one mailbox travel. A receiver gives credit for what it has handled, which bounds what it holds.

import { copyBytes } from "../../transport/copy/bytes.js";
import { imageName } from "../../transport/memory/image-names.js";
import { PIECE } from "../../transport/shm/endpoint.js";
import { checkAborted, inHandler } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { send, sendObserved, TagKind, tagOf } from "../rma/messages.js";
import { takeIn, waitOn } from "../rma/wait.js";
import type { Symmetric } from "../teams/symmetric.js";
import { PostOffice, type Batch, type Box } from "./post-office.js";

/** A mailbox's buffers, one for each target, take about this much. */
const BUFFER_BYTES = 2 ** 21;
const LEAST_BATCH_BYTES = 2 ** 11;
/** A sender waits when about this many bytes from all senders could lie unhandled at one image. */
const WINDOW_BYTES = 2 ** 21;
const MOST_SPARE = 64;

/** What a kind of mailbox does with items. */
export type Items = Pick<Box, "holding" | "deliver"> & {
  /** Has each buffer that holds items posted. */
  postAll(): void;
  discard(): void;
};

export class Batches implements Box {
  balance = 0;
  readonly batchBytes: number;
  readonly office: PostOffice;
  private readonly window: number;
  private readonly dataTag: number;
  private readonly creditTag: number;
  /** By world image: batches sent and not yet credited, and batches handled and not yet credited. */
  private readonly owed = new Int32Array(self.images);
  private readonly handled = new Int32Array(self.images);
  /** What handlers have filled. Sending may wait for room, which a handler must not. */
  private readonly deferred: [to: number, bytes: Uint8Array, length: number][] = [];
  private readonly spare: Uint8Array[] = [];

  constructor(
    private readonly block: Symmetric,
    private readonly items: Items,
  ) {
    const { group, id } = block;
    const { mailbox } = self.endpoint;
    this.batchBytes = Math.max(
      LEAST_BATCH_BYTES,
      Math.min(PIECE, 2 ** Math.floor(Math.log2(BUFFER_BYTES / group.size))),
    );
    this.window = Math.max(4, Math.floor(WINDOW_BYTES / group.size / this.batchBytes));
    this.office = PostOffice.open(group, this);
    this.dataTag = tagOf(TagKind.Data, id);
    this.creditTag = tagOf(TagKind.Credit, id);
    mailbox.listen(this.dataTag, (from, bytes) => this.arrive(from, bytes, bytes.length));
    mailbox.listen(this.creditTag, (from) => (this.owed[from] -= this.window >> 1));
    block.onAbort = () => this.discard();
    block.onClose = () => {
      for (const tag of [this.dataTag, this.creditTag]) mailbox.drop(tag);
      this.discard();
      this.office.close(this);
    };
  }

  get holding(): boolean {
    return this.deferred.length > 0 || this.items.holding;
  }

  /** Sends the first `length` of `bytes` to the team's image `index`. The caller may then use them again. */
  post(index: number, bytes: Uint8Array, length: number): void {
    const to = this.block.group.images[index];
    if (inHandler()) this.deferred.push([to, this.copy(bytes, length), length]);
    else this.transmit(to, bytes, length);
  }

  /** For `send`, before it starts a new batch: handles what has come, until the target has room. */
  makeRoom(index: number): void {
    if (inHandler()) return;
    const { office, owed, window } = this;
    const to = this.block.group.images[index];
    const hasRoom = (): boolean => owed[to] < window;
    checkAborted();
    takeIn();
    for (office.work(); !hasRoom(); office.work()) {
      const reason = (): string => `for ${imageName(to)} to send or drain, which it must do before any other wait`;
      waitOn(to, index, () => hasRoom() || office.hasWork(), reason);
    }
  }

  deliver(batch: Batch): void {
    this.items.deliver(batch);
  }

  acknowledge({ from, bytes }: Batch): void {
    this.balance--;
    this.recycle(bytes);
    if (from === self.image || ++this.handled[from] < this.window >> 1) return;
    this.handled[from] = 0;
    send(from, this.creditTag, CREDIT);
  }

  flush(all: boolean): void {
    if (this.deferred.length > 0) {
      for (const [to, bytes, length] of this.deferred.splice(0)) {
        this.transmit(to, bytes, length);
        this.recycle(bytes);
      }
    }
    if (all) this.items.postAll();
  }

  private transmit(to: number, bytes: Uint8Array, length: number): void {
    this.balance++;
    if (to === self.image) return this.arrive(to, bytes, length);
    this.owed[to]++;
    sendObserved(to, this.dataTag, length === bytes.length ? bytes : bytes.subarray(0, length));
  }

  private arrive(from: number, bytes: Uint8Array, length: number): void {
    this.office.add({ box: this, from, bytes: this.copy(bytes, length), length, at: 0 });
  }

  private copy(bytes: Uint8Array, length: number): Uint8Array {
    const { batchBytes } = this;
    // A short one gets no more than it needs, since many of those may wait.
    const pooled = length <= batchBytes && length > batchBytes / 2;
    const copy = pooled ? (this.spare.pop() ?? new Uint8Array(batchBytes)) : new Uint8Array(length);
    copyBytes(copy, 0, bytes, 0, length);
    return copy;
  }

  private recycle(bytes: Uint8Array): void {
    if (bytes.length === this.batchBytes && this.spare.length < MOST_SPARE) this.spare.push(bytes);
  }

  private discard(): void {
    this.office.discard(this);
    this.items.discard();
    this.deferred.length = this.balance = 0;
    this.owed.fill(0);
    this.handled.fill(0);
  }
}

/** Stands for half a window. */
const CREDIT = new Uint8Array(8);
