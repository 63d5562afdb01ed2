import { copyBytes } from "../../copy/bytes.js";
import { Status } from "../../shm/control.js";
import type { InboxBacklog } from "../../shm/inbox-backlog.js";
import { Layout } from "../../copy/layout.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { Fault } from "../../shm/remote-segment.js";
import type { SharedSegment } from "../../shm/shared-segment.js";
import { sharedSegment } from "../../shm/twinned-segment.js";
import { LocalBuffer } from "../../copy/local-buffer.js";
import { SIZE } from "../../memory/types.js";
import { decodeRequests, SCALAR_RECORD, type Decoded, type Ends } from "../protocol/decode.js";
import {
  Ask,
  CHUNK,
  HEADROOM,
  Kind,
  MAX_FRAME,
  padded,
  ProtocolError,
  readOperand,
  Reply,
  FrameBuffer,
  writeOperand,
} from "../protocol/records.js";

/** Takes a frame of replies, which is valid only during the call and has headroom. */
export type Answer = (buffer: FrameBuffer, start: number, end: number) => void;

/** A region as it stood when a frame was checked. */
interface Target {
  readonly image: number;
  readonly slot: number;
  readonly generation: number;
  readonly fault: Fault | 0;
  readonly segment: SharedSegment | null;
  readonly bytes: number;
}

/** Applies other processes' requests to the images of this one. */
export class Server {
  /** Whether the last frame had a message or a signal, after which an image is likely to run. */
  roused = false;
  private readonly requests: Decoded[] = [];
  private readonly targets: (Target | null)[] = [];
  /** By sender: the first fault of a put or accumulate since its last flush. */
  private readonly faults = new Map<number, Target>();
  private readonly out = new FrameBuffer(new Uint8Array(HEADROOM + MAX_FRAME));
  private used = HEADROOM;

  constructor(
    private readonly process: LocalProcess,
    private readonly backlog: Pick<InboxBacklog, "deliver">,
  ) {}

  /** Applies all of a frame, or throws a ProtocolError and applies none. */
  serve(buffer: FrameBuffer, start: number, end: number, ends: Ends, answer: Answer): void {
    const { requests, targets } = this;
    const count = decodeRequests(buffer.view, start, end, ends, requests);
    this.locate(count);
    this.roused = false;
    this.used = HEADROOM;
    for (let k = 0; k < count; k++) {
      const request = requests[k];
      if (this.used > CHUNK) this.emit(answer);
      const target = targets[k];
      if (target === null) this.applyToImage(buffer, request);
      else if (target.segment === null) this.refuse(request, target);
      else this.apply(buffer, request, target.segment);
      request.layout = null;
    }
    if (this.used > HEADROOM) this.emit(answer);
  }

  private locate(count: number): void {
    let last: Target | null = null;
    for (let k = 0; k < count; k++) {
      const request = this.requests[k];
      if (request.kind >= Kind.Message) {
        this.targets[k] = null;
        continue;
      }
      const { to, slot, generation } = request;
      if (last === null || last.slot !== slot || last.image !== to || last.generation !== generation) {
        last = this.find(to, slot, generation);
      }
      this.targets[k] = last;
      if (last.segment === null) continue;
      if (request.high > last.bytes) throw new ProtocolError(`byte ${request.high} of a region of ${last.bytes}`);
      if (((last.segment.address + request.offset) & (request.alignment - 1)) !== 0) {
        throw new ProtocolError(`offset ${request.offset} is not aligned`);
      }
    }
  }

  private find(image: number, slot: number, generation: number): Target {
    const segments = this.process.segments(image);
    let fault = this.process.control.status[image] === Status.Failed ? Fault.Failed : segments.fault(slot, generation);
    if (fault === 0) {
      const segment = sharedSegment(this.process, image, slot);
      const bytes = segments.bytes(slot);
      // The image may have given the slot to another region meanwhile.
      fault = segments.fault(slot, generation);
      if (fault === 0) return { image, slot, generation, fault, segment, bytes };
    }
    return { image, slot, generation, fault, segment: null, bytes: 0 };
  }

