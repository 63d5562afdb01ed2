import { readSync, writeSync, writevSync } from "node:fs";
import { copyBytes } from "../../copy/bytes.js";
import { LINE } from "../../shm/control.js";
import { FrameBuffer, HEADROOM, MAX_FRAME, padded } from "../protocol/records.js";
import { WebSocketFrame, FrameOpcode, prependHeader } from "../protocol/websocket-frame.js";
import { TryLock } from "./try-lock.js";

const enum SocketWord {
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
const UNSENT = SocketWord.Count * 4;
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
  readonly frame = new WebSocketFrame();
  /** Whether a read has met the end of the stream, or an error. */
  broken = false;
  private readonly words: Int32Array;

  /** `memory` has room for four of the longest frames. */
  constructor(memory: Uint8Array) {
    this.words = new Int32Array(memory.buffer, memory.byteOffset, SocketWord.Count);
    this.writer = new TryLock(this.words, SocketWord.Writer);
    this.buffer = new FrameBuffer(memory);
  }

  /** A dialer's frames are `masked`. */
  open(descriptor: number, masked: boolean): void {
    this.words.fill(0);
    this.words[SocketWord.Descriptor] = descriptor;
    this.words[SocketWord.Masked] = masked ? 1 : 0;
  }

  get descriptor(): number {
    return this.words[SocketWord.Descriptor];
  }

  get shared(): boolean {
    return Atomics.load(this.words, SocketWord.Shared) !== 0;
  }

  set shared(shared: boolean) {
    Atomics.store(this.words, SocketWord.Shared, shared ? 1 : 0);
  }

  /** Sends a message that has headroom. What the socket does not take becomes unsent, and none may be so already. */
  send({ view, bytes }: FrameBuffer, start: number, end: number, opcode = FrameOpcode.Binary): void {
    const at = prependHeader(view, start, end, opcode, this.words[SocketWord.Masked] !== 0);
    this.keep(bytes, at + this.write(bytes, at, end), end);
  }

  /** The same, for a message that goes on with `data` and its padding. */
  sendWith({ view, bytes }: FrameBuffer, start: number, end: number, data: Uint8Array): void {
    const length = padded(data.length);
    const at = prependHeader(view, start, end + length, FrameOpcode.Binary, this.words[SocketWord.Masked] !== 0);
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
    return this.words[SocketWord.UnsentEnd] !== 0;
  }

  /** Tries again to write what is unsent, and returns whether any left. */
  flush(): boolean {
    const { words } = this;
    const written = this.write(
      this.buffer.bytes,
      UNSENT + words[SocketWord.UnsentStart],
      UNSENT + words[SocketWord.UnsentEnd],
    );
    if ((words[SocketWord.UnsentStart] += written) === words[SocketWord.UnsentEnd]) this.takeUnsent();
    return written > 0;
  }

  takeUnsent(): Uint8Array {
    const { words } = this;
    const unsent = this.buffer.bytes.subarray(
      UNSENT + words[SocketWord.UnsentStart],
      UNSENT + words[SocketWord.UnsentEnd],
    );
    words[SocketWord.UnsentStart] = words[SocketWord.UnsentEnd] = 0;
    return unsent;
  }

  /** Changes whenever bytes come. */
  get heard(): number {
    return this.words[SocketWord.Heard];
  }

  get hasInput(): boolean {
    return this.words[SocketWord.Start] !== this.words[SocketWord.End];
  }

  /** Where the input ends in `buffer`. */
  get end(): number {
    return INPUT + this.words[SocketWord.End];
  }

  /**
   * Reads what has come, and returns whether anything had. Whole frames must have been consumed. It stops `ahead`
   * bytes after a frame that has begun.
   */
  read(ahead = LONGEST): boolean {
    const { frame, words } = this;
    const begun = this.hasInput && !this.peek() && frame.opcode !== FrameOpcode.Unknown;
    const missing = begun ? frame.end - this.end : 0;
    // While little of a long frame is here, it moves to where its data is aligned and the buffer is in the cache.
    if (missing > AHEAD && this.end - frame.start <= AHEAD) this.moveInput((words[SocketWord.Start] - frame.start) & 7);
    const most = Math.min(missing + (missing > AHEAD ? AHEAD : ahead), LONGEST);
    const bytes = this.receive(this.buffer.bytes, this.makeRoom(), most);
    this.words[SocketWord.End] += bytes;
    return bytes > 0;
  }

  /** Adds bytes that the event loop has read: less than a longest frame. */
  append(bytes: Uint8Array, length: number): void {
    copyBytes(this.buffer.bytes, this.makeRoom(), bytes, 0, length);
    this.words[SocketWord.End] += length;
    this.words[SocketWord.Heard]++;
  }

  /** Whether the next frame is here in full, or is known to be invalid. */
  peek(): boolean {
    return this.frame.read(this.buffer.view, INPUT + this.words[SocketWord.Start], this.end, MAX_FRAME);
  }

  /** Passes the frame that `peek` found, whose bytes stay until the next read. From `rest` on, they are a frame still. */
  consume(rest = this.frame.end): void {
    const { words, frame } = this;
    const next =
      rest === frame.end ? rest : prependHeader(this.buffer.view, rest, frame.end, FrameOpcode.Binary, false);
    words[SocketWord.Start] = next - INPUT;
    if (!this.hasInput) words[SocketWord.Start] = words[SocketWord.End] = 0;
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
    this.words[SocketWord.Start] =
      prependHeader(this.buffer.view, start, end - bytes, FrameOpcode.Binary, false) - INPUT;
    this.words[SocketWord.End] = at - INPUT;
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
    copyBytes(this.buffer.bytes, UNSENT + this.words[SocketWord.UnsentEnd], bytes, start, end - start);
    this.words[SocketWord.UnsentEnd] += end - start;
  }

  private receive(target: Uint8Array, at: number, most: number): number {
    // Node reports an empty socket by throwing, and the stack is most of what that costs.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      const bytes = readSync(this.descriptor, target, at, most, null);
      if (bytes === 0) this.broken = true;
      else this.words[SocketWord.Heard]++;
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
    this.buffer.bytes.copyWithin(INPUT + to, INPUT + words[SocketWord.Start], this.end);
    words[SocketWord.End] += to - words[SocketWord.Start];
    words[SocketWord.Start] = to;
  }
}
