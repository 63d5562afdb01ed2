import { Stat } from "../../shm/control.js";
import type { Endpoint } from "../../shm/endpoint.js";
import type { Reason } from "../../shm/waiter.js";
import { Header, padded, recordSize } from "../protocol/records.js";
import { Replies, type Call } from "./replies.js";
import { Ring } from "./ring.js";
import { Doorbell, type WireShare } from "./wire-share.js";

/** Sends what is in the ring from the image's own thread, as far as it can. With `poll`, looks briefly for replies. */
export type SendDirectly = (poll: boolean) => void;

/** Writes an image's requests into its ring, decides when they leave, and waits for their replies. */
export class Outbox {
  readonly ring: Ring;
  readonly doorbell: Doorbell;
  readonly replies: Replies;
  /** The processes to which a put, accumulate or signal has gone since their last quiet. */
  private stored: number[] = [];
  private readonly isStored: Uint8Array;
  sendDirectly: SendDirectly | null = null;
  /** Bytes added since the last `push`. */
  unpushed = 0;
  /** Bytes that fills have set since the image last waited for one. */
  filled = 0;

  constructor(
    readonly endpoint: Endpoint,
    share: WireShare,
  ) {
    this.isStored = new Uint8Array(endpoint.process.placement.processes);
    this.ring = new Ring(endpoint.process, endpoint.image, share);
    this.doorbell = new Doorbell(share);
    this.replies = new Replies(endpoint, this.doorbell);
    // Whatever an image waits for may depend on what it has sent.
    endpoint.waiter.assistant = { beforeWait: () => this.push() };
  }

  get busy(): boolean {
    return this.stored.length > 0 || this.replies.cost > 0;
  }

  /** Starts a request of `body` bytes, waiting for room if need be, and returns where it is in the ring. */
  begin(head: number, to: number, slot: number, generation: number, offset: number, count: number, body: number) {
    const size = padded(Header.Body + body);
    let at = this.ring.reserve(size);
    if (at < 0) at = this.awaitRoom(size, to);
    const { view } = this.ring.buffer;
    view.setInt32(at, head, true);
    view.setInt32(at + Header.Length, Header.Body + body, true);
    view.setInt32(at + Header.From, this.endpoint.image, true);
    view.setInt32(at + Header.To, to, true);
    view.setInt32(at + Header.Slot, slot, true);
    view.setInt32(at + Header.Generation, generation, true);
    view.setUint32(at + Header.Offset, offset, true);
    view.setUint32(at + Header.Count, count, true);
    return at;
  }

  /** Ends the request at `at`. A `push`, a `wait` or a nudge of the doorbell must follow. */
  commit(at: number): void {
    const size = recordSize(this.ring.buffer.view, at);
    this.ring.publish(at + size);
    this.unpushed += size;
    this.endpoint.control.addStat(this.endpoint.image, Stat.WireBytes, size);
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

  /** Returns the chosen processes that need a quiet, and takes it that they get one. */
  takeStored(chosen: (process: number) => boolean): number[] {
    const taken = this.stored.filter(chosen);
    for (const process of taken) this.isStored[process] = 0;
    this.stored = this.stored.filter((process) => this.isStored[process] !== 0);
    return taken;
  }

  /** Sends what is in the ring now. */
  push(poll = false): void {
    if (this.unpushed === 0) return;
    this.unpushed = 0;
    this.sendDirectly?.(poll);
    if (!this.ring.empty) this.doorbell.ring();
  }

  /** Waits for replies, or for their images to fail. */
  wait(done: () => boolean, reason: Reason): void {
    this.push(true);
    if (done()) return;
    this.endpoint.waiter.until(() => {
      this.replies.abandonFailed();
      return done();
    }, reason);
  }

  /** Waits for `call`, and returns its result or raises its fault. */
  finish(call: Call, raise = true): Call["result"] {
    const reason = (): string => `for a reply from image ${call.image}`;
    this.wait(() => call.waiting === 0, reason);
    if (raise && call.fault !== 0) this.endpoint.onFault(call.fault, call.faulty);
    return call.result;
  }

  private awaitRoom(size: number, to: number): number {
    let at = -1;
    const reason = (): string => `for room to send to image ${to}`;
    this.endpoint.waiter.until(() => (at = this.ring.reserve(size)) >= 0, reason);
    return at;
  }
}
