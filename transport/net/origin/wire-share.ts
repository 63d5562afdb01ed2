import { LINE } from "../../shm/control.js";
import type { ProcessMemory } from "../../shm/process-memory.js";
import { MAX_FRAME } from "../protocol/records.js";
import { Ring } from "./ring.js";

/** The connections of one process that can have a lane. Any further ones do without. */
const MAX_LANES = 64;
export const LANE_BYTES = 4 * MAX_FRAME;

/** What the images of a process share with its progress thread. It can be posted to a worker. */
export interface WireShare {
  readonly doorbell: SharedArrayBuffer;
  /** By image of this process. */
  readonly rings: readonly SharedArrayBuffer[];
  /** The state of the sockets that an image may borrow, LANE_BYTES for each. */
  readonly lanes: SharedArrayBuffer;
}

export function createWireShare(share: Pick<ProcessMemory, "starts" | "slots">): WireShare {
  const processes = share.starts.length - 1;
  return {
    doorbell: new SharedArrayBuffer((Word.Peers + processes * Peer.Words) * 4),
    rings: share.slots.map(() => new SharedArrayBuffer(Ring.bytes)),
    lanes: new SharedArrayBuffer(Math.min(2 * (processes - 1), MAX_LANES) * LANE_BYTES),
  };
}

const enum Word {
  Rung,
  Lingering,
  Spinning,
  Complaint,
  Uses = LINE,
  Peers = 2 * LINE,
}

/** What is kept for each other process. */
export const enum Peer {
  /** Frames. */
  Sent,
  Received,
  /** Replies that it has been asked for and that have not come. */
  Owed,
  /** One more than the number of the lane on which requests go to it, or come from it; or 0. */
  Outbound,
  Inbound,
  Words = 8,
}

/** The progress thread's bell, and the counts that it keeps together with the images. */
export class Doorbell {
  private readonly words: Int32Array;

  constructor(share: WireShare) {
    this.words = new Int32Array(share.doorbell);
  }

  get(process: number, field: Peer): number {
    return Atomics.load(this.words, Word.Peers + process * Peer.Words + field);
  }

  add(process: number, field: Peer, amount: number): void {
    Atomics.add(this.words, Word.Peers + process * Peer.Words + field, amount);
  }

  /** Wakes the progress thread. */
  ring(): void {
    if (Atomics.exchange(this.words, Word.Rung, 1) === 0) Atomics.notify(this.words, Word.Rung);
  }

  /** Call this after an atomic write to a ring. Wakes the progress thread, unless it will soon look by itself. */
  nudge(): void {
    if ((this.words[Word.Lingering] | this.words[Word.Rung]) === 0) this.ring();
  }

  get rung(): boolean {
    return Atomics.load(this.words, Word.Rung) !== 0;
  }

  /** Resolves once the bell has rung, and always from the event loop, so that a busy image cannot starve the sockets. */
  async listen(): Promise<void> {
    for (;;) {
      const rung = Atomics.load(this.words, Word.Rung);
      const wait = Atomics.waitAsync(this.words, Word.Rung, rung);
      if (!wait.async) continue;
      if (rung !== 0) Atomics.notify(this.words, Word.Rung);
      await wait.value;
      return void Atomics.store(this.words, Word.Rung, 0);
    }
  }

  set lingering(lingering: boolean) {
    Atomics.store(this.words, Word.Lingering, lingering ? 1 : 0);
  }

  /** Whether each image has a core, so that it pays to poll and to lend sockets. The images say so. */
  get spinning(): boolean {
    return this.words[Word.Spinning] !== 0;
  }

  set spinning(spinning: boolean) {
    this.words[Word.Spinning] = spinning ? 1 : 0;
  }

  /** Changes whenever an image borrows a socket. */
  get uses(): number {
    return this.words[Word.Uses];
  }

  use(): void {
    this.words[Word.Uses]++;
  }

  /** An image got a reply from `process` that does not match its request. */
  complain(process: number): void {
    Atomics.store(this.words, Word.Complaint, process + 1);
    this.ring();
  }

  /** That process, or -1. */
  takeComplaint(): number {
    return Atomics.exchange(this.words, Word.Complaint, 0) - 1;
  }
}
