import { Socket, type SocketConstructorOpts } from "node:net";
import { copyBytes } from "../../copy/bytes.js";
import { FrameBuffer, HEADROOM, MAX_FRAME } from "../protocol/records.js";
import {
  CLOSE_CODE,
  closeReason,
  closeText,
  FrameOpcode,
  prependHeader,
  Reassembly,
} from "../protocol/websocket-frame.js";
import { FAREWELL_MS, Link } from "./link.js";
import { DirectSocket } from "./node-direct-socket.js";
import { NodeLink } from "./node-link.js";

/** The part of Node's TCP handle that is used here. */
interface TcpHandle {
  readonly fd: number;
  readStart(): number;
  readStop(): number;
}

/** Whoever decides which thread reads the direct sockets. */
export interface ReadOwnership {
  /** Whether the images have the turn to read. */
  readonly lent: boolean;
  /** Asks for the turn. Returns false if an image is using it. */
  recall(): boolean;
  /** The event loop has read from a socket. */
  afterInput(): void;
}

/** What the event loop reads lands here. The rest of a longer frame is read straight into its socket's buffer. */
const landing = new Uint8Array(2 ** 16);

/** The progress thread's side of a direct socket. It continues the WebSocket stream that `ws` began, without allocating. */
export class DirectLink extends Link {
  private readonly stream: Socket;
  private readonly fragments = new Reassembly(MAX_FRAME);
  /** Whole WebSocket frames that found an image writing. */
  private waiting: Uint8Array[] = [];
  private waitingBytes = 0;
  private reading = false;
  private lastHeard = 0;

  /** Replaces `link`, which has no handlers. Returns null, and leaves it alone, unless it is on plain, idle TCP. */
  static takeOver(link: Link, memory: Uint8Array, ownership: ReadOwnership): DirectLink | null {
    if (!(link instanceof NodeLink)) return null;
    const old = link.idleSocket as { _handle?: Partial<TcpHandle> | null } | null;
    const handle = old?._handle;
    if (!old || "encrypted" in old || (handle?.fd ?? -1) < 0 || !handle?.readStart || !handle.readStop) return null;
    old._handle = null;
    const direct = new DirectLink(new DirectSocket(memory), handle as TcpHandle, link.dialed, ownership);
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
    private readonly handle: TcpHandle,
    private readonly masked: boolean,
    private readonly ownership: ReadOwnership,
  ) {
    super();
    socket.open(handle.fd, masked);
    // Only a new Socket can be given a buffer to read into.
    const onread = { buffer: landing, callback: (length: number) => this.landed(length) };
    this.stream = new Socket({ handle, onread, pauseOnCreate: true } as SocketConstructorOpts);
    for (const event of ["end", "error", "close"]) this.stream.on(event, () => this.ended(closeReason()));
    handle.readStop();
  }

  get buffered(): number {
    return this.stream.writableLength + this.waitingBytes;
  }

  /** Whether it has done with its socket's memory. */
  get gone(): boolean {
    return this.closed && this.stream.closed;
  }

  /** Whether images could go on reading from where this thread is. */
  get lendable(): boolean {
    return this.closed || (this.socket.shared && !this.fragments.open);
  }

  /** From now on images use the socket too. */
  share(): void {
    this.socket.shared = true;
    this.tend();
  }

  /** Images that poll a full socket go on writing to it, with fewer copies than this thread would make. */
  override hasRoom(): boolean {
    return super.hasRoom() && !(this.ownership.lent && this.socket.hasUnsent);
  }

  override sendFrom(buffer: FrameBuffer, start: number, end: number): void {
    if (this.closed) return;
    this.spoke = true;
    this.transmit(buffer, start, end, FrameOpcode.Binary);
  }

  /** Goes on with the writing that an image has handed over, or has left undone. */
  tend(): void {
    const { socket } = this;
    if (this.closed || (socket.writer.offered && (this.ownership.lent || !socket.hasUnsent))) return;
    if (this.claim()) this.release();
  }

  /** Whether the event loop reads the socket. It starts with what the images have left. */
  listen(reading: boolean): void {
    if (reading === this.reading || this.closed) return;
    this.reading = reading;
    if (!reading) return void this.handle.readStop();
    this.handle.readStart();
    this.parse();
  }

