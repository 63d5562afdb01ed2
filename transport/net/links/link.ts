import { copyBytes } from "../../copy/bytes.js";
import { FrameBuffer, ProtocolError } from "../protocol/records.js";

/** The longest message that a link carries. */
export const MAX_MESSAGE = 2 ** 24;
/** Milliseconds without a byte from the other end, after which a link closes. */
export const DEFAULT_SILENCE = 10_000;
/** How long a closed link may take to tell the other end. */
export const FAREWELL_MS = 2000;

/** Bytes that may wait in a link before its senders do. */
const HIGH_WATER = 2 ** 20;
const BEATS_PER_SILENCE = 4;
const LONGEST_TIMER = 2 ** 31;
const BEAT = new Uint8Array(0);

/** What a connection is for, in the dialer's words: at most 512 bytes of JSON. "wire" and "relay" are taken. */
export interface Purpose {
  readonly kind: string;
  readonly [detail: string]: unknown;
}

/** Opens an authenticated link, or rejects with an error that says why not. */
export type Dialer = (url: string, purpose: Purpose) => Promise<Link>;

/** `bytes` is valid only during the call. */
export type OnMessage = (bytes: Uint8Array) => void;
/** The same, for a message that lies in [start, end) of a buffer. Either may throw a ProtocolError to end the link. */
export type OnFrame = (buffer: FrameBuffer, start: number, end: number) => void;
export type OnClose = (reason: string) => void;

/**
 * An ordered stream of binary messages, both ways. Empty messages are heartbeats, which the link itself sends and
 * swallows, from its thread's event loop.
 */
export abstract class Link {
  closed = false;
  /** Called when `buffered` may have fallen. */
  onDrain: () => void = () => undefined;
  /** The time limits that `watch` was given. */
  limits: [silence: number, peerSilence: number] = [0, 0];
  /** Whether anything was sent since the last tick. */
  protected spoke = false;
  /** Milliseconds between ticks. */
  private beat = 0;
  private onFrame: OnFrame | null = null;
  private onClose: OnClose | null = null;
  private early: Uint8Array[] = [];
  private reason: string | null = null;
  private timer: ReturnType<typeof setInterval> | undefined;
  private silentTicks = 0;
  private lastTick = 0;

  /** Bytes that were sent and have not left yet. */
  abstract get buffered(): number;
  protected abstract write(bytes: Uint8Array): void;
  /** Ends the connection. With `gently`, what was sent still arrives, and the other end learns the reason. */
  protected abstract shut(reason: string, gently: boolean): void;

  /**
   * Sets the handlers. What came while there were none is handed over first. `onClose` is called once, unless this
   * end closed the link.
   */
  start(onMessage: OnMessage, onClose: OnClose): void {
    this.startFrames(({ bytes }, start, end) => onMessage(bytes.subarray(start, end)), onClose);
  }

  startFrames(onFrame: OnFrame, onClose: OnClose): void {
    this.onFrame = onFrame;
    this.onClose = onClose;
    while (this.onFrame === onFrame && this.early.length > 0) {
      const bytes = this.early.shift()!;
      this.deliver(new FrameBuffer(bytes), 0, bytes.length);
    }
    if (this.reason !== null && this.onClose === onClose) this.report(this.reason);
  }

  /** Keeps what comes for the next `start`. */
  hold(): void {
    this.onFrame = this.onClose = null;
  }

  /** Whether to send more now. If not, `onDrain` says when to ask again. */
  hasRoom(): boolean {
    return this.buffered < HIGH_WATER;
  }

  /** `bytes` must not be empty or lie in shared memory, and belongs to the link from now on. */
  send(bytes: Uint8Array): void {
    if (this.closed) return;
    this.spoke = true;
    this.write(bytes);
  }

  /** Sends bytes that stay the caller's. It may overwrite HEADROOM bytes before them. */
  sendFrom(buffer: FrameBuffer, start: number, end: number): void {
    const copy = new Uint8Array(end - start);
    copyBytes(copy, 0, buffer.bytes, start, copy.length);
    this.send(copy);
  }

  /** Closes the link after what was sent. No handler is called again. */
  close(reason = "closed"): void {
    this.leave(reason, true);
  }

  /** Closes the link at once, and discards what has not left. No handler is called again. */
  destroy(): void {
    this.leave("closed", false);
  }

  /** Sends heartbeats often enough for both ends' time limits, and closes the link after `silence` ms of nothing. */
  watch(silence: number, peerSilence = silence): void {
    if (this.closed) return;
    this.limits = [silence, peerSilence];
    this.beat = Math.min(silence, peerSilence, LONGEST_TIMER) / BEATS_PER_SILENCE;
    this.lastTick = performance.now();
    this.timer = setInterval(() => this.tick(), this.beat);
  }

  protected received(bytes: Uint8Array): void {
    this.receivedIn(new FrameBuffer(bytes), 0, bytes.length);
  }

  protected receivedIn(buffer: FrameBuffer, start: number, end: number): void {
    if (this.closed) return;
    this.heard();
    if (start === end) this.answerBeat();
    else if (this.onFrame === null) this.early.push(new Uint8Array(buffer.bytes.subarray(start, end)));
    else this.deliver(buffer, start, end);
  }

  /** Ends the link for a message that breaks the protocol, and tells both ends why. */
  protected refuse(what: string): void {
    const { onClose } = this;
    this.close(`it refused a bad frame: ${what}`);
    onClose?.(`a bad frame: ${what}`);
  }

  /** Part of a message is a sign of life too. */
  protected heard(): void {
    this.silentTicks = 0;
  }

  /** The other end or the network has ended the connection. */
  protected ended(reason: string): void {
    if (this.closed) return;
    this.stop();
    this.shut(reason, false);
    this.report(reason);
  }

  private deliver(buffer: FrameBuffer, start: number, end: number): void {
    try {
      this.onFrame!(buffer, start, end);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.refuse(error.message);
    }
  }

  private stop(): void {
    this.closed = true;
    clearInterval(this.timer);
  }

  private leave(reason: string, gently: boolean): void {
    this.hold();
    this.early = [];
    if (this.closed) return;
    this.stop();
    this.shut(reason, gently);
  }

  private report(reason: string): void {
    const { onClose } = this;
    this.reason = onClose === null ? reason : null;
    this.onClose = null;
    onClose?.(reason);
  }

  // Ticks are counted, not timed: a thread that was suspended or busy has not listened, and must not blame its peer.
  protected tick(): void {
    this.lastTick = performance.now();
    const [silence] = this.limits;
    if (this.silentTicks++ * this.beat >= silence) return this.ended(`silent for ${silence / 1000} s`);
    if (!this.spoke) this.write(BEAT);
    this.spoke = false;
  }

  // Browsers throttle the timers of a hidden tab but not its messages, so such a tab answers heartbeats instead.
  private answerBeat(): void {
    if (this.beat === 0 || performance.now() - this.lastTick < 1.5 * this.beat) return;
    this.lastTick = performance.now() - this.beat;
    this.write(BEAT);
  }
}
