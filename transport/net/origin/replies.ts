import type { LocalBuffer } from "../../copy/local-buffer.js";
import { SIZE, TypeCode } from "../../memory/types.js";
import { Stat, Status } from "../../shm/control.js";
import type { Endpoint } from "../../shm/endpoint.js";
import { LockOutcome, type LockAnswer } from "../../shm/lock-state.js";
import { Fault } from "../../shm/remote-segment.js";
import { FrameBuffer, RecordKind, packedBytes, readOperand, recordSize, REPLY, Reply } from "../protocol/records.js";
import type { Doorbell } from "./wire-share.js";

/** What each reply counts for in the window, beyond its data. */
export const REPLY_OVERHEAD = 256;

/** An operation that gets one reply for each of its chunks. */
export class Call {
  waiting = 0;
  fault: Fault | 0 = 0;
  /** The image at which the fault was met. */
  faulty = 0;
  result: number | bigint | LockAnswer = 0;

  constructor(
    readonly kind: RecordKind,
    readonly image: number,
    readonly type = TypeCode.U8,
    readonly into: LocalBuffer | null = null,
  ) {}

  fail(fault: Fault, image = this.image): void {
    if (this.fault !== 0) return;
    this.fault = fault;
    this.faulty = image;
  }
}

interface Expected {
  /** Null once the call has given up on it. */
  call: Call | null;
  /** The elements that are still to come. */
  first: number;
  count: number;
  readonly cost: number;
  next: Expected | null;
}

/** The replies that one process owes, which come in the order of the requests. */
class Queue {
  head: Expected | null = null;
  tail: Expected | null = null;
  length = 0;
  cost = 0;
}

/** The replies that an image expects. */
export class Replies {
  /** How much of the window they take. Those of failed images take none. */
  cost = 0;
  private readonly queues = new Map<number, Queue>();
  private failures = 0;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly doorbell: Doorbell,
  ) {
    const { placement } = endpoint.process;
    endpoint.replies = {
      accept: ({ from }, source, at, length) =>
        this.accept(placement.processOf(from), new FrameBuffer(source.bytes.subarray(at, at + length)), 0),
    };
  }

  costOf(peer: number): number {
    return this.queues.get(peer)?.cost ?? 0;
  }

  expect(call: Call, first: number, count: number): void {
    const peer = this.endpoint.process.placement.processOf(call.image);
    let queue = this.queues.get(peer);
    if (queue === undefined) this.queues.set(peer, (queue = new Queue()));
    const expected = { call, first, count, cost: count * SIZE[call.type] + REPLY_OVERHEAD, next: null };
    if (queue.tail === null) queue.head = expected;
    else queue.tail.next = expected;
    queue.tail = expected;
    queue.length++;
    queue.cost += expected.cost;
    this.cost += expected.cost;
    call.waiting++;
    if (this.failures > 0) this.abandonIfFailed(peer, queue, expected);
  }

  /** Gives up on images that have failed. Every wait for a reply calls this. */
  abandonFailed(): void {
    const { failures } = this.endpoint.control;
    if (failures === this.failures) return;
    this.failures = failures;
    for (const [peer, queue] of this.queues) {
      for (let expected = queue.head; expected; expected = expected.next) this.abandonIfFailed(peer, queue, expected);
    }
  }

  /** Takes the reply at `at`, whose form has been checked. */
  accept(peer: number, buffer: FrameBuffer, at: number): void {
    const queue = this.queues.get(peer);
    const expected = queue?.head;
    this.endpoint.control.addStat(this.endpoint.image, Stat.WireBytes, recordSize(buffer.view, at));
    if (!expected || !this.read(buffer, at, expected)) return this.doorbell.reportBadReply(peer);
    if ((queue.head = expected.next) === null) queue.tail = null;
    queue.length--;
    this.close(queue, expected);
  }

  /** If the reply at `at` answers a get whose elements lie packed: where its data belongs. */
  placeOf(peer: number, { view }: FrameBuffer, at: number): Uint8Array | null {
    const expected = this.queues.get(peer)?.head;
    if (!expected?.call?.into?.intact) return null;
    const { kind, type, into } = expected.call;
    const fits = view.getInt32(at + Reply.Length, true) === Reply.Body + expected.count * SIZE[type];
    const sound =
      view.getInt32(at, true) === (kind | REPLY) && view.getInt32(at + Reply.To, true) === this.endpoint.image;
    return fits && sound ? packedBytes(into, type, expected.first, expected.count) : null;
  }

  /** So many bytes have been put in that place, and cut out of the reply. */
  placed(peer: number, bytes: number): void {
    const expected = this.queues.get(peer)!.head!;
    expected.first += bytes / SIZE[expected.call!.type];
    expected.count -= bytes / SIZE[expected.call!.type];
    this.endpoint.control.addStat(this.endpoint.image, Stat.WireBytes, bytes);
  }

  /** Returns false if the reply does not match its request. */
  private read(buffer: FrameBuffer, at: number, { call, first, count }: Expected): boolean {
    if (call === null) return true;
    const { view, bytes } = buffer;
    const { kind, type, into } = call;
    const { image, process } = this.endpoint;
    const data = at + Reply.Body;
    const body = view.getInt32(at + Reply.Length, true) - Reply.Body;
    if (bytes[at + Reply.Kind] !== (kind | REPLY) || view.getInt32(at + Reply.To, true) !== image) return false;
    if (bytes[at + Reply.Fault] !== 0) call.fail(bytes[at + Reply.Fault], view.getInt32(at + Reply.From, true));
    else if (kind === RecordKind.Lock) return this.readLock(call, view, data, body);
    else if (body !== (kind === RecordKind.Atomic ? 8 : count * SIZE[type])) return false;
    else if (kind === RecordKind.Atomic) call.result = readOperand(view, data, type);
    else if (into?.intact) process.mover.copy(into, first, buffer.elements(type, data, count), 0, count);
    else if (into !== null) call.fail(Fault.Detached);
    return true;
  }

  private readLock(call: Call, view: DataView, at: number, bytes: number): boolean {
    if (bytes < 12 || bytes % 4 !== 0) return false;
    const { images } = this.endpoint.process.placement;
    const words = Array.from({ length: bytes / 4 }, (_, k) => view.getInt32(at + 4 * k, true));
    const [outcome, holder, endings, ...granted] = words;
    call.result = { outcome, holder, granted, endings };
    // The holder is read from the lock's state, which a wrong reference can make any bytes.
    if (holder < -1 || holder >= images) call.fail(Fault.OutOfBounds);
    return outcome >= 0 && outcome <= LockOutcome.NotHeld && granted.every((image) => image >= 0 && image < images);
  }

  private abandonIfFailed(peer: number, queue: Queue, expected: Expected): void {
    const { call } = expected;
    if (call === null) return;
    const { control, placement } = this.endpoint.process;
    // A quiet is for a whole process, and is answered as long as any image of it is left.
    const images = call.kind === RecordKind.Quiet ? placement.imagesOf(peer) : [call.image];
    if (!images.every((image) => control.statusOf(image) === Status.Failed)) return;
    if (call.kind !== RecordKind.Quiet) call.fail(Fault.Failed);
    this.close(queue, expected);
  }

  private close(queue: Queue, expected: Expected): void {
    if (expected.call === null) return;
    expected.call.waiting--;
    expected.call = null;
    queue.cost -= expected.cost;
    this.cost -= expected.cost;
  }
}