  protected write(payload: Uint8Array, opcode = FrameOpcode.Binary): void {
    const buffer = new FrameBuffer(Buffer.concat([new Uint8Array(HEADROOM), payload]));
    this.transmit(buffer, HEADROOM, buffer.bytes.length, opcode);
  }

  protected override tick(): void {
    if (this.lastHeard !== this.socket.heard) this.heard();
    this.lastHeard = this.socket.heard;
    super.tick();
  }

  protected shut(reason: string, gently: boolean, patience = FAREWELL_MS): void {
    this.socket.shared = false;
    // Closing the descriptor under an image could let it use a reused one. But the image's thread may have been
    // terminated, so the wait for it is bounded.
    const free = this.claim() && this.ownership.recall();
    if (!free && patience > 0) return void setTimeout(() => this.shut(reason, gently, patience - 1), 1).unref();
    if (!gently || !free) return void this.stream.destroy();
    this.write(Uint8Array.of(CLOSE_CODE >> 8, CLOSE_CODE & 0xff, ...Buffer.from(closeText(reason))), FrameOpcode.Close);
    if (!this.reading && !this.stream.destroyed) this.handle.readStart();
    this.stream.end();
    setTimeout(() => this.stream.destroy(), FAREWELL_MS).unref();
  }

  private transmit(buffer: FrameBuffer, start: number, end: number, opcode: FrameOpcode): void {
    if (this.stream.destroyed) return;
    const held = this.claim();
    if (held && this.buffered === 0) {
      this.socket.send(buffer, start, end, opcode);
      if (this.socket.hasUnsent) this.enqueue(copyOf(this.socket.takeUnsent()));
      return this.release();
    }
    const frame = copyOf(buffer.bytes.subarray(prependHeader(buffer.view, start, end, opcode, this.masked), end));
    if (held) return this.enqueue(frame);
    this.waiting.push(frame);
    this.waitingBytes += frame.length;
  }

  private enqueue(bytes: Uint8Array): void {
    this.stream.write(bytes, () => {
      this.tend();
      if (!this.closed) this.onDrain();
    });
  }

  /** Takes the turn to write, and queues what had to wait for it. If an image has it, that will ring afterwards. */
  private claim(): boolean {
    if (!this.socket.writer.claim()) return false;
    if (this.socket.hasUnsent) this.enqueue(copyOf(this.socket.takeUnsent()));
    if (this.waiting.length === 0) return true;
    for (const frame of this.waiting) this.enqueue(frame);
    this.waiting = [];
    this.waitingBytes = 0;
    return true;
  }

  private release(): void {
    if (this.buffered === 0 && this.socket.shared && this.stream.errored === null) this.socket.writer.offer();
  }

  private landed(length: number): boolean {
    const { socket } = this;
    if (this.closed) return true;
    socket.append(landing, length);
    this.parse();
    if (length === landing.length && socket.hasInput && !this.closed && socket.read()) this.parse();
    if (socket.broken) this.ended(closeReason());
    this.ownership.afterInput();
    return true;
  }

  /** Acts on the WebSocket frames that have come in full. */
  private parse(): void {
    const { socket, fragments } = this;
    const { frame, buffer } = socket;
    while (!this.closed && socket.peek()) {
      const { opcode, start, end } = frame;
      if (opcode === FrameOpcode.Invalid) return this.refuse("not a binary message, or too long");
      frame.unmask(buffer.bytes);
      socket.consume();
      if (opcode >= FrameOpcode.Close) this.control(opcode, Buffer.from(buffer.bytes.subarray(start, end)));
      else if (opcode === FrameOpcode.Binary && frame.final && !fragments.open) this.receivedIn(buffer, start, end);
      else if (!fragments.add(frame, buffer.bytes)) this.refuse("a fragment out of turn, or too long a message");
      else if (!fragments.open) this.received(fragments.message);
    }
  }

  private control(opcode: FrameOpcode, payload: Buffer): void {
    if (opcode === FrameOpcode.Ping) this.write(payload, FrameOpcode.Pong);
    if (opcode !== FrameOpcode.Close) return;
    this.write(payload, FrameOpcode.Close);
    this.ended(closeReason(payload.length < 2 ? 0 : payload.readUInt16BE(), payload.toString("utf8", 2)));
  }
}

function copyOf(bytes: Uint8Array): Uint8Array {
  const copy = Buffer.allocUnsafe(bytes.length);
  copyBytes(copy, 0, bytes, 0, bytes.length);
  return copy;
}
