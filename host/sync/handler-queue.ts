// What the mailboxes of one team share: the running of their handlers, and the end of a drain.

import { OpCode } from "../../transport/memory/types.js";
import { begin, hasCode, setWaitHint, type Subject } from "../base/call.js";
import { reduceNumber } from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import { checkMayWait, isAborted } from "../rma/abort.js";
import { takeIn } from "../rma/wait.js";
import type { Group } from "../teams/group.js";

/** A mailbox, as its team's queue sees it. */
export interface BatchSource {
  /** Batches that it has sent, less those that it has handled. The sum over the team is 0 when none is left. */
  readonly balance: number;
  /** Whether it has items that it has not sent. */
  readonly holding: boolean;
  /** Whether a batch has been taken in. */
  readonly hasWork: boolean;
  /** Runs the handler on the rest of the oldest batch. Returns false if there is none. */
  handleNext(): boolean;
  /** Sends the batches that handlers have filled; with `all`, every item. */
  flush(all: boolean): void;
}

const DRAIN = new Signature("drain");
const STALLED = "; it holds items of a mailbox, which only send and drain pass on: drain before any other wait";
const queues = new Map<Group, HandlerQueue>();

export class HandlerQueue {
  /** Whether an image has stopped that a drain needed. */
  interrupted = false;
  private mailboxes: BatchSource[] = [];

  private constructor(private readonly group: Group) {}

  static open(group: Group, mailbox: BatchSource): HandlerQueue {
    const queue = queues.get(group) ?? new HandlerQueue(group);
    queues.set(group, queue);
    queue.mailboxes.push(mailbox);
    setWaitHint(() => ([...queues.values()].some(({ stalled }) => stalled) ? STALLED : ""));
    return queue;
  }

  /** Sends every item that lies in any mailbox of this image. */
  static flushAll(): void {
    for (const queue of queues.values()) queue.flush(true);
  }

  close(mailbox: BatchSource): void {
    this.mailboxes = this.mailboxes.filter((other) => other !== mailbox);
    if (this.mailboxes.length === 0) queues.delete(this.group);
  }

  readonly hasWork = (): boolean => this.mailboxes.some((mailbox) => mailbox.hasWork);

  /** Handles what has been taken in. After an error from a handler, the rest waits for the next time. */
  work(): void {
    for (let worked = true; worked && !isAborted();) {
      worked = false;
      for (const mailbox of this.mailboxes) {
        if (!mailbox.handleNext()) continue;
        worked = true;
        this.flush(false);
      }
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
      takeIn();
      do {
        try {
          this.work();
        } catch (error) {
          errors[0] ??= error;
          begin("drain of", subject);
        }
        // Half-filled batches wait while there is work, which may add to them.
        if (!this.hasWork()) this.flush(true);
        takeIn();
      } while (this.hasWork() && !isAborted());
    };
    try {
      empty();
      exchange.barrierWhile(DRAIN, this.hasWork, empty);
      do empty();
      while (reduceNumber(exchange, OpCode.Sum, this.balance, DRAIN) !== 0);
    } catch (error) {
      this.interrupted ||= hasCode(error, "STOPPED_IMAGE");
      errors.push(error);
    }
    if (errors.length > 0) throw errors[0];
  }

  private get balance(): number {
    return this.mailboxes.reduce((sum, mailbox) => sum + mailbox.balance, 0);
  }

  private get stalled(): boolean {
    return this.mailboxes.some((mailbox) => mailbox.hasWork || mailbox.holding);
  }

  private flush(all: boolean): void {
    for (const mailbox of this.mailboxes) mailbox.flush(all);
  }
}
