import { Layout } from "../../copy/layout.js";
import { SIZE } from "../../memory/types.js";
import { Status } from "../../shm/control.js";
import type { LocalProcess } from "../../shm/local-process.js";
import type { Envelope } from "../../shm/message.js";
import { Fault } from "../../shm/remote-segment.js";
import { SharedSegment } from "../../shm/shared-segment.js";
import { decodeRequests, readEnvelope, type Decoded, type Ends } from "../protocol/decode.js";
import {
  BULK,
  CHUNK,
  FrameBuffer,
  HEADROOM,
  isAnswered,
  RecordKind,
  MAX_FRAME,
  MessageBody,
  padded,
  Piece,
  readOperand,
  Reply,
  REPLY,
  writeOperand,
} from "../protocol/records.js";

/** The way back to the process whose requests are being served. */
export interface ReplyPort {
  /** Whether a frame can be sent now. Once true, it stays so until the next one is. */
  ready(): boolean;
  /** The frame has headroom. If `inPlace`, it may go on with `data` in the heap. */
  send(buffer: FrameBuffer, start: number, end: number, data?: Uint8Array): void;
  readonly inPlace?: boolean;
}

/** Takes a fragment of a message to an image of this process, or returns false if it cannot now. */
export type Deliver = (image: number, envelope: Envelope, fragment: Uint8Array) => boolean;

/** Applies other processes' requests to the images of this one. Each thread that reads sockets has its own. */
export class Server {
  /** How many frames of copied replies it has sent. */
  answers = 0;
  private readonly requests: Decoded[] = [];
  private readonly out = new FrameBuffer(new Uint8Array(HEADROOM + MAX_FRAME));
  private used = HEADROOM;
  /** What `open` found, and for which request of this frame. */
  private opened: Decoded | null = null;
  private segment!: SharedSegment;
  private bytes = 0;

  /** `deferred` has two words for each sender: the first fault that it met since its last quiet, and where. */
  constructor(
    private readonly process: LocalProcess,
    private readonly deferred: Int32Array,
    private readonly deliver: Deliver,
  ) {}

  /**
   * Applies a frame up to a request whose reply or message cannot be passed on now, and returns where it stopped. If
   * it throws a ProtocolError, it has applied nothing.
   */
  serve(frame: FrameBuffer, start: number, end: number, ends: Ends, port: ReplyPort): number {
    const count = this.decode(frame, start, end, ends);
    let served = 0;
    this.used = HEADROOM;
    while (served < count && this.apply(frame, this.requests[served], port)) {
      served++;
      if (this.used > CHUNK) this.answer(port);
    }
    this.answer(port);
    return served === count ? end : this.requests[served].start;
  }

  /** For a frame that is one contiguous put, of which only the header need have come: where its data belongs. */
  placeOf(frame: FrameBuffer, start: number, end: number, ends: Ends): Uint8Array | null {
    this.decode(frame, start, end, ends);
    const [request] = this.requests;
    return this.open(request) === 0 && request.high <= this.bytes ? this.bytesOf(request) : null;
  }

  private decode(frame: FrameBuffer, start: number, end: number, ends: Ends): number {
    this.opened = null;
    return decodeRequests(frame.view, start, end, ends, this.requests);
  }

  private answer(port: ReplyPort): void {
    if (this.used === HEADROOM) return;
    this.answers++;
    port.send(this.out, HEADROOM, this.used);
    this.used = HEADROOM;
  }

  private apply(frame: FrameBuffer, request: Decoded, port: ReplyPort): boolean {
    const { kind, to, data, end } = request;
    if (kind === RecordKind.Message) {
      return this.deliver(to, readEnvelope(frame.view, request), frame.bytes.subarray(data + MessageBody.Data, end));
    }
    if (this.used === HEADROOM && isAnswered(kind) && !port.ready()) return false;
    if (kind === RecordKind.Quiet) this.quiet(request);
    else this.access(frame, request, port);
    return true;
  }

