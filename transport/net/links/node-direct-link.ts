import { Socket, type SocketConstructorOpts } from "node:net";
import { copyBytes } from "../../copy/bytes.js";
import { FrameBuffer, HEADROOM, MAX_FRAME } from "../protocol/records.js";
import { CLOSE_CODE, closeReason, closeText, Opcode, prependHeader, Reassembly } from "../protocol/websocket-frame.js";
import { FAREWELL_MS, Link } from "./link.js";
import { DirectSocket } from "./node-direct-socket.js";
import { NodeLink } from "./node-link.js";
import { Poller } from "./poller.js";

/** The part of Node's TCP handle that is used here. */
interface Handle {
  readonly fd: number;
  readStart(): number;
  readStop(): number;
}

export interface DirectPolicy {
  /** Whether images may borrow the socket now. */
  readonly mayLend: () => boolean;
  /** Whether to poll for the next frame, instead of going back to the event loop. */
  readonly mayPoll: () => boolean;
}

/** How long the progress thread polls for one frame, and how long for all before it returns to its event loop. */
const PATIENCE_MS = 0.15;
const SLICE_MS = 1;

/** What the event loop reads lands here. The rest of a longer frame is read straight into its socket's buffer. */
const landing = new Uint8Array(2 ** 16);

/**
 * The progress thread's side of a direct socket. It continues the WebSocket stream that `ws` began, without
 * allocating. To send on one that may be lent, ask `hasRoom` first and call `tend` afterwards.
 */
export class DirectLink extends Link {
  private readonly stream: Socket;
  private readonly poller: Poller;
  private readonly fragments = new Reassembly(MAX_FRAME);
  /** Whether this thread owns the socket, and whether it has used it since it last chose to lend or to listen. */
  private held = true;
  private used = false;
  private reading = false;
  private lastHeard = 0;

  /** Replaces `link`, which has no handlers. Returns null, and leaves it alone, unless it is on plain, idle TCP. */
  static takeOver(link: Link, memory: Uint8Array, policy: DirectPolicy): DirectLink | null {
    if (!(link instanceof NodeLink)) return null;
    const old = link.idleSocket as { _handle?: Partial<Handle> | null } | null;
    const handle = old?._handle;
    if (!old || "encrypted" in old || (handle?.fd ?? -1) < 0 || !handle?.readStart || !handle.readStop) return null;
    old._handle = null;
    const direct = new DirectLink(new DirectSocket(memory), handle as Handle, link.dialed, policy);
    link.start(
      (early) => direct.received(early),
      () => undefined,
    );
    link.destroy();
    direct.watch(...link.limits);
    return direct;
  }

  private constructor(
    private readonly socket: DirectSocket,
    private readonly handle: Handle,
    private readonly masked: boolean,
    private readonly policy: DirectPolicy,
  ) {
    super();
    socket.open(handle.fd);
    this.poller = new Poller(socket, policy.mayPoll);
    // Only a new Socket can be given a buffer to read into.
    const onread = { buffer: landing, callback: (length: number) => this.landed(length) };
    this.stream = new Socket({ handle, onread, pauseOnCreate: true } as SocketConstructorOpts);
    for (const event of ["end", "error", "close"]) this.stream.on(event, () => this.ended(closeReason()));
    this.listen(true);
  }

  get buffered(): number {
    return this.stream.writableLength;
  }

  /** False also while an image has the socket. It rings the doorbell when it has done. */
  override hasRoom(): boolean {
    return this.claim() && super.hasRoom();
  }

  override sendFrom(buffer: FrameBuffer, start: number, end: number): void {
    if (this.closed) return;
    this.spoke = true;
    this.transmit(buffer, start, end, Opcode.Binary);
  }

  /** Goes on after a send, or after an image has returned the socket. With `look`, also reads one that is lent. */
  tend(look: boolean): void {
    if (this.closed || !(look || (this.held ? this.used : this.socket.returned)) || !this.claim()) return;
    this.parse();
    if (look && !this.reading && !this.closed && this.socket.read()) this.parse();
    this.lendOrListen();
  }

  protected write(payload: Uint8Array, opcode = Opcode.Binary): void {
    // Only a heartbeat can find the socket with an image, whose own frames do as well.
    if (!this.claim()) return;
    const buffer = new FrameBuffer(Buffer.concat([new Uint8Array(HEADROOM), payload]));
    this.transmit(buffer, HEADROOM, buffer.bytes.length, opcode);
  }

