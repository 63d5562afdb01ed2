import { Stat } from "../../shm/control.js";
import type { Endpoint } from "../../shm/endpoint.js";
import { REPLY_TAG } from "../../shm/mailbox.js";
import type { Reason } from "../../shm/waiter.js";
import { Ask, padded, FrameBuffer } from "../protocol/records.js";
import { Replies, type Call } from "./replies.js";
import { Ring } from "./ring.js";
import { Doorbell, type WireShare } from "./wire-share.js";

/** A way for an image to use a socket itself, where the platform has one. */
export interface Shortcut {
  /** Sends what is in the ring, and with `listen` polls briefly for the replies. False if some is left in the ring. */
  send(listen: boolean): boolean;
}

/** An image's requests, from the ring to their replies. */
export class Outbox {
  readonly ring: Ring;
  readonly doorbell: Doorbell;
  readonly replies: Replies;
  shortcut: Shortcut | null = null;
  /** Bytes added since the last `push`. */
  unpushed = 0;

  constructor(
    readonly endpoint: Endpoint,
    readonly share: WireShare,
  ) {
    const { process, image, control, mailbox, waiter } = endpoint;
    this.ring = new Ring(share.rings[image - control.first]);
    this.doorbell = new Doorbell(share);
    this.replies = new Replies(process, image, this.doorbell);
    mailbox.listen(REPLY_TAG, (from, bytes) =>
      this.replies.accept(process.placement.processOf(from), new FrameBuffer(bytes), 0),
    );
    waiter.assistant = this;
  }

  /** Starts a request of `body` bytes, waiting for room if need be, and returns its place in the ring. */
  begin(
    head: number,
    to: number,
    slot: number,
    generation: number,
    offset: number,
    count: number,
    body: number,
  ): number {
    const size = padded(Ask.Body + body);
    let at = this.ring.reserve(size);
    if (at < 0) at = this.awaitRoom(size, to);
    const { view } = this.ring.buffer;
    view.setInt32(at, head, true);
    view.setInt32(at + Ask.Length, Ask.Body + body, true);
    view.setInt32(at + Ask.From, this.endpoint.image, true);
    view.setInt32(at + Ask.To, to, true);
    view.setInt32(at + Ask.Slot, slot, true);
    view.setInt32(at + Ask.Generation, generation, true);
    view.setUint32(at + Ask.Offset, offset, true);
    view.setUint32(at + Ask.Count, count, true);
    return at;
  }

  /** Ends the request at `at`. A `push`, a `wait` or a nudge of the board must follow. */
  commit(at: number, body: number): void {
    const size = padded(Ask.Body + body);
    this.ring.publish(at + size);
    this.unpushed += size;
    this.endpoint.control.addStat(this.endpoint.image, Stat.WireBytes, size);
  }

  /** Sends what is in the ring now. */
  push(listen = false): void {
    if (this.unpushed === 0) return;
    this.unpushed = 0;
    if (this.shortcut === null || !this.shortcut.send(listen)) this.doorbell.ring();
  }

  /** Whatever an image waits for may depend on what it has sent. */
  beforeWait(): void {
    this.push();
  }

  /** Waits for replies, or for their images to fail. */
  wait(done: () => boolean, reason: Reason): void {
    this.push(true);
    if (done()) return;
    this.endpoint.waiter.until(() => {
      this.replies.reap();
      return done();
    }, reason);
  }

  /** Waits for `call`, and raises its fault. */
  finish(call: Call): void {
    this.wait(
      () => call.waiting === 0,
      () => `for a reply from image ${call.image}`,
    );
    if (call.fault !== 0) this.endpoint.onFault(call.fault, call.faulty);
  }

  /** Waits until a reply of `bytes` fits a window of `window` bytes. */
  awaitWindow(bytes: number, window: number): void {
    const { replies } = this;
    if (replies.cost + Replies.cost(bytes) <= window) return;
    this.wait(
      () => replies.cost <= window / 2,
      () => "for replies to earlier requests",
    );
  }

  private awaitRoom(size: number, to: number): number {
    let at = -1;
    this.endpoint.waiter.until(
      () => (at = this.ring.reserve(size)) >= 0,
      () => `for room to send to image ${to}`,
    );
    return at;
  }
}
