import { Layout } from "../../copy/layout.js";
import { SIZE } from "../../memory/types.js";
import { Status } from "../../shm/control.js";
import type { InboxBacklog } from "../../shm/inbox-backlog.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { Fault } from "../../shm/remote-segment.js";
import type { SharedSegment } from "../../shm/shared-segment.js";
import { sharedSegment } from "../../shm/twinned-segment.js";
import type { Link, OnClose, OnFrame } from "../links/link.js";
import { decodeRequests, readTag, SCALAR_RECORD, type Decoded, type Ends } from "../protocol/decode.js";
import {
  CHUNK,
  FrameBuffer,
  Header,
  HEADROOM,
  isAnswered,
  Kind,
  MAX_FRAME,
  padded,
  ProtocolError,
  readOperand,
  Reply,
  WINDOW,
  writeOperand,
} from "../protocol/records.js";

/** Polling one link keeps the thread from the others, so it waits until they have been silent this long. */
const ALONE_MS = 5;

/** Applies other processes' requests to the images of this one. */
export class Server {
  /** Frames, by process. */
  readonly sent: Int32Array;
  readonly received: Int32Array;
  private readonly requests: Decoded[] = [];
  /** By sender: the first fault that its puts and accumulates met since its last quiet, and where. */
  private readonly deferred = new Map<number, [fault: Fault, image: number]>();
  private readonly out = new FrameBuffer(new Uint8Array(HEADROOM + MAX_FRAME));
  private used = HEADROOM;
  /** What `open` found, and for which request of this frame. */
  private opened: Decoded | null = null;
  private segment!: SharedSegment;
  private bytes = 0;
  /** Whether the last frame had a message or a signal, after which an image is likely to run. */
  private wokeImage = false;
  private lastPeer = -1;
  private aloneFrom = 0;

  constructor(
    private readonly process: LocalProcess,
    private readonly backlog: Pick<InboxBacklog, "deliver">,
  ) {
    this.sent = new Int32Array(process.placement.processes);
    this.received = this.sent.slice();
  }

  /** Whether one process alone is being served, and has not just woken an image. */
  get undisturbed(): boolean {
    return !this.wokeImage && performance.now() >= this.aloneFrom;
  }

  /** Answers the requests that come on `link`. */
  attach(link: Link, ends: Ends, onClose: OnClose): void {
    const { peer } = ends;
    // Images keep to their windows, so there is no need to stop reading, which could deadlock.
    const mostUnread = 2 * WINDOW * ends.placement.imagesOf(peer).length;
    const answer: OnFrame = (buffer, start, end) => {
      link.sendFrom(buffer, start, end);
      this.sent[peer]++;
    };
    link.startFrames((frame, start, end) => {
      if (link.buffered > mostUnread) throw new ProtocolError("requests beyond the window");
      this.serve(frame, start, end, ends, answer);
      this.received[peer]++;
      if (peer !== this.lastPeer) this.aloneFrom = performance.now() + ALONE_MS;
      this.lastPeer = peer;
    }, onClose);
  }

  /** Applies all of a frame, or throws a ProtocolError and applies none. Frames of replies have headroom. */
  serve(frame: FrameBuffer, start: number, end: number, ends: Ends, answer: OnFrame): void {
    const count = decodeRequests(frame.view, start, end, ends, this.requests);
    this.opened = null;
    this.wokeImage = false;
    this.used = HEADROOM;
    for (let k = 0; k < count; k++) {
      const request = this.requests[k];
      if (request.kind === Kind.Message) this.deliver(frame, request);
      else if (request.kind === Kind.Quiet) this.quiet(request);
      else this.access(frame, request);
      if (this.used <= (k === count - 1 ? HEADROOM : CHUNK)) continue;
      answer(this.out, HEADROOM, this.used);
      this.used = HEADROOM;
    }
  }

  private access(frame: FrameBuffer, request: Decoded): void {
    const { kind, type, op, offset, data, count } = request;
    const fault = this.open(request);
    if (fault !== 0) return this.refuse(request, fault);
    if (request.scalars > 0) return this.putScalars(frame, request);
    const { segment, out } = this;
    if (request.high > this.bytes || ((segment.address + offset) & (request.alignment - 1)) !== 0) {
      this.refuse(request, Fault.OutOfBounds);
    } else if (kind <= Kind.Fetch) {
      this.transfer(frame, request);
    } else if (kind === Kind.Atomic) {
      const value = readOperand(frame.view, data, type);
      const old = segment.atomic(op, type, offset, value, readOperand(frame.view, data + 8, type));
      writeOperand(out.view, this.reply(request, 8), type, old);
    } else if (kind === Kind.Signal) {
      this.wokeImage = true;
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
    this.segment = sharedSegment(this.process, to, slot);
    this.bytes = table.bytes(slot);
    // The image may have given the slot to another segment meanwhile.
    if (table.fault(slot, generation) !== 0) return Fault.Stale;
    this.opened = request;
    return 0;
  }

  private putScalars({ view, views, bytes: { byteOffset } }: FrameBuffer, request: Decoded): void {
    const { segment, bytes } = this;
    const size = SIZE[request.type];
    for (let k = 0, data = request.data; k < request.scalars; k++, data += SCALAR_RECORD) {
      const offset = view.getUint32(data - Header.Body + Header.Offset, true);
      if (offset + size > bytes) this.refuse(request, Fault.OutOfBounds);
      else segment.putElement(size, offset, views, byteOffset + data);
    }
  }

  private transfer(frame: FrameBuffer, request: Decoded): void {
    const { kind, type, count, first } = request;
    const layout = request.layout ?? Layout.contiguous(type, request.offset, count);
    const into = isAnswered(kind) ? this.out.elements(type, this.reply(request, count * SIZE[type]), count) : null;
    if (kind === Kind.Get) return this.segment.get(layout, first, into!);
    const source = frame.elements(type, request.data, count, request.fill);
    if (kind === Kind.Put) this.segment.put(layout, first, source);
    else this.segment.accumulate(request.op, layout, first, source, into);
  }

  private deliver({ view, bytes }: FrameBuffer, request: Decoded): void {
    const { from, to, offset, data, count } = request;
    this.wokeImage = true;
    this.backlog.deliver(to, from, readTag(view, request), offset, bytes.subarray(data, data + count));
  }

  private quiet(request: Decoded): void {
    const [fault, image] = this.deferred.get(request.from) ?? [];
    if (fault !== undefined) this.deferred.delete(request.from);
    this.reply(request, 0, fault, image);
  }

  private refuse(request: Decoded, fault: Fault): void {
    const { kind, from, to } = request;
    if (isAnswered(kind)) this.reply(request, 0, fault);
    else if (kind !== Kind.Signal && fault !== Fault.Failed && !this.deferred.has(from))
      this.deferred.set(from, [fault, to]);
  }

  /** Adds a reply, and returns where its body goes. */
  private reply(request: Decoded, body: number, fault: Fault | 0 = 0, from = request.to): number {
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
}
