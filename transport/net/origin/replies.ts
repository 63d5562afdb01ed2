import { Stat, Status } from "../../shm/control.js";
import { Layout } from "../../copy/layout.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { LockOutcome, type LockAnswer } from "../../shm/lock-state.js";
import { Fault } from "../../shm/remote-segment.js";
import { LocalBuffer } from "../../copy/local-buffer.js";
import { SIZE, type TypeCode } from "../../memory/types.js";
import { Kind, padded, readOperand, Reply, type FrameBuffer } from "../protocol/records.js";
import type { Doorbell } from "./wire-share.js";

/** What each reply counts for in the window, beyond its data. */
const OVERHEAD = 256;

/** An operation that gets one reply for each of its chunks. */
export class Call {
  waiting = 0;
  fault: Fault | 0 = 0;
  /** The image at which the fault was met. */
  faulty = 0;
  result: number | bigint | LockAnswer = 0;

  constructor(
    readonly kind: Kind,
    readonly image: number,
    readonly type: TypeCode,
    readonly into: LocalBuffer | null,
  ) {}
}

interface Expected {
  /** Null once the call has given up on it. */
  call: Call | null;
  readonly first: number;
  readonly count: number;
  readonly cost: number;
  next: Expected | null;
}

/** The replies that one process owes, which come in the order of the requests. */
class Queue {
  head: Expected | null = null;
  tail: Expected | null = null;
  length = 0;
  /** Those that a call still waits for. */
  open = 0;
}

/** The replies that an image expects. */
export class Replies {
  /** How much of the window they take. */
  cost = 0;
  private readonly queues: (Queue | undefined)[];
  private failures = 0;

  constructor(
    private readonly process: LocalProcess,
    private readonly image: number,
    private readonly doorbell: Doorbell,
  ) {
    this.queues = new Array(process.placement.processes).fill(undefined);
  }

  static cost(bytes: number): number {
    return bytes + OVERHEAD;
  }

  /** How many are still to come from `peer`. */
  due(peer: number): number {
    return this.queues[peer]?.length ?? 0;
  }

  awaits(peer: number): boolean {
    return (this.queues[peer]?.open ?? 0) > 0;
  }

  /** The next reply from `peer` is for `call`; a transfer's has `count` elements, from `first` on. */
  expect(peer: number, call: Call, first: number, count: number): void {
    const queue = (this.queues[peer] ??= new Queue());
    const expected = { call, first, count, cost: Replies.cost(count * SIZE[call.type]), next: null };
    if (queue.tail === null) queue.head = expected;
    else queue.tail.next = expected;
    queue.tail = expected;
    queue.length++;
    queue.open++;
    call.waiting++;
    this.cost += expected.cost;
    if (this.failures > 0) this.abandonIfFailed(peer, queue, expected);
  }

  /** Gives up on images that have failed. Every wait for a reply calls this. */
  reap(): void {
    const { failures } = this.process.control;
    if (failures === this.failures) return;
    this.failures = failures;
    this.queues.forEach((queue, peer) => {
      for (let expected = queue?.head; expected; expected = expected.next) this.abandonIfFailed(peer, queue!, expected);
    });
  }

  /** Takes the reply at `at`, whose header has been checked. Returns where the next would start. */
  accept(peer: number, buffer: FrameBuffer, at: number): number {
    const length = buffer.view.getInt32(at + Reply.Length, true);
    const queue = this.queues[peer];
    const expected = queue?.head;
    this.process.control.addStat(this.image, Stat.WireBytes, padded(length));
    if (!queue || !expected || (expected.call !== null && !this.read(buffer, at, length - Reply.Body, expected))) {
      this.doorbell.complain(peer);
    } else {
      if ((queue.head = expected.next) === null) queue.tail = null;
      queue.length--;
      this.close(queue, expected);
    }
    return at + padded(length);
  }

  private read({ view, bytes }: FrameBuffer, at: number, body: number, { call, first, count }: Expected): boolean {
    const { kind, type, into } = call!;
    const fault = view.getUint8(at + Reply.Fault);
    const data = at + Reply.Body;
    if (view.getUint8(at + Reply.Kind) !== kind) return false;
    if (fault !== 0) {
      this.fail(call!, fault, view.getInt32(at + Reply.From, true));
    } else if (kind === Kind.Lock) {
      const answer = readLockAnswer(view, data, body, this.process.placement.images);
      if (answer === null) return false;
      call!.result = answer;
    } else if (body !== (kind === Kind.Atomic ? 8 : count * SIZE[type])) {
      return false;
    } else if (kind === Kind.Atomic) {
      call!.result = readOperand(view, data, type);
    } else if (into !== null) {
      this.process.mover.copy(into, first, LocalBuffer.inArray(bytes, Layout.contiguous(type, data, count)), 0, count);
    }
    return true;
  }

  // A flush is for a whole process, and is answered as long as any image of it is left.
  private abandonIfFailed(peer: number, queue: Queue, expected: Expected): void {
    const { call } = expected;
    if (call === null) return;
    const { control, placement } = this.process;
    const images = call.kind === Kind.Flush ? placement.imagesOf(peer) : [call.image];
    if (!images.every((image) => control.statusOf(image) === Status.Failed)) return;
    if (call.kind !== Kind.Flush) this.fail(call, Fault.Failed, call.image);
    this.close(queue, expected);
  }

  private fail(call: Call, fault: Fault, image: number): void {
    if (call.fault !== 0) return;
    call.fault = fault;
    call.faulty = image;
  }

  private close(queue: Queue, expected: Expected): void {
    if (expected.call === null) return;
    expected.call.waiting--;
    expected.call = null;
    queue.open--;
    this.cost -= expected.cost;
  }
}

function readLockAnswer(view: DataView, at: number, bytes: number, images: number): LockAnswer | null {
  if (bytes < 12 || bytes % 4 !== 0) return null;
  const [outcome, holder, endings, ...granted] = Array.from({ length: bytes / 4 }, (_, k) =>
    view.getInt32(at + 4 * k, true),
  );
  const valid =
    outcome >= 0 &&
    outcome <= LockOutcome.NotHeld &&
    holder >= -1 &&
    holder < images &&
    granted.every((image) => image >= 0 && image < images);
  return valid ? { outcome, holder, granted, endings } : null;
}
