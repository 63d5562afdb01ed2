// How the batches of one mailbox travel. A batch is a message, whose tag is the number of its items.

import { copyBytes } from "../../transport/copy/bytes.js";
import { imageName } from "../../transport/memory/image-names.js";
import type { Views } from "../../transport/memory/views.js";
import { Status } from "../../transport/shm/control.js";
import { PIECE } from "../../transport/shm/endpoint.js";
import { reentrant } from "../base/call.js";
import { Flow } from "../p2p/flow.js";
import { matcher, spinForMessage, takeInAll } from "../p2p/messages.js";
import { ANY } from "../p2p/request.js";
import { checkAborted, inHandler, setInHandler } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { takeIn, waitOn } from "../rma/wait.js";
import type { ItemCounts } from "../teams/group.js";
import type { Symmetric } from "../teams/symmetric.js";
import { HandlerQueue, type BatchSource } from "./handler-queue.js";

/** A mailbox's buffers, one for each target, take about this much. */
const BUFFER_BYTES = 2 ** 21;
const LEAST_BATCH_BYTES = 2 ** 11;
/** A sender waits when about this many bytes from all senders could lie unhandled at one image. */
const WINDOW_BYTES = 2 ** 21;
const LEAST_WINDOW_BATCHES = 4;

/** Items from one sender, at the start of a buffer of their own. */
export interface Batch {
  /** In the world. */
  readonly from: number;
  readonly epoch: number;
  readonly views: Views;
  readonly length: number;
  /** The bytes before this have been handled. */
  at: number;
  /** The items that have not. */
  items: number;
}

/** What a kind of mailbox does with items. */
export interface ItemBuffers {
  /** How many lie in its send buffers. */
  readonly buffered: number;
  /** Runs the handler on the next items of the batch, and steps over them first. */
  deliver(batch: Batch): void;
  /** Has each buffer that holds items posted. */
  postAll(): void;
  discard(): void;
}

export class Aggregator implements BatchSource, ItemCounts {
  balance = 0;
  readonly batchBytes: number;
  readonly queue: HandlerQueue;
  private readonly flow: Flow;
  /** Items that have been posted, less those of the batches that have been taken. */
  private travelling = 0;
  /** What handlers have filled. Sending may wait for room, which a handler must not. */
  private readonly deferred: { to: number; views: Views; items: number }[] = [];
  /** The batch that a handler is working on, or has left by throwing. */
  private current: Batch | undefined;

  constructor(
    private readonly block: Symmetric,
    private readonly items: ItemBuffers,
  ) {
    const { group, id } = block;
    const share = 2 ** Math.floor(Math.log2(BUFFER_BYTES / group.size));
    this.batchBytes = Math.max(LEAST_BATCH_BYTES, Math.min(PIECE, share));
    this.flow = new Flow(id, Math.max(LEAST_WINDOW_BATCHES * this.batchBytes, WINDOW_BYTES / group.size), ({ tag }) => {
      this.balance--;
      this.travelling -= tag;
    });
    this.queue = HandlerQueue.open(group, this);
    block.flow = this.flow;
    block.items = this;
    block.onClose = () => {
      this.items.discard();
      this.queue.close(this);
    };
  }

  get hasWork(): boolean {
    return this.current !== undefined || matcher.find(this.flow.context, ANY, ANY) !== undefined;
  }

  get holding(): boolean {
    return this.deferred.length > 0 || this.items.buffered > 0;
  }

  get unhandled(): number {
    return this.travelling + this.items.buffered + (this.current?.items ?? 0);
  }

  abandon(): number {
    const { group } = this.block;
    // The program has had the error that kept it from draining, or will get one wherever it depends on the team.
    if (this.queue.interrupted || group.images.some((image) => self.control.statusOf(image) === Status.Failed))
      return 0;
    takeInAll();
    const arrived = matcher.discard(({ context }) => context === this.flow.context).map(({ tag }) => tag);
    const counts = [...arrived, ...this.deferred.map(({ items }) => items), this.current?.items ?? 0];
    return counts.reduce((sum, count) => sum + count, this.items.buffered);
  }

  /** Sends `bytes`, which hold so many items, to the team's image `index`. The caller may then use them again. */
  post(index: number, bytes: Uint8Array, items: number): void {
    const to = this.block.group.images[index];
    this.travelling += items;
    if (!inHandler()) return this.transmit(to, bytes, items);
    const views = matcher.allocate(bytes.length);
    copyBytes(views.bytes, 0, bytes, 0, bytes.length);
    this.deferred.push({ to, views, items });
  }

  /** For `send`, before it starts a new batch: handles what has come, until the target has room. */
  makeRoom(index: number): void {
    if (inHandler()) return;
    const { queue, flow } = this;
    const to = this.block.group.images[index];
    checkAborted();
    takeIn();
    for (queue.work(); !flow.hasRoom(to); queue.work()) {
      checkAborted();
      const reason = (): string => `for ${imageName(to)} to send or drain, which it must do before any other wait`;
      waitOn(to, index, () => flow.hasRoom(to) || queue.hasWork(), reason, spinForMessage);
    }
  }

  handleNext(): boolean {
    const batch = (this.current ??= this.takeBatch());
    if (batch === undefined) return false;
    try {
      setInHandler(true);
      reentrant(() => this.items.deliver(batch));
    } finally {
      setInHandler(false);
      if (batch.at === batch.length) this.finish(batch);
    }
    return true;
  }

  flush(all: boolean): void {
    while (this.deferred.length > 0) {
      const { to, views, items } = this.deferred.shift()!;
      this.transmit(to, views.bytes, items);
      this.recycle(views);
    }
    if (all) this.items.postAll();
  }

  /** Drops the items of an aborted call that no message holds. Those of earlier calls left before it began. */
  reset(epoch: number): void {
    this.items.discard();
    for (const { items } of this.deferred.splice(0)) this.travelling -= items;
    if (this.current?.epoch === epoch) this.finish(this.current);
  }

  private transmit(to: number, bytes: Uint8Array, items: number): void {
    this.balance++;
    this.flow.send(to, items, bytes, false);
  }

  private takeBatch(): Batch | undefined {
    const message = matcher.find(this.flow.context, ANY, ANY);
    if (message === undefined) return undefined;
    const { from, epoch, tag, total, source, at, alone } = message;
    const views = alone ? source : matcher.allocate(total);
    if (!alone) copyBytes(views.bytes, 0, source.bytes, at, total);
    matcher.remove(message);
    this.travelling -= tag;
    return { from, epoch, views, length: total, at: 0, items: tag };
  }

  private finish({ from, views, length }: Batch): void {
    this.current = undefined;
    this.balance--;
    this.recycle(views);
    this.flow.credit(from, length);
  }

  /** Only full batches are likely to be followed by others of their size. */
  private recycle(views: Views): void {
    const { length } = views.bytes;
    if (length > this.batchBytes / 2 && length <= this.batchBytes) matcher.recycle(views);
  }
}
