import { imageName } from "../../memory/image-names.js";
import { Stat } from "../../shm/control.js";
import type { Endpoint } from "../../shm/endpoint.js";
import type { Reason } from "../../shm/waiter.js";
import { RecordHeader, padded, Piece, recordSize, type FrameBuffer } from "../protocol/records.js";
import { Replies, type Call } from "./replies.js";
import { RequestRing } from "./ring.js";
import { Doorbell, type WireShare } from "./wire-share.js";

/** The bytes of requests that may gather before they leave. */
const BURST = 2 ** 14;

/** An image's own way to the sockets, where it has one. */
export interface DirectSender {
  /** Sends what is in the ring, as far as it can. Returns false if the progress thread should send the rest at once. */
  drain(): boolean;
  /** Sends a header and its data as one frame, if it can now. `live` data is elements that others can write to. */
  sendWith(peer: number, buffer: FrameBuffer, start: number, end: number, data: Uint8Array, live: boolean): boolean;
}

/** Writes an image's requests into its ring, decides when they leave, and waits for their replies. */
export class Outbox {
  readonly ring: RequestRing;
  readonly doorbell: Doorbell;
  readonly replies: Replies;
  /** The processes to which a put, accumulate or signal has gone since their last quiet. */
  private stored: number[] = [];
  private readonly isStored: Uint8Array;
  direct: DirectSender | null = null;
  /** Whether requests stay out of the progress thread's sight until the next `push`. */
  held = false;
  /** Where the last request is, if it can become a series; or -1. */
  private series = -1;
  /** Bytes added since the last `push`. */
  unpushed = 0;
  /** Bytes that fills have set since the image last waited for one. */
  filled = 0;

  constructor(
    readonly endpoint: Endpoint,
    share: WireShare,
  ) {
    this.isStored = new Uint8Array(endpoint.process.placement.processes);
    this.ring = new RequestRing(endpoint.process, endpoint.image, share);
    this.doorbell = new Doorbell(share);
    this.replies = new Replies(endpoint, this.doorbell);
  }

  get busy(): boolean {
    return this.stored.length > 0 || this.replies.cost > 0;
  }

  /** Starts a request of `body` bytes, waiting for room if need be, and returns where it is in the ring. */
  begin(head: number, to: number, slot: number, generation: number, offset: number, count: number, body: number) {
    const size = padded(RecordHeader.Body + body);
    let at = this.ring.reserve(size);
    if (at < 0) at = this.awaitRoom(size, to);
    const { view } = this.ring.buffer;
    view.setInt32(at, head, true);
    view.setInt32(at + RecordHeader.Length, RecordHeader.Body + body, true);
    view.setInt32(at + RecordHeader.From, this.endpoint.image, true);
    view.setInt32(at + RecordHeader.To, to, true);
    view.setInt32(at + RecordHeader.Slot, slot, true);
    view.setInt32(at + RecordHeader.Generation, generation, true);
    view.setUint32(at + RecordHeader.Offset, offset, true);
    view.setUint32(at + RecordHeader.Count, count, true);
    return at;
  }

  /** Ends the request at `at`. A `push`, a `wait` or a nudge of the doorbell must follow. */
  commit(at: number, startsSeries = false): void {
    const size = recordSize(this.ring.buffer.view, at);
    this.ring.add(at + size);
    if (!this.held) this.ring.publish();
    this.series = startsSeries ? at : -1;
    this.count(size);
  }

  /** In place of `commit`: sends the request with `data`, uncopied, as the end of its body. Returns false if it cannot. */
  sendWith(at: number, peer: number, data: Uint8Array, live: boolean): boolean {
    const { ring, endpoint } = this;
    if (this.direct === null || this.unpushed > 0 || !ring.empty) return false;
    const length = ring.buffer.view.getInt32(at + RecordHeader.Length, true);
    if (!this.direct.sendWith(peer, ring.buffer, at, at + length - data.length, data, live)) return false;
    endpoint.control.addStat(endpoint.image, Stat.Messages, 1);
    endpoint.control.addStat(endpoint.image, Stat.WireBytes, padded(length));
    // The other end may be sending as much.
    endpoint.waiter.poll();
    return true;
  }

