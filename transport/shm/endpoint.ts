import { Matching, Packet, Ring } from "../../assembly/port.js";
import type { Patience } from "../memory/data-path.js";
import { imageName } from "../memory/image-names.js";
import type { Views } from "../memory/views.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { Status, type Control } from "./control.js";
import { forEachFragment } from "./fragments.js";
import type { Inbox } from "./inbox.js";
import { LocalProcess } from "./local-process.js";
import type { MappedCalls } from "./mapping.js";
import type { Content, Envelope, MessageSink } from "./message.js";
import type { ProcessMemory } from "./process-memory.js";
import type { OnFault, RemoteSegment, Wire } from "./remote-segment.js";
import { SharedSegment } from "./shared-segment.js";
import { Waiter, type WaitHooks } from "./waiter.js";

export const PIECE: number = Ring.Piece;

/** One image's end of the transport. This is the only place that chooses between shared memory and the wire. */
export class Endpoint implements MessageSink, Patience {
  readonly process: LocalProcess;
  readonly control: Control;
  readonly memory: WasmMemory;
  readonly inbox: Inbox;
  readonly waiter: Waiter;
  /** Takes the messages that the inbox's kernels leave to JavaScript. It must be set before the first wait. */
  messages!: MessageSink;
  /** Takes the wire's replies. */
  replies!: MessageSink;
  /** Runs before packets are taken in, for a client that has receives of which the matcher has yet to hear. */
  beforePump: (() => void) | null = null;
  private readonly wire: Wire | null;
  private readonly arrival: Envelope = { context: 0, from: 0, tag: 0, epoch: 0, total: 0 };

  constructor(
    memory: ProcessMemory,
    readonly image: number,
    spin: number,
    hooks: WaitHooks,
    readonly onFault: OnFault,
    connect?: (endpoint: Endpoint) => Wire,
    calls?: MappedCalls,
  ) {
    this.process = new LocalProcess(memory, image, calls);
    this.control = this.process.control;
    this.memory = this.process.memory(image);
    this.inbox = this.process.inbox(image);
    this.waiter = new Waiter(this, spin, hooks, connect !== undefined);
    this.inbox.memory.patience = this;
    this.wire = connect?.(this) ?? null;
  }

  /** In reach the segment must be open. Across the wire its owner checks that, at each operation. */
  segment(image: number, slot: number, generation: number): RemoteSegment {
    if (this.wire === null || this.process.has(image)) return new SharedSegment(this.process, image, slot);
    return this.wire.segment(image, slot, generation);
  }

  /**
   * Sends a message, and returns when `content` may be reused. One for an image that has ended is dropped. With
   * `ordered`, fences and quiets treat it as they do a put.
   */
  send(image: number, envelope: Envelope, content: Content, ordered: boolean): void {
    if (this.wire !== null && !this.process.has(image)) return this.wire.send(image, envelope, content, ordered);
    const { total } = envelope;
    if (total > PIECE || !this.push(image, envelope, content, 0, total)) this.sendPieces(image, envelope, content);
  }

  /** Empties the inbox. Every wait does this, so that a blocked image never blocks a sender. */
  pump(): void {
    const { inbox, arrival } = this;
    const { memory, port } = inbox;
    this.beforePump?.();
    for (let packet; (packet = memory.kernels.sortPackets(port) >>> 0) !== 0;) {
      inbox.open(packet, arrival);
      this.accept(arrival, memory, packet + Packet.Body, memory.words[(packet + Packet.Length) >>> 2]);
      memory.kernels.popPacket(port);
      this.wakeWriters();
    }
    this.wakeWriters();
  }

  /** Call this after any kernel that may have stepped over packets. */
  wakeWriters(): void {
    if (this.inbox.madeRoom()) this.control.wakeAll();
  }

  linger(round: number): boolean {
    return this.waiter.linger(round);
  }

  /** Whether all that has reached this process is sorted. Only then does an ended sender's silence mean anything. */
  get settled(): boolean {
    return !this.control.hasBacklog(this.image) && this.inbox.peek() === 0;
  }

  accept(envelope: Envelope, source: Views, at: number, length: number): void {
    this.waiter.activity++;
    (envelope.context === Matching.Replies ? this.replies : this.messages).accept(envelope, source, at, length);
  }

  /** Whether an operation may still be under way. In one memory none ever is. */
  get busy(): boolean {
    return this.wire !== null && this.wire.busy;
  }

  /** Says that a signal will follow the next transfer, so that across the wire the two are one message. */
  hold(): void {
    this.wire?.hold();
  }

  /** Returns when earlier puts to `image`, or with -1 to all images, have arrived. */
  quiet(image: number): void {
    if (image < 0) this.wire?.completeAll(-1);
    else this.wire?.complete(this.process.placement.processOf(image));
  }

  /**
   * Orders all earlier operations before the next one, which goes to `image` (-1: to several). Those that
   * share its connection need no wait.
   */
  fence(image: number): void {
    this.wire?.completeAll(image < 0 ? -1 : this.process.placement.processOf(image));
  }

  /** Returns when no started get is under way. Their faults stay with their requests. */
  awaitGets(): void {
    if (this.wire?.busy) this.wire.awaitGets();
  }

  /** Returns when all that this image has sent, messages included, has arrived. */
  drain(): void {
    this.wire?.drain();
  }

  private push(image: number, envelope: Envelope, content: Content, start: number, length: number): boolean {
    return (
      this.control.status[image] !== Status.Running || this.process.inbox(image).push(envelope, content, start, length)
    );
  }

  private sendPieces(image: number, envelope: Envelope, content: Content): void {
    forEachFragment(envelope.total, PIECE, (start, end) => {
      const push = (): boolean => this.push(image, envelope, content, start, end - start);
      if (!push()) this.waiter.until(push, () => `for room at ${imageName(image)}`);
    });
  }
}
