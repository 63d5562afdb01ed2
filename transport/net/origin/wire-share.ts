import { LINE } from "../../shm/control.js";
import type { ProcessMemory } from "../../shm/process-memory.js";
import { TryLock } from "../links/try-lock.js";
import { MAX_FRAME } from "../protocol/records.js";

/** The connections of one process that can be direct sockets. Any further ones stay with `ws`. */
const MAX_DIRECT = 64;
const DIRECT_BYTES = 4 * MAX_FRAME;
export const RING_BYTES = 2 ** 21 + 8;

/** What the images of a process share with its progress thread. It can be posted to a worker. */
export interface WireShare {
  readonly doorbell: SharedArrayBuffer;
  /** By image of this process. */
  readonly rings: readonly SharedArrayBuffer[];
  readonly sockets: SharedArrayBuffer;
  /** The faults that wait for a quiet, as the server keeps them. */
  readonly deferred: Int32Array;
}

export function createWireShare(share: Pick<ProcessMemory, "starts" | "process">): WireShare {
  const processes = share.starts.length - 1;
  return {
    doorbell: new SharedArrayBuffer((WireWord.Peers + processes * Peer.Words) * 4),
    rings: Array.from(
      { length: share.starts[share.process + 1] - share.starts[share.process] },
      () => new SharedArrayBuffer(RING_BYTES),
    ),
    deferred: new Int32Array(new SharedArrayBuffer(8 * share.starts[processes])),
    sockets: new SharedArrayBuffer(Math.min(2 * (processes - 1), MAX_DIRECT) * DIRECT_BYTES),
  };
}

/** The state of direct socket `index`, or null if the process cannot have so many. */
export function socketMemory({ sockets }: WireShare, index: number): Uint8Array | null {
  const start = index * DIRECT_BYTES;
  return start < sockets.byteLength ? new Uint8Array(sockets, start, DIRECT_BYTES) : null;
}

const enum WireWord {
  Rung,
  BadReply,
  Reader = LINE,
  Peers = 2 * LINE,
}

/** Words that one side sets and the other looks at now and then. */
export const enum Hint {
  /** The progress thread looks at the rings on a timer. */
  Ticking = 2,
  /** How many direct sockets the images have been given. */
  Sockets,
  /** Some link is not a direct socket, so the progress thread may serve at any time. */
  Indirect,
  /** Each image has a core to spin on. */
  Spinning,
  /** An image has waited, and could have read the sockets. */
  Wanted,
  /** An image has looked at every socket. */
  Polled = LINE + 1,
  /** An image has found something there. */
  Found = LINE + 2,
}

/** What is counted for the link to each other process. */
export const enum Peer {
  /** Frames. */
  Sent,
  Received,
  /** Replies that have been asked for and have not come. */
  Owed,
  /** One more than the index of its direct socket, or 0. */
  Socket,
  Words,
}

/** Wakes the progress thread, and holds the counts that it keeps together with the images. */
export class Doorbell {
  /** The turn to read the direct sockets, all of them, and to act on what comes. */
  readonly reader: TryLock;
  private readonly words: Int32Array;

  constructor(share: WireShare) {
    this.words = new Int32Array(share.doorbell);
    this.reader = new TryLock(this.words, WireWord.Reader);
  }

  hint(hint: Hint): number {
    return this.words[hint];
  }

  setHint(hint: Hint, value: number): void {
    Atomics.store(this.words, hint, value);
  }

  raise(hint: Hint): void {
    if (this.words[hint] === 0) this.setHint(hint, 1);
  }

  /** Returns whether it was raised. */
  lower(hint: Hint): boolean {
    return Atomics.exchange(this.words, hint, 0) !== 0;
  }

  get(process: number, field: Peer): number {
    return Atomics.load(this.words, WireWord.Peers + process * Peer.Words + field);
  }

  add(process: number, field: Peer, amount: number): void {
    Atomics.add(this.words, WireWord.Peers + process * Peer.Words + field, amount);
  }

  /** Wakes the progress thread. */
  ring(): void {
    if (Atomics.exchange(this.words, WireWord.Rung, 1) === 0) Atomics.notify(this.words, WireWord.Rung);
  }

  /** Call this after an atomic write to a ring. Wakes the progress thread, unless its timer will. */
  nudge(): void {
    if ((this.words[Hint.Ticking] | this.words[WireWord.Rung]) === 0) this.ring();
  }

  /** Resolves once the bell has rung, and always from the event loop, so that a busy image cannot starve the sockets. */
  async listen(): Promise<void> {
    for (;;) {
      const rung = Atomics.load(this.words, WireWord.Rung);
      const wait = Atomics.waitAsync(this.words, WireWord.Rung, rung);
      if (!wait.async) continue;
      if (rung !== 0) Atomics.notify(this.words, WireWord.Rung);
      await wait.value;
      return void Atomics.store(this.words, WireWord.Rung, 0);
    }
  }

  /** An image got a reply from `process` that does not match its request. */
  reportBadReply(process: number): void {
    Atomics.store(this.words, WireWord.BadReply, process + 1);
    this.ring();
  }

  /** That process, or -1. */
  takeBadReply(): number {
    return Atomics.exchange(this.words, WireWord.BadReply, 0) - 1;
  }
}
