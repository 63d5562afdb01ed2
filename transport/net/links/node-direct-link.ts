import { Socket, type SocketConstructorOpts } from "node:net";
import { copyBytes } from "../../copy/bytes.js";
import { CLOSE_CODE, closeReason, closeText, FAREWELL_MS } from "../protocol/close-frame.js";
import { Link, type LaneHost, type Lendable } from "./link.js";
import { DirectSocket, Poller } from "./node-direct-socket.js";
import { HEADROOM, FrameBuffer } from "../protocol/records.js";
import { Opcode, prependHeader } from "../protocol/websocket-frame.js";

/** The part of Node's TCP handle that is used here. */
export interface Handle {
  readonly fd: number;
  readStart(): number;
  readStop(): number;
}

/** How long the progress thread polls for the next frame, and how long it may keep from its event loop by that. */
const PATIENCE_MS = 0.15;
const SLICE_MS = 1;

/** What the event loop reads lands here. The rest of a longer frame is read straight into its lane. */
const landing = new Uint8Array(2 ** 16);

/** The handle of a plain socket, if it is of the kind that this file expects. */
export function handleOf(socket: Socket): Handle | null {
  const handle = (socket as { _handle?: Partial<Handle> })._handle;
  const usable = !("encrypted" in socket) && (handle?.fd ?? -1) >= 0 && handle?.readStart && handle.readStop;
  return usable ? (handle as Handle) : null;
}

/**
 * The progress thread's side of a lane. It takes a socket over from `ws` after the handshake, and goes on with the
 * same WebSocket stream without allocating. While it has lent the lane, the event loop does not watch the socket.
 */
export class DirectLink extends Link implements Lendable {
  private readonly lane: DirectSocket;
  private readonly socket: Socket;
  private readonly poller = new Poller();
  private held = true;
  private reading = false;
  private delivering = false;
  private lastHeard = 0;
  /** Whole WebSocket frames that wait for an image to give the lane back. */
  private queue: Uint8Array[] = [];
  private queued = 0;

  constructor(
    old: Socket,
    private readonly handle: Handle,
    private readonly masked: boolean,
    private readonly host: LaneHost,
  ) {
    super();
    this.lane = new DirectSocket(host.share, host.index);
    this.lane.open(handle.fd);
    (old as { _handle?: null })._handle = null;
    old.destroy();
    // Only a new socket can be given a buffer to read into.
    const onread = { buffer: landing, callback: (length: number) => this.landed(length) };
    this.socket = new Socket({ handle, onread, pauseOnCreate: true } as SocketConstructorOpts);
    for (const event of ["end", "error", "close"]) this.socket.on(event, () => this.ended(closeReason(0, "")));
    this.listen(true);
  }

  get buffered(): number {
    return this.queued + this.socket.writableLength;
  }

  override sendFrom(buffer: FrameBuffer, start: number, end: number): void {
    if (this.closed) return;
    this.spoke = true;
    this.transmit(buffer, start, end, Opcode.Binary);
    if (!this.delivering) this.settle();
  }

  tend(look: boolean): void {
    if (this.closed || (!look && (this.held ? this.reading && !this.lane.hasInput : !this.lane.returned))) return;
    if (!this.claim()) return;
    this.deliver();
    if (look && !this.reading && !this.closed && this.lane.read()) this.deliver();
    this.settle();
    if (!this.closed) this.onDrain();
  }

  protected write(bytes: Uint8Array): void {
    this.transmitCopy(bytes, Opcode.Binary);
    if (!this.delivering) this.settle();
  }

  protected override tick(): void {
    this.tend(true);
    if (this.lastHeard !== this.lane.heard) this.heard();
    this.lastHeard = this.lane.heard;
    if (!this.closed) super.tick();
  }

