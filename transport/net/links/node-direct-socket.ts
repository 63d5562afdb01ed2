import { readSync, writeSync, writevSync } from "node:fs";
import { copyBytes } from "../../copy/bytes.js";
import { LINE } from "../../shm/control.js";
import { FrameBuffer, HEADROOM, MAX_FRAME, padded } from "../protocol/records.js";
import { Frame, Opcode, prependHeader } from "../protocol/websocket-frame.js";
import { TryLock } from "./try-lock.js";

const enum Word {
  Writer,
  Descriptor,
  Masked,
  /** Whether images may use it. */
  Shared,
  /** Of the input that has not been consumed. */
  Start,
  End,
  Heard,
  UnsentStart,
  UnsentEnd,
  Count = LINE,
}

const LONGEST = HEADROOM + MAX_FRAME;
const UNSENT = Word.Count * 4;
const INPUT = UNSENT + LONGEST;
/** What is read beyond a long frame: the next one's headers, and little of its data. */
export const AHEAD = 512;
const PADDING = new Uint8Array(8);

/**
 * A plain TCP socket that carries WebSocket frames, with its buffers in shared memory, so that it can pass between
 * threads at any byte. Writing needs `writer`, reading the process's turn to read, and closing both.
 */
export class DirectSocket {
  readonly writer: TryLock;
  readonly buffer: FrameBuffer;
  /** Set by `peek`. */
  readonly frame = new Frame();
  /** Whether a read has met the end of the stream, or an error. */
  broken = false;
  private readonly words: Int32Array;

  /** `memory` has room for four of the longest frames. */
  constructor(memory: Uint8Array) {
    this.words = new Int32Array(memory.buffer, memory.byteOffset, Word.Count);
    this.writer = new TryLock(this.words, Word.Writer);
    this.buffer = new FrameBuffer(memory);
  }

  /** A dialer's frames are `masked`. */
  open(descriptor: number, masked: boolean): void {
    this.words.fill(0);
    this.words[Word.Descriptor] = descriptor;
    this.words[Word.Masked] = masked ? 1 : 0;
  }

  get descriptor(): number {
    return this.words[Word.Descriptor];
  }

  get shared(): boolean {
    return Atomics.load(this.words, Word.Shared) !== 0;
  }

  set shared(shared: boolean) {
    Atomics.store(this.words, Word.Shared, shared ? 1 : 0);
  }

  /** Sends a message that has headroom. What the socket does not take becomes unsent, and none may be so already. */
  send({ view, bytes }: FrameBuffer, start: number, end: number, opcode = Opcode.Binary): void {
    const at = prependHeader(view, start, end, opcode, this.words[Word.Masked] !== 0);
    this.keep(bytes, at + this.write(bytes, at, end), end);
  }

  /** The same, for a message that goes on with `data` and its padding. */
  sendWith({ view, bytes }: FrameBuffer, start: number, end: number, data: Uint8Array): void {
    const length = padded(data.length);
    const at = prependHeader(view, start, end + length, Opcode.Binary, this.words[Word.Masked] !== 0);
    const parts = [bytes.subarray(at, end), data];
    if (length > data.length) parts.push(PADDING.subarray(0, length - data.length));
    let written = 0;
    try {
      written = writevSync(this.descriptor, parts);
    } catch {
      // As in `write`.
    }
    for (const part of parts) {
      this.keep(part, Math.max(written, 0), part.length);
      written -= part.length;
    }
  }

  get hasUnsent(): boolean {
    return this.words[Word.UnsentEnd] !== 0;
  }

  /** Tries again to write what is unsent, and returns whether any left. */
  flush(): boolean {
    const { words } = this;
    const written = this.write(this.buffer.bytes, UNSENT + words[Word.UnsentStart], UNSENT + words[Word.UnsentEnd]);
    if ((words[Word.UnsentStart] += written) === words[Word.UnsentEnd]) this.takeUnsent();
    return written > 0;
  }

  takeUnsent(): Uint8Array {
    const { words } = this;
    const unsent = this.buffer.bytes.subarray(UNSENT + words[Word.UnsentStart], UNSENT + words[Word.UnsentEnd]);
    words[Word.UnsentStart] = words[Word.UnsentEnd] = 0;
    return unsent;
  }