  /** Starts a piece of the last request, if that has these fields. Returns where its `bytes` of data go, or -1. */
  beginPiece(head: number, to: number, slot: number, generation: number, offset: number, count: number, bytes: number) {
    const { series, ring } = this;
    const { view } = ring.buffer;
    if (series < 0 || this.held || (view.getInt32(series, true) & 0xffffff) !== head) return -1;
    if (
      view.getInt32(series + RecordHeader.To, true) !== to ||
      view.getInt32(series + RecordHeader.Slot, true) !== slot
    )
      return -1;
    if (view.getInt32(series + RecordHeader.Generation, true) !== generation) return -1;
    const at = ring.reserveMore(Piece.Data + padded(bytes));
    if (at < 0) return -1;
    view.setUint32(at + Piece.Offset, offset, true);
    view.setUint32(at + Piece.Count, count, true);
    return at + Piece.Data;
  }

  /** Returns false if the piece came too late, and needs a request of its own. Else a nudge must follow. */
  commitPiece(bytes: number): boolean {
    const size = Piece.Data + padded(bytes);
    if (!this.ring.extend(this.series, size)) return false;
    this.count(size);
    return true;
  }

  /** Ends a request whose reply is for `call`. That of a transfer has `count` elements, from `first` on. */
  ask(at: number, call: Call, first = 0, count = 0): Call {
    this.replies.expect(call, first, count);
    this.commit(at);
    return call;
  }

  /** The next quiet must include `process`. */
  touch(process: number): void {
    if (this.isStored[process] === 0) this.stored.push(process);
    this.isStored[process] = 1;
  }

  /** Whether only `process`, if any, needs a quiet or owes replies. */
  busyOnlyWith(process: number): boolean {
    const { stored, replies } = this;
    return stored.length <= (stored[0] === process ? 1 : 0) && replies.cost === replies.costOf(process);
  }

  /** Returns the chosen processes that need a quiet, and takes it that they get one. */
  takeStored(chosen: (process: number) => boolean): number[] {
    const taken = this.stored.filter(chosen);
    for (const process of taken) this.isStored[process] = 0;
    this.stored = this.stored.filter((process) => this.isStored[process] !== 0);
    return taken;
  }

  /** Sends what is in the ring now. */
  push(): void {
    if (this.held) this.ring.publish();
    this.held = false;
    if (this.unpushed === 0) return;
    this.unpushed = 0;
    this.series = -1;
    if (!this.direct?.drain()) this.doorbell.ring();
  }

  /** Pushes a burst, so that the target can start on it. An image that sends for long keeps reading, too. */
  pushIfFull(): void {
    if (this.unpushed < BURST) return;
    this.push();
    this.endpoint.waiter.poll();
  }

  /** Waits for replies, or for their images to fail. */
  wait(done: () => boolean, reason: Reason): void {
    this.push();
    if (done()) return;
    this.endpoint.waiter.until(() => {
      this.replies.abandonFailed();
      return done();
    }, reason);
  }

  /** Waits for `call`, and returns its result or raises its fault. */
  finish(call: Call, raise = true): Call["result"] {
    const reason = (): string => `for a reply from ${imageName(call.image)}`;
    this.wait(() => call.waiting === 0, reason);
    if (raise && call.fault !== 0) this.endpoint.onFault(call.fault, call.faulty);
    return call.result;
  }

  private count(bytes: number): void {
    this.unpushed += bytes;
    this.endpoint.control.addStat(this.endpoint.image, Stat.WireBytes, bytes);
  }

  private awaitRoom(size: number, to: number): number {
    let at = -1;
    const reason = (): string => `for room to send to ${imageName(to)}`;
    this.endpoint.waiter.until(() => (at = this.ring.reserve(size)) >= 0, reason);
    return at;
  }
}