  protected override tick(): void {
    this.tend(true);
    if (this.lastHeard !== this.socket.heard) this.heard();
    this.lastHeard = this.socket.heard;
    if (!this.closed) super.tick();
    this.tend(false);
  }

  protected shut(reason: string, gently: boolean, patience = FAREWELL_MS): void {
    // Closing the descriptor under an image could let it write to a reused one. But the image's thread may have
    // been terminated, so the wait for it is bounded.
    if (!this.claim()) {
      this.socket.open(-1);
      if (patience > 0) return void setTimeout(() => this.shut(reason, gently, patience - 1), 1).unref();
    }
    if (!gently || !this.held) return void this.stream.destroy();
    this.write(Uint8Array.of(CLOSE_CODE >> 8, CLOSE_CODE & 0xff, ...Buffer.from(closeText(reason))), Opcode.Close);
    this.listen(true);
    this.stream.end();
    setTimeout(() => this.stream.destroy(), FAREWELL_MS).unref();
  }

  private transmit({ view, bytes }: FrameBuffer, start: number, end: number, opcode: Opcode): void {
    if (this.stream.destroyed) return;
    let at = prependHeader(view, start, end, opcode, this.masked);
    if (this.buffered === 0) at = this.socket.write(bytes, at, end);
    if (at < end) this.enqueue(bytes.subarray(at, end));
  }

  private enqueue(bytes: Uint8Array): void {
    const copy = Buffer.allocUnsafe(bytes.length);
    copyBytes(copy, 0, bytes, 0, bytes.length);
    this.stream.write(copy, () => {
      this.lendOrListen();
      if (!this.closed) this.onDrain();
    });
  }

  private claim(): boolean {
    if (!this.held && !this.socket.reclaim()) return false;
    this.held = this.used = true;
    if (this.socket.hasUnsent) this.enqueue(this.socket.takeUnsent());
    return true;
  }

  /** Lends the socket if nothing is under way on it. While it is lent, the event loop must not read it. */
  private lendOrListen(): void {
    const { socket, stream } = this;
    if (this.closed || !this.held || stream.destroyed) return;
    if (socket.broken) return this.ended(closeReason());
    const lend = this.buffered === 0 && stream.errored === null && !socket.hasInput && this.policy.mayLend();
    this.listen(!lend);
    this.used = false;
    this.held = !lend;
    if (lend) socket.lend();
  }

  private listen(reading: boolean): void {
    if (reading === this.reading) return;
    this.reading = reading;
    if (reading) this.handle.readStart();
    else this.handle.readStop();
  }

  private landed(length: number): boolean {
    const { socket, policy } = this;
    if (this.closed) return true;
    this.parse();
    socket.append(landing, length);
    this.parse();
    if (length === landing.length && socket.hasInput && !this.closed && socket.read()) this.parse();
    const deadline = performance.now() + SLICE_MS;
    while (!this.closed && policy.mayPoll() && performance.now() < deadline && this.poller.poll(PATIENCE_MS)) {
      this.parse();
    }
    this.lendOrListen();
    return true;
  }

  /** Acts on the WebSocket frames that have come in full. */
  private parse(): void {
    const { socket, fragments } = this;
    const { frame, buffer } = socket;
    while (!this.closed && socket.peek()) {
      const { opcode, start, end } = frame;
      if (opcode === Opcode.Invalid) return this.refuse("not a binary message, or too long");
      frame.unmask(buffer.bytes);
      socket.consume();
      if (opcode >= Opcode.Close) this.control(opcode, Buffer.from(buffer.bytes.subarray(start, end)));
      else if (opcode === Opcode.Binary && frame.final && !fragments.open) this.receivedIn(buffer, start, end);
      else if (!fragments.add(frame, buffer.bytes)) this.refuse("a fragment out of turn, or too long a message");
      else if (!fragments.open) this.received(fragments.message);
    }
  }

  private control(opcode: Opcode, payload: Buffer): void {
    if (opcode === Opcode.Ping) this.write(payload, Opcode.Pong);
    if (opcode !== Opcode.Close) return;
    this.write(payload, Opcode.Close);
    this.ended(closeReason(payload.length < 2 ? 0 : payload.readUInt16BE(), payload.toString("utf8", 2)));
  }
}