  private access(frame: FrameBuffer, request: Decoded, port: ReplyPort): void {
    const { kind, type, op, offset, data, count, layout } = request;
    const fault = this.open(request);
    if (fault !== 0) return this.refuse(request, fault);
    if (layout === null && !request.fill && (kind === RecordKind.Put || kind === RecordKind.Accumulate)) {
      return this.storePieces(frame, request);
    }
    const { segment, out } = this;
    if (request.high > this.bytes || ((segment.address + offset) & (request.alignment - 1)) !== 0) {
      this.refuse(request, Fault.OutOfBounds);
    } else if (kind === RecordKind.Get && layout === null && count * SIZE[type] >= BULK && port.inPlace) {
      port.send(out, HEADROOM, this.reply(request, count * SIZE[type]), this.bytesOf(request));
      this.used = HEADROOM;
    } else if (kind <= RecordKind.Fetch) {
      this.transfer(frame, request);
    } else if (kind === RecordKind.Atomic) {
      const value = readOperand(frame.view, data, type);
      const old = segment.atomic(op, type, offset, value, readOperand(frame.view, data + 8, type));
      writeOperand(out.view, this.reply(request, 8), type, old);
    } else if (kind === RecordKind.Signal) {
      segment.signal(offset);
    } else {
      const { outcome, holder, endings, granted } = segment.lock(offset, op, count);
      const at = this.reply(request, 12 + 4 * granted.length);
      [outcome, holder, endings, ...granted].forEach((word, k) => out.view.setInt32(at + 4 * k, word, true));
    }
  }

  private open(request: Decoded): Fault | 0 {
    const { to, slot, generation } = request;
    if (this.opened?.to === to && this.opened.slot === slot && this.opened.generation === generation) return 0;
    this.opened = null;
    const table = this.process.segments(to);
    const fault = this.process.control.status[to] === Status.Failed ? Fault.Failed : table.fault(slot, generation);
    if (fault !== 0) return fault;
    this.segment = new SharedSegment(this.process, to, slot);
    this.bytes = table.bytes(slot);
    // The image may have given the slot to another segment meanwhile.
    if (table.fault(slot, generation) !== 0) return Fault.Stale;
    this.opened = request;
    return 0;
  }

  private bytesOf({ type, offset, count }: Decoded): Uint8Array {
    return new Uint8Array(this.segment.memory.buffer, this.segment.address + offset, count * SIZE[type]);
  }

  /** A contiguous put or accumulate is a series of one piece. */
  private storePieces(frame: FrameBuffer, request: Decoded): void {
    const { segment, bytes } = this;
    const { view, views } = frame;
    const { byteOffset } = frame.bytes;
    const { kind, type, op, end } = request;
    const size = SIZE[type];
    for (let { offset, count, data } = request; ; data += Piece.Data) {
      if (offset + count * size > bytes) this.refuse(request, Fault.OutOfBounds);
      else if (kind === RecordKind.Put && count === 1) segment.putElement(size, offset, views, byteOffset + data);
      else if (kind === RecordKind.Put)
        segment.put(Layout.contiguous(type, offset, count), 0, frame.elements(type, data, count));
      else segment.accumulate(op, Layout.contiguous(type, offset, count), 0, frame.elements(type, data, count), null);
      if ((data += padded(count * size)) >= end) return;
      offset = view.getUint32(data + Piece.Offset, true);
      count = view.getUint32(data + Piece.Count, true);
    }
  }

  private transfer(frame: FrameBuffer, request: Decoded): void {
    const { kind, type, count, first } = request;
    const layout = request.layout ?? Layout.contiguous(type, request.offset, count);
    const into = isAnswered(kind) ? this.out.elements(type, this.reply(request, count * SIZE[type]), count) : null;
    if (kind === RecordKind.Get) return this.segment.get(layout, first, into!);
    const source = frame.elements(type, request.data, count, request.fill);
    if (kind === RecordKind.Put) this.segment.put(layout, first, source);
    else this.segment.accumulate(request.op, layout, first, source, into);
  }

  private quiet(request: Decoded): void {
    const { deferred } = this;
    const at = 2 * request.from;
    this.reply(request, 0, deferred[at], deferred[at] === 0 ? request.to : deferred[at + 1]);
    deferred[at] = 0;
  }

  private refuse(request: Decoded, fault: Fault): void {
    const { kind, from, to } = request;
    if (isAnswered(kind)) this.reply(request, 0, fault);
    else if (kind !== RecordKind.Signal && fault !== Fault.Failed && this.deferred[2 * from] === 0) {
      this.deferred.set([fault, to], 2 * from);
    }
  }

  /** Adds a reply, and returns where its body goes. */
  private reply(request: Decoded, body: number, fault: Fault | 0 = 0, from = request.to): number {
    const { view } = this.out;
    const at = this.used;
    this.used += padded(Reply.Body + body);
    view.setFloat64(this.used - 8, 0);
    view.setInt32(at, request.kind | REPLY | (fault << 8), true);
    view.setUint32(at + Reply.Length, Reply.Body + body, true);
    view.setUint32(at + Reply.From, from, true);
    view.setUint32(at + Reply.To, request.from, true);
    return at + Reply.Body;
  }
}
