import { copyBytes } from "../../copy/bytes.js";
import type { Endpoint } from "../../shm/endpoint.js";
import type { RemoteSegment, Wire } from "../../shm/remote-segment.js";
import { TypeCode } from "../../memory/types.js";
import { Outbox } from "./outbox.js";
import { Ask, CHUNK, Kind } from "../protocol/records.js";
import { Call } from "./replies.js";
import { NetSegment } from "./net-segment.js";
import type { WireShare } from "./wire-share.js";

/** A fill is short on the wire and long at its target, so an image waits for it after this many bytes. */
const FILL_CREDIT = 2 ** 25;
const MAX_MESSAGE_BYTES = 2 ** 31 - 1;

/** What has gone to a process since its last flush. */
const enum Unflushed {
  Nothing,
  Messages,
  Stores,
}

/** One image's end of the wire. */
export class WireClient implements Wire {
  readonly outbox: Outbox;
  private readonly unflushed: Uint8Array;
  /** The processes whose state is Stores. */
  private readonly touched: number[] = [];
  /** Flushes whose faults have not been raised yet. */
  private readonly flushes: Call[] = [];
  private fillBytes = 0;

  constructor(
    private readonly endpoint: Endpoint,
    share: WireShare,
  ) {
    this.outbox = new Outbox(endpoint, share);
    this.unflushed = new Uint8Array(endpoint.process.placement.processes);
  }

  get busy(): boolean {
    return this.touched.length > 0 || this.outbox.replies.cost > 0 || this.flushes.length > 0;
  }

  segment(image: number, slot: number, generation: number): RemoteSegment {
    return new NetSegment(this, image, slot, generation);
  }

  send(image: number, tag: number, bytes: Uint8Array): void {
    if (bytes.length > MAX_MESSAGE_BYTES) {
      throw new RangeError(`a message of ${bytes.length} bytes is too long for the wire`);
    }
    const { outbox } = this;
    const { buffer } = outbox.ring;
    this.unflushed[this.processOf(image)] ||= Unflushed.Messages;
    let sent = 0;
    do {
      const length = Math.min(bytes.length - sent, CHUNK);
      const at = outbox.begin(Kind.Message, image, 0, 0, bytes.length, length, length);
      buffer.view.setFloat64(at + Ask.Tag, tag, true);
      copyBytes(buffer.bytes, at + Ask.Body, bytes, sent, length);
      outbox.commit(at, length);
      outbox.push();
    } while ((sent += CHUNK) < bytes.length);
  }

  complete(process: number): void {
    const { outbox } = this;
    if (this.unflushed[process] === Unflushed.Stores) this.flush(process);
    outbox.wait(
      () => !outbox.replies.awaits(process),
      () => `for transfers to process ${process} to complete`,
    );
    this.raise(process, true);
  }

  completeAll(except: number): void {
    const { replies } = this.outbox;
    for (const process of this.touched.slice()) if (process !== except) this.flush(process);
    const done = (): boolean =>
      replies.cost === 0 ||
      (except >= 0 && this.unflushed.every((_, peer) => peer === except || !replies.awaits(peer)));
    this.outbox.wait(done, () => "for transfers to other processes to complete");
    this.raise(except, false);
  }

  awaitGets(): void {
    const { outbox } = this;
    outbox.wait(
      () => outbox.replies.cost === 0,
      () => "for started gets to complete",
    );
  }

  drain(): void {
    this.unflushed.forEach((state, process) => state === Unflushed.Messages && this.flush(process));
    this.completeAll(-1);
  }

  /** A put, accumulate or signal has gone to `process`. */
  touch(process: number): void {
    if (this.unflushed[process] === Unflushed.Stores) return;
    this.unflushed[process] = Unflushed.Stores;
    this.touched.push(process);
  }

  filled(process: number, bytes: number): void {
    if ((this.fillBytes += bytes) < FILL_CREDIT) return;
    this.fillBytes = 0;
    const call = this.flush(process);
    this.outbox.wait(
      () => call.waiting === 0,
      () => `for a fill in process ${process}`,
    );
    if (call.fault === 0) this.flushes.pop();
  }

  private flush(process: number): Call {
    const { outbox, touched } = this;
    const call = new Call(Kind.Flush, this.endpoint.process.placement.starts[process], TypeCode.U8, null);
    const at = outbox.begin(Kind.Flush, call.image, 0, 0, 0, 0, 0);
    outbox.replies.expect(process, call, 0, 0);
    outbox.commit(at, 0);
    if (this.unflushed[process] === Unflushed.Stores) {
      touched[touched.indexOf(process)] = touched[touched.length - 1];
      touched.pop();
    }
    this.unflushed[process] = Unflushed.Nothing;
    this.flushes.push(call);
    return call;
  }

  /** Forgets the flushes of `process`, or without `only` of all the others, and raises the first of their faults. */
  private raise(process: number, only: boolean): void {
    const { flushes } = this;
    let first: Call | null = null;
    let kept = 0;
    for (const call of flushes) {
      if ((this.processOf(call.image) === process) !== only) flushes[kept++] = call;
      else if (call.fault !== 0) first ??= call;
    }
    while (flushes.length > kept) flushes.pop();
    if (first !== null && first.fault !== 0) this.endpoint.onFault(first.fault, first.faulty);
  }

  private processOf(image: number): number {
    return this.endpoint.process.placement.processOf(image);
  }
}