  /** Changes whenever bytes come. */
  get heard(): number {
    return this.words[Word.Heard];
  }

  get hasInput(): boolean {
    return this.words[Word.Start] !== this.words[Word.End];
  }

  /** Where the input ends in `buffer`. */
  get end(): number {
    return INPUT + this.words[Word.End];
  }

  /**
   * Reads what has come, and returns whether anything had. Whole frames must have been consumed. It stops `ahead`
   * bytes after a frame that has begun.
   */
  read(ahead = LONGEST): boolean {
    const { frame, words } = this;
    const begun = this.hasInput && !this.peek() && frame.opcode !== Opcode.Unknown;
    const missing = begun ? frame.end - this.end : 0;
    // While little of a long frame is here, it moves to where its data is aligned and the buffer is in the cache.
    if (missing > AHEAD && this.end - frame.start <= AHEAD) this.moveInput((words[Word.Start] - frame.start) & 7);
    const most = Math.min(missing + (missing > AHEAD ? AHEAD : ahead), LONGEST);
    const bytes = this.receive(this.buffer.bytes, this.makeRoom(), most);
    this.words[Word.End] += bytes;
    return bytes > 0;
  }

  /** Adds bytes that the event loop has read: less than a longest frame. */
  append(bytes: Uint8Array, length: number): void {
    copyBytes(this.buffer.bytes, this.makeRoom(), bytes, 0, length);
    this.words[Word.End] += length;
    this.words[Word.Heard]++;
  }

  /** Whether the next frame is here in full, or is known to be invalid. */
  peek(): boolean {
    return this.frame.read(this.buffer.view, INPUT + this.words[Word.Start], this.end, MAX_FRAME);
  }

  /** Passes the frame that `peek` found, whose bytes stay until the next read. From `rest` on, they are a frame still. */
  consume(rest = this.frame.end): void {
    const { words, frame } = this;
    const next = rest === frame.end ? rest : prependHeader(this.buffer.view, rest, frame.end, Opcode.Binary, false);
    words[Word.Start] = next - INPUT;
    if (!this.hasInput) words[Word.Start] = words[Word.End] = 0;
  }

  /**
   * Cuts `bytes` out of the frame that has begun, from `at` on, and puts them in `target`: all that are in the buffer,
   * and more that are known to have come. The frame is then as if it had been sent without them.
   */
  divert(at: number, target: Uint8Array, bytes: number): void {
    const buffered = this.end - at;
    if (this.receive(target, buffered, bytes - buffered) < bytes - buffered) this.broken = true;
    copyBytes(target, 0, this.buffer.bytes, at, buffered);
    const { start, end } = this.frame;
    this.words[Word.Start] = prependHeader(this.buffer.view, start, end - bytes, Opcode.Binary, false) - INPUT;
    this.words[Word.End] = at - INPUT;
  }

  /** Returns how much the socket took at once. Whoever writes the rest meets any error again. */
  private write(bytes: Uint8Array, start: number, end: number): number {
    try {
      return writeSync(this.descriptor, bytes, start, end - start);
    } catch {
      return 0;
    }
  }

  private keep(bytes: Uint8Array, start: number, end: number): void {
    if (start >= end) return;
    copyBytes(this.buffer.bytes, UNSENT + this.words[Word.UnsentEnd], bytes, start, end - start);
    this.words[Word.UnsentEnd] += end - start;
  }

  private receive(target: Uint8Array, at: number, most: number): number {
    // Node reports an empty socket by throwing, and the stack is most of what that costs.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      const bytes = readSync(this.descriptor, target, at, most, null);
      if (bytes === 0) this.broken = true;
      else this.words[Word.Heard]++;
      return bytes;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") this.broken = true;
      return 0;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }

  private makeRoom(): number {
    if (this.end + LONGEST > this.buffer.bytes.length) this.moveInput(0);
    return this.end;
  }

  private moveInput(to: number): void {
    const { words } = this;
    this.buffer.bytes.copyWithin(INPUT + to, INPUT + words[Word.Start], this.end);
    words[Word.End] += to - words[Word.Start];
    words[Word.Start] = to;
  }
}
