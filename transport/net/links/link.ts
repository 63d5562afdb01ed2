import { copyBytes } from "../../copy/bytes.js";
import { FrameBuffer } from "../protocol/records.js";
import type { WireShare } from "../origin/wire-share.js";

/** The longest message that a link carries. */
export const MAX_MESSAGE = 2 ** 24;
/** Milliseconds without a byte from the other end, after which a link closes. */
export const DEFAULT_SILENCE = 10_000;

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
/** The same, for a message that lies in [start, end) of a sheet. */
export type OnFrame = (buffer: FrameBuffer, start: number, end: number) => void;
export type OnClose = (reason: string) => void;

/** What a link needs to become a lane: a socket that the images of its process can borrow. */
export interface LaneHost {
  readonly share: WireShare;
  readonly index: number;
  readonly mayLend: () => boolean;
  /** Whether to poll for the next frame, instead of going back to the event loop. */
  readonly mayPoll: () => boolean;
}

export interface Lendable extends Link {
  /** Takes the lane up if an image has given it back; with `look`, also if it is only lent, to see what has come. */
  tend(look: boolean): void;
}

/**
 * An ordered stream of binary messages, both ways. Empty messages are heartbeats, which the link itself sends and
 * swallows, from its thread's event loop.
 */
export abstract class Link {
  closed = false;
  /** Called when `buffered` may have fallen. */
  onDrain: () => void = () => undefined;
  protected spoke = false;
  /** The time limit that `watch` was given, and the time between heartbeats. */
  private silence = 0;
  private beat = 0;
  private onFrame: OnFrame | null = null;
  private onClose: OnClose | null = null;
  private early: Uint8Array[] = [];
  private reason: string | null = null;
  private timer: ReturnType<typeof setInterval> | undefined;
  private quietTicks = 0;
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
      onFrame(new FrameBuffer(bytes), 0, bytes.length);
    }
    if (this.reason !== null && this.onClose === onClose) this.report(this.reason);
  }

  /** Keeps what comes for the next `start`. */
  hold(): void {
    this.onFrame = this.onClose = null;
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

  /** A link that takes over from this one, which has no handlers; or null if it cannot become a lane. */
  intoLane?(host: LaneHost): Lendable | null;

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
    this.silence = silence;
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
    else this.onFrame(buffer, start, end);
  }

  /** Part of a message is a sign of life too. */
  protected heard(): void {
    this.quietTicks = 0;
  }

  /** The connection has ended, or must, and not by the wish of this end's user. */
  protected ended(reason: string): void {
    if (this.closed) return;
    this.stop();
    this.shut(reason, false);
    this.report(reason);
  }

  /** Makes this object inert, and leaves the connection to `heir`. */
  protected bequeath(heir: Link): void {
    this.stop();
    heir.early = this.early;
    heir.watch(this.silence, this.beat * BEATS_PER_SILENCE);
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
    if (this.quietTicks++ * this.beat >= this.silence) return this.ended(`silent for ${this.silence / 1000} s`);
    if (!this.spoke) this.write(BEAT);
    this.spoke = false;
  }

  // A hidden tab's timers hardly run, but its messages still come.
  private answerBeat(): void {
    if (this.beat === 0 || performance.now() - this.lastTick < 1.5 * this.beat) return;
    this.lastTick = performance.now() - this.beat;
    this.write(BEAT);
  }
}
