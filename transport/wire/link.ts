/** The longest message that a link carries. */
export const MAX_MESSAGE = 2 ** 24;
/** Milliseconds without a byte from the other end, after which a link closes. */
export const DEFAULT_SILENCE = 10_000;

const BEATS_PER_SILENCE = 4;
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
export type OnClose = (reason: string) => void;

/**
 * An ordered stream of binary messages, both ways. Empty messages are heartbeats, which the link itself sends and
 * swallows, from its thread's event loop.
 */
export abstract class Link {
  closed = false;
  /** Called when `buffered` may have fallen. */
  onDrain: () => void = () => undefined;
  /** The time limit that `watch` was given, and the time between heartbeats. */
  silence = 0;
  beat = 0;
  private onMessage: OnMessage | null = null;
  private onClose: OnClose | null = null;
  private early: Uint8Array[] = [];
  private reason: string | null = null;
  private timer: ReturnType<typeof setInterval> | undefined;
  private quietTicks = 0;
  private spoke = false;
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
    this.onMessage = onMessage;
    this.onClose = onClose;
    while (this.onMessage === onMessage && this.early.length > 0) onMessage(this.early.shift()!);
    if (this.reason !== null && this.onClose === onClose) this.report(this.reason);
  }

  /** Keeps what comes for the next `start`. */
  hold(): void {
    this.onMessage = this.onClose = null;
  }

  /** `bytes` must not be empty or lie in shared memory, and belongs to the link from now on. */
  send(bytes: Uint8Array): void {
    if (this.closed) return;
    this.spoke = true;
    this.write(bytes);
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
    this.silence = silence;
    this.beat = Math.min(silence, peerSilence) / BEATS_PER_SILENCE;
    this.lastTick = performance.now();
    this.timer = setInterval(() => this.tick(), this.beat);
  }

  protected received(bytes: Uint8Array): void {
    if (this.closed) return;
    this.heard();
    if (bytes.length === 0) return this.answerBeat();
    if (this.onMessage === null) this.early.push(new Uint8Array(bytes));
    else this.onMessage(bytes);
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

  /** Makes this object inert, and leaves the connection alone. */
  protected stop(): void {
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
  private tick(): void {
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
