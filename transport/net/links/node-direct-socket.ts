import { readSync, writeSync } from "node:fs";
import { copyBytes } from "../../copy/bytes.js";
import { LINE } from "../../shm/control.js";
import { Backoff } from "./poller.js";
import { MAX_FRAME, FrameBuffer } from "../protocol/records.js";
import { Frame, Opcode } from "../protocol/websocket-frame.js";
import { LANE_BYTES, type WireShare } from "../origin/wire-share.js";

const enum Word {
  Owner,
  Descriptor,
  Start,
  End,
  Unsent,
  Heard,
  Count = LINE,
}
const enum Owner {
  Progress,
  Nobody,
  Image,
  ImageAndWanted,
}

const LONGEST = MAX_FRAME + 16;
const UNSENT = Word.Count * 4;
const INPUT = UNSENT + LONGEST;
const INPUT_BYTES = LANE_BYTES - INPUT;

/**
 * A plain TCP socket that carries WebSocket frames, with its buffers in shared memory, so that it can pass between
 * the progress thread and an image at any byte. Only its holder touches it, and only the progress thread closes it.
 */
export class DirectSocket {
  readonly buffer: FrameBuffer;
  /** Set by `peek`. */
  readonly frame = new Frame();
  /** Whether a read has met the end of the stream, or an error. */
  broken = false;
  private readonly words: Int32Array;

  constructor(
    share: WireShare,
    readonly index: number,
  ) {
    this.words = new Int32Array(share.lanes, index * LANE_BYTES, Word.Count);
    this.buffer = new FrameBuffer(new Uint8Array(share.lanes, index * LANE_BYTES, LANE_BYTES));
  }

  open(descriptor: number): void {
    this.words[Word.Descriptor] = descriptor;
  }

  /** For the progress thread: lets images borrow the lane. */
  lend(): void {
    Atomics.store(this.words, Word.Owner, Owner.Nobody);
  }

  /** For the progress thread. If an image has the lane, returns false; the image will ring when it has done. */
  reclaim(): boolean {
    for (;;) {
      const owner = Atomics.load(this.words, Word.Owner);
      const next = owner >= Owner.Image ? Owner.ImageAndWanted : Owner.Progress;
      if (Atomics.compareExchange(this.words, Word.Owner, owner, next) === owner) return next === Owner.Progress;
    }
  }

  /** Whether an image has given the lane back to the progress thread. */
  get returned(): boolean {
    return Atomics.load(this.words, Word.Owner) === Owner.Progress;
  }

  get wanted(): boolean {
    return Atomics.load(this.words, Word.Owner) === Owner.ImageAndWanted;
  }

  borrow(): boolean {
    return Atomics.compareExchange(this.words, Word.Owner, Owner.Nobody, Owner.Image) === Owner.Nobody;
  }

  /** For an image. Returns false if the lane went to the progress thread, which the caller must then wake. */
  release(finished: boolean): boolean {
    const clean = finished && !this.broken && !this.hasInput && this.words[Word.Unsent] === 0;
    if (clean && Atomics.compareExchange(this.words, Word.Owner, Owner.Image, Owner.Nobody) === Owner.Image) {
      return true;
    }
    Atomics.store(this.words, Word.Owner, Owner.Progress);
    return false;
  }

  /** Changes whenever bytes come. */
  get heard(): number {
    return this.words[Word.Heard];
  }

  get hasInput(): boolean {
    return this.words[Word.Start] !== this.words[Word.End];
  }

  /** Writes what the socket takes at once, and returns how much. An error is left for the next write to find. */
  write(bytes: Uint8Array, start: number, end: number): number {
    try {
      return writeSync(this.words[Word.Descriptor], bytes, start, end - start);
    } catch {
      return 0;
    }
  }

  /** Leaves the rest of a frame for the progress thread to write. */
  setUnsent(bytes: Uint8Array, start: number, end: number): void {
    copyBytes(this.buffer.bytes, UNSENT, bytes, start, end - start);
    this.words[Word.Unsent] = end - start;
  }

  takeUnsent(): Uint8Array | null {
    const length = this.words[Word.Unsent];
    this.words[Word.Unsent] = 0;
    return length === 0 ? null : this.buffer.bytes.subarray(UNSENT, UNSENT + length);
  }

  /** Reads what has come, and returns whether anything had. Whole frames must have been consumed. */
  read(): boolean {
    const { words } = this;
    const at = this.makeRoom();
    // Stopping at the end of a long frame lets the next one start the buffer again, without a move.
    const partial = this.hasInput && !this.peek() && this.frame.opcode !== Opcode.Unknown;
    const room = partial ? this.frame.end - at : LONGEST;
    // Node reports an empty socket by throwing, and the stack is most of what that costs.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      const bytes = readSync(words[Word.Descriptor], this.buffer.bytes, at, room, null);
      if (bytes === 0) this.broken = true;
      else this.grow(bytes);
      return bytes > 0;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") this.broken = true;
      return false;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }

  /** Adds bytes that the event loop has read: less than a longest frame. */
  append(bytes: Uint8Array, length: number): void {
    copyBytes(this.buffer.bytes, this.makeRoom(), bytes, 0, length);
    this.grow(length);
  }

  /** Whether the next frame is here in full, or is known to be invalid. */
  peek(): boolean {
    return this.frame.read(this.buffer.view, INPUT + this.words[Word.Start], INPUT + this.words[Word.End], MAX_FRAME);
  }

  /** Passes the frame that `peek` found. Its bytes stay until the next read. */
  consume(): void {
    const { words } = this;
    words[Word.Start] = this.frame.end - INPUT;
    if (!this.hasInput) words[Word.Start] = words[Word.End] = 0;
  }

  private grow(bytes: number): void {
    this.words[Word.End] += bytes;
    this.words[Word.Heard]++;
  }

  private makeRoom(): number {
    const { words } = this;
    if (words[Word.End] + LONGEST > INPUT_BYTES) {
      this.buffer.bytes.copyWithin(INPUT, INPUT + words[Word.Start], INPUT + words[Word.End]);
      words[Word.End] -= words[Word.Start];
      words[Word.Start] = 0;
    }
    return INPUT + words[Word.End];
  }
}

const LONGEST_DELAY_MS = 0.025;
const DELAY_STEP_MS = 0.0001;
const MISS_STEPS = 8;

/**
 * Polls a lane. A read that finds nothing takes as long as half a round trip, so the first is put off until the
 * moment at which earlier ones have mostly found something.
 */
export class Poller {
  private readonly backoff = new Backoff();
  private delay = 0;

  /** Returns true once bytes have come; false after `patience` ms, once `keen` is false, or if polling has not paid. */
  poll(lane: DirectSocket, patience: number, keen: () => boolean): boolean {
    if (!this.backoff.allows()) return false;
    const start = performance.now();
    if (!lane.hasInput) {
      while (performance.now() - start < this.delay);
      const hit = lane.read();
      this.delay = Math.max(0, Math.min(this.delay + (hit ? -1 : MISS_STEPS) * DELAY_STEP_MS, LONGEST_DELAY_MS));
      if (hit) return this.backoff.record(true);
    }
    while (!lane.broken && keen()) {
      if (performance.now() - start > patience) return this.backoff.record(false);
      if (lane.read()) return this.backoff.record(true);
    }
    return false;
  }
}