  private apply(buffer: FrameBuffer, request: Decoded, segment: SharedSegment): void {
    const { kind, type, op, offset, data } = request;
    if (request.repeats > 0) return this.putScalars(buffer, request, segment);
    if (kind <= Kind.Fetch) return this.transfer(buffer, request, segment);
    const { view } = this.out;
    if (kind === Kind.Atomic) {
      const value = readOperand(buffer.view, data, type);
      const old = segment.atomic(op, type, offset, value, readOperand(buffer.view, data + 8, type));
      writeOperand(view, this.reply(request, 0, request.to, 8), type, old);
    } else if (kind === Kind.Signal) {
      this.roused = true;
      segment.signal(offset);
    } else {
      const { outcome, holder, endings, granted } = segment.lock(offset, op, request.count);
      const at = this.reply(request, 0, request.to, 12 + 4 * granted.length);
      [outcome, holder, endings, ...granted].forEach((word, k) => view.setInt32(at + 4 * k, word, true));
    }
  }

  private putScalars(buffer: FrameBuffer, request: Decoded, segment: SharedSegment): void {
    const { view } = buffer;
    const {
      memory: { words },
      address,
    } = segment;
    const size = SIZE[request.type];
    const plain = size >= 4 && this.process.share.geometry.twin === 0;
    for (let k = 0, at = request.at; k <= request.repeats; k++, at += SCALAR_RECORD) {
      request.offset = view.getUint32(at + Ask.Offset, true);
      request.data = at + Ask.Body;
      const to = address + request.offset;
      if (plain && (to & 3) === 0) {
        words[to >>> 2] = view.getInt32(at + Ask.Body, true);
        if (size === 8) words[(to >>> 2) + 1] = view.getInt32(at + Ask.Body + 4, true);
      } else {
        this.transfer(buffer, request, segment);
      }
    }
  }

  private transfer(buffer: FrameBuffer, request: Decoded, segment: SharedSegment): void {
    const { kind, type, offset, count, data, first } = request;
    const bytes = count * SIZE[type];
    if (request.layout === null && kind === Kind.Put && !request.fill && this.process.share.geometry.twin === 0) {
      return copyBytes(segment.memory.bytes, segment.address + offset, buffer.bytes, data, bytes);
    }
    const replyAt = request.asks === 0 ? 0 : this.reply(request, 0, request.to, bytes);
    if (request.layout === null && kind === Kind.Get) {
      return copyBytes(this.out.bytes, replyAt, segment.memory.bytes, segment.address + offset, bytes);
    }
    const layout = request.layout ?? Layout.contiguous(type, offset, count);
    const into = replyAt === 0 ? null : LocalBuffer.inArray(this.out.bytes, Layout.contiguous(type, replyAt, count));
    if (kind === Kind.Get) return segment.get(layout, first, into!);
    const source = LocalBuffer.inArray(buffer.bytes, Layout.row(type, data, count, request.fill ? 0 : SIZE[type]));
    if (kind === Kind.Put) segment.put(layout, first, source);
    else segment.accumulate(request.op, layout, first, source, into);
  }

  private applyToImage(buffer: FrameBuffer, request: Decoded): void {
    const { from, to, data } = request;
    if (request.kind === Kind.Message) {
      this.roused = true;
      const tag = buffer.view.getFloat64(request.at + Ask.Tag, true);
      return this.backlog.deliver(to, from, tag, request.offset, buffer.bytes.subarray(data, data + request.count));
    }
    const faulty = this.faults.get(from);
    if (faulty !== undefined) this.faults.delete(from);
    this.reply(request, faulty?.fault ?? 0, faulty?.image ?? to, 0);
  }

  private refuse(request: Decoded, target: Target): void {
    const { kind, from } = request;
    if (kind === Kind.Put || kind === Kind.Accumulate) {
      if (target.fault !== Fault.Failed && !this.faults.has(from)) this.faults.set(from, target);
    } else if (kind !== Kind.Signal) {
      this.reply(request, target.fault, request.to, 0);
    }
  }

  /** Adds a reply, and returns where its body goes. */
  private reply(request: Decoded, fault: Fault | 0, from: number, body: number): number {
    const { view } = this.out;
    const at = this.used;
    this.used += padded(Reply.Body + body);
    view.setFloat64(this.used - 8, 0);
    view.setInt32(at, request.kind | (fault << 8), true);
    view.setUint32(at + Reply.Length, Reply.Body + body, true);
    view.setUint32(at + Reply.From, from, true);
    view.setUint32(at + Reply.To, request.from, true);
    return at + Reply.Body;
  }

  private emit(answer: Answer): void {
    answer(this.out, HEADROOM, this.used);
    this.used = HEADROOM;
  }
}
