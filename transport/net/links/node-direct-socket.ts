import { readSync, writeSync } from "node:fs";
import { copyBytes } from "../../copy/bytes.js";
import { LINE } from "../../shm/control.js";
import { FrameBuffer, HEADROOM, MAX_FRAME } from "../protocol/records.js";
import { Frame, Opcode, prependHeader } from "../protocol/websocket-frame.js";

const enum Word {
  Owner,
  Descriptor,
  /** Of the input that has not been consumed. */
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
  /** The progress thread waits for it. */
  ImageAndWanted,
}

const LONGEST = HEADROOM + MAX_FRAME;
const UNSENT = Word.Count * 4;
const INPUT = UNSENT + LONGEST;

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

  /** `memory` has room for four of the longest frames. */
  constructor(memory: Uint8Array) {
    this.words = new Int32Array(memory.buffer, memory.byteOffset, Word.Count);
    this.buffer = new FrameBuffer(memory);
  }

  open(descriptor: number): void {
    this.words[Word.Descriptor] = descriptor;
  }

  /** For the progress thread: lets images borrow the socket. */
  lend(): void {
    Atomics.store(this.words, Word.Owner, Owner.Nobody);
  }

  /** For the progress thread. If an image has the socket, returns false; the image will ring when it has done. */
  reclaim(): boolean {
    for (;;) {
      const owner = Atomics.load(this.words, Word.Owner);
      const next = owner >= Owner.Image ? Owner.ImageAndWanted : Owner.Progress;
      if (Atomics.compareExchange(this.words, Word.Owner, owner, next) === owner) return next === Owner.Progress;
    }
  }

  /** Whether an image has given the socket back to the progress thread. */
  get returned(): boolean {
    return Atomics.load(this.words, Word.Owner) === Owner.Progress;
  }

  get wanted(): boolean {
    return Atomics.load(this.words, Word.Owner) === Owner.ImageAndWanted;
  }

  borrow(): boolean {
    return Atomics.compareExchange(this.words, Word.Owner, Owner.Nobody, Owner.Image) === Owner.Nobody;
  }

  /** For an image. Returns false if the socket went to the progress thread, which the caller must then wake. */
  release(finished: boolean): boolean {
    const clean = finished && !this.broken && !this.hasInput && !this.hasUnsent;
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

  /** Writes what the socket takes at once, and returns where the rest starts. Writing the rest meets any error again. */
  write(bytes: Uint8Array, start: number, end: number): number {
    try {
      return start + writeSync(this.words[Word.Descriptor], bytes, start, end - start);
    } catch {
      return start;
    }
  }

  /** For an image: sends a message that has headroom, and leaves what the socket does not take to the progress thread. */
  send({ view, bytes }: FrameBuffer, start: number, end: number): void {
    const rest = this.write(bytes, prependHeader(view, start, end, Opcode.Binary, true), end);
    copyBytes(this.buffer.bytes, UNSENT, bytes, rest, end - rest);
    this.words[Word.Unsent] = end - rest;
  }

  get hasUnsent(): boolean {
    return this.words[Word.Unsent] !== 0;
  }

  takeUnsent(): Uint8Array {
    const unsent = this.buffer.bytes.subarray(UNSENT, UNSENT + this.words[Word.Unsent]);
    this.words[Word.Unsent] = 0;
    return unsent;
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
    if (INPUT + words[Word.End] + LONGEST > this.buffer.bytes.length) {
      this.buffer.bytes.copyWithin(INPUT, INPUT + words[Word.Start], INPUT + words[Word.End]);
      words[Word.End] -= words[Word.Start];
      words[Word.Start] = 0;
    }
    return INPUT + words[Word.End];
  }
}