  protected shut(reason: string, gently: boolean, patience = FAREWELL_MS): void {
    // The descriptor must not be closed, and so perhaps reused, under an image; but its thread may have been ended.
    if (!this.claim()) {
      this.lane.open(-1);
      if (patience > 0) return void setTimeout(() => this.shut(reason, gently, patience - 1), 1).unref();
    }
    if (!gently || !this.held) return void this.socket.destroy();
    this.transmitCopy(
      Uint8Array.of(CLOSE_CODE >> 8, CLOSE_CODE & 0xff, ...Buffer.from(closeText(reason))),
      Opcode.Close,
    );
    this.listen(true);
    this.socket.end();
    setTimeout(() => this.socket.destroy(), FAREWELL_MS).unref();
  }

  private transmitCopy(payload: Uint8Array, opcode: Opcode): void {
    const buffer = new FrameBuffer(new Uint8Array(HEADROOM + payload.length));
    buffer.bytes.set(payload, HEADROOM);
    this.transmit(buffer, HEADROOM, buffer.bytes.length, opcode);
  }

  private transmit({ view, bytes }: FrameBuffer, start: number, end: number, opcode: Opcode): void {
    let at = prependHeader(view, start, end, opcode, this.masked);
    if (!this.claim()) {
      this.queue.push(copyOf(bytes, at, end));
      this.queued += end - at;
      return;
    }
    if (this.socket.destroyed) return;
    if (this.socket.writableLength === 0) at += this.lane.write(bytes, at, end);
    if (at < end) this.socket.write(copyOf(bytes, at, end), this.written);
  }

  private readonly written = (): void => {
    this.settle();
    if (!this.closed) this.onDrain();
  };

  private claim(): boolean {
    if (this.held) return true;
    if (!this.lane.reclaim()) return false;
    this.held = true;
    const unsent = this.lane.takeUnsent();
    if (unsent !== null) this.socket.write(copyOf(unsent, 0, unsent.length), this.written);
    for (const frame of this.queue) this.socket.write(frame, this.written);
    this.queue = [];
    this.queued = 0;
    return true;
  }

  /** Lends the lane if nothing is under way on it, and otherwise listens. */
  private settle(): void {
    const { lane, socket } = this;
    if (this.closed || !this.held || socket.destroyed) return;
    if (lane.broken) return this.ended(closeReason(0, ""));
    const lend = socket.writableLength === 0 && socket.errored === null && !lane.hasInput && this.host.mayLend();
    this.listen(!lend);
    if (!lend) return;
    this.held = false;
    lane.lend();
  }

  private listen(reading: boolean): void {
    if (reading === this.reading) return;
    this.reading = reading;
    if (reading) this.handle.readStart();
    else this.handle.readStop();
  }

  private landed(length: number): boolean {
    const { lane, host } = this;
    if (this.closed) return true;
    this.deliver();
    lane.append(landing, length);
    this.deliver();
    if (length === landing.length && lane.hasInput && !this.closed && lane.read()) this.deliver();
    if (host.mayPoll()) {
      const deadline = performance.now() + SLICE_MS;
      while (!this.closed && this.poller.poll(lane, PATIENCE_MS, host.mayPoll)) {
        this.deliver();
        if (!host.mayPoll() || performance.now() > deadline) break;
      }
    }
    this.settle();
    return true;
  }

  private deliver(): void {
    const { lane } = this;
    const { frame, buffer } = lane;
    this.delivering = true;
    while (!this.closed && lane.peek()) {
      if (frame.opcode === Opcode.Invalid) return this.ended("a bad frame: not a whole binary message, or too long");
      const { start, end } = frame;
      frame.unmask(buffer.bytes);
      lane.consume();
      if (frame.opcode === Opcode.Binary) this.receivedIn(buffer, start, end);
      else
        this.ended(
          closeReason(end - start < 2 ? 0 : buffer.view.getUint16(start), textOf(buffer.bytes, start + 2, end)),
        );
    }
    this.delivering = false;
  }
}

function copyOf(bytes: Uint8Array, start: number, end: number): Uint8Array {
  const copy = Buffer.allocUnsafe(end - start);
  copyBytes(copy, 0, bytes, start, end - start);
  return copy;
}

function textOf(bytes: Uint8Array, start: number, end: number): string {
  return Buffer.from(bytes.subarray(start, end)).toString();
}
