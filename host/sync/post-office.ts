// What the mailboxes of one team share: the batches that wait for their handlers, and the end of a drain.

import { OpCode } from "../../transport/memory/types.js";
import { begin, reentrant, setWaitHint, type Subject } from "../base/call.js";
import { reduceNumber } from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import { checkMayWait, isAborted, setInHandler } from "../rma/abort.js";
import type { Group } from "../teams/group.js";

/** Items from one sender. */
export interface Batch {
  readonly box: Box;
  /** In the world. */
  readonly from: number;
  readonly bytes: Uint8Array;
  readonly length: number;
  /** The bytes before this have been handled. */
  at: number;
}

/** A mailbox, as its office sees it. */
export interface Box {
  /** Batches that it has sent, less those that it has handled. The sum over the team is 0 when none is left. */
  readonly balance: number;
  /** Whether it has items that it has not sent. */
  readonly holding: boolean;
  /** Runs the handler on the next items of the batch, and steps over them first. */
  deliver(batch: Batch): void;
  /** The batch has been handled. */
  acknowledge(batch: Batch): void;
  /** Sends the batches that handlers have filled; with `all`, every item. */
  flush(all: boolean): void;
}

const DRAIN = new Signature("drain");
const STALLED = "; it holds items of a mailbox, which only send and drain pass on: drain before any other wait";
const offices = new Map<Group, PostOffice>();

export class PostOffice {
  private readonly boxes = new Set<Box>();
  /** From `next` on, the oldest first. */
  private batches: Batch[] = [];
  private next = 0;

  private constructor(private readonly group: Group) {}

  static open(group: Group, box: Box): PostOffice {
    const office = offices.get(group) ?? new PostOffice(group);
    offices.set(group, office);
    office.boxes.add(box);
    setWaitHint(() => ([...offices.values()].some(({ stalled }) => stalled) ? STALLED : ""));
    return office;
  }

  close(box: Box): void {
    this.discard(box);
    this.boxes.delete(box);
    if (this.boxes.size === 0) offices.delete(this.group);
  }

  readonly hasWork = (): boolean => this.next < this.batches.length;

  add(batch: Batch): void {
    this.batches.push(batch);
  }

  discard(box: Box): void {
    this.batches = this.batches.slice(this.next).filter((batch) => batch.box !== box);
    this.next = 0;
  }

  /** Handles what has come so far. After an error from a handler, the rest waits for the next time. */
  work(): void {
    for (let left = this.batches.length - this.next; left > 0; left--) {
      const batch = this.batches[this.next];
      try {
        setInHandler(true);
        reentrant(() => batch.box.deliver(batch));
      } finally {
        setInHandler(false);
        if (batch.at === batch.length) this.finish(batch);
      }
      for (const box of this.boxes) box.flush(false);
    }
  }

  /**
   * Until all images have come, one may be waiting in `send` for this one to handle its items. After that no handler runs
   * inside a step, so a step's sum is of one moment. A handler's error is thrown last, which keeps the team in step.
   */
  drain(subject: Subject): void {
    checkMayWait();
    const { exchange } = this.group;
    const errors: unknown[] = [];
    const empty = (): void => {
      do {
        try {
          this.work();
        } catch (error) {
          errors[0] ??= error;
          begin("drain of", subject);
        }
        // Half-filled batches wait while there is work, which may add to them.
        if (!this.hasWork()) for (const box of this.boxes) box.flush(true);
      } while (this.hasWork() && !isAborted());
    };
    try {
      empty();
      exchange.barrierWhile(DRAIN, this.hasWork, empty);
      do empty();
      while (reduceNumber(exchange, OpCode.Sum, this.balance, DRAIN) !== 0);
    } catch (error) {
      errors.push(error);
    }
    if (errors.length > 0) throw errors[0];
  }

  private get balance(): number {
    return [...this.boxes].reduce((sum, box) => sum + box.balance, 0);
  }

  private get stalled(): boolean {
    return this.hasWork() || [...this.boxes].some((box) => box.holding);
  }

  private finish(batch: Batch): void {
    // Cutting the list at every batch would take quadratic time.
    if (++this.next * 2 >= this.batches.length) {
      this.batches.splice(0, this.next);
      this.next = 0;
    }
    batch.box.acknowledge(batch);
  }
}
