import { Layout } from "../../transport/copy/layout.js";
import { LockOutcome, LockVerb, type LockAnswer } from "../../transport/shm/lock-state.js";
import type { RemoteSegment, PendingGet } from "../../transport/shm/remote-segment.js";
import { FixedSlot } from "../../transport/memory/segment-table.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { AtomicOp, OpCode, SIZE, type TypeCode } from "../../transport/memory/types.js";
import {
  Access,
  ANY_FLAG,
  keyIn,
  Pairing,
  segmentKey,
  type Observer,
  type SegmentId,
  type SegmentName,
} from "./observer.js";

const FLAG_BYTES = 8;

/** The locks that this image holds shared. */
const sharedLocks = new Set<string>();

/**
 * Tells an observer of every access to a segment. It shows no memory, as if it lay across the network, so a fast path
 * cannot go around it.
 */
export class ObservedSegment implements RemoteSegment, SegmentName {
  readonly image: number;
  readonly slot: number;
  readonly generation: number;
  readonly memory = null;
  readonly address: number;

  /** `nudges` is the offset of that counter in the system segment. */
  constructor(
    readonly segment: RemoteSegment,
    id: SegmentId,
    private readonly observer: Observer,
    private readonly nudges: number,
  ) {
    this.image = segment.image;
    this.slot = id.slot;
    this.generation = id.generation;
    this.address = segment.address;
  }

  put(layout: Layout, first: number, source: LocalBuffer): void {
    const { observer } = this;
    const count = source.layout.length;
    observer.local?.(source, Access.Read);
    observer.access?.(this, Access.Write, layout, first, count);
    if (observer.openShmem) {
      const offset = layout.high - layout.low <= FLAG_BYTES ? layout.low : ANY_FLAG;
      observer.release?.(this.key("atomic", offset), Pairing.Latest, this.image);
    }
    this.transfer(source.byteLength, false, () => this.segment.put(layout, first, source));
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    this.read(layout, first, into, () => this.segment.get(layout, first, into));
    // The reply follows all that was sent there before.
    this.observer.completed?.(this.image, false);
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): PendingGet {
    const start = (): PendingGet => this.segment.startGet(layout, first, into);
    const observed = (): PendingGet => this.transfer(into.byteLength, true, start);
    return this.observer.startGet?.(this, layout, first, into, observed) ?? this.read(layout, first, into, start);
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    const access = fetched === null ? Access.AtomicWrite : op === OpCode.Keep ? Access.AtomicRead : Access.Fetch;
    if (op !== OpCode.Keep) this.observer.local?.(source, Access.Read);
    this.atomically(access, layout, first, source.layout.length, () =>
      this.segment.accumulate(op, layout, first, source, fetched),
    );
    if (fetched !== null) this.observer.local?.(fetched, Access.Write);
  }

  atomic(
    op: AtomicOp,
    type: TypeCode,
    offset: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint {
    const operate = (): number | bigint => this.segment.atomic(op, type, offset, value, expected);
    return this.atomically(
      op === AtomicOp.Load ? Access.AtomicRead : Access.Fetch,
      Layout.contiguous(type, offset, 1),
      0,
      1,
      operate,
    );
  }

  signal(offset: number): void {
    // A nudge only tells a waiter to ask for its lock again.
    const nudge = this.slot === FixedSlot.System && offset === this.nudges;
    if (!nudge) this.observer.release?.(this.key("signal", offset), Pairing.Queue);
    this.transfer(0, false, () => this.segment.signal(offset));
  }

  /** This image has seen `count` signals on a counter of its own. */
  sawSignals(offset: number, count: number, pairing: Pairing): void {
    this.observer.acquire?.(this.key("signal", offset), pairing, count);
  }

  lock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const { observer } = this;
    const key = this.key("lock", offset);
    // Holders of a shared lock follow the exclusive ones, but not each other.
    if (verb === LockVerb.Release) observer.release?.(sharedLocks.delete(key) ? `${key} shared` : key, Pairing.Latest);
    const answer = this.transfer(0, false, () => this.segment.lock(offset, verb, actor));
    if (answer.outcome !== LockOutcome.Granted && answer.outcome !== LockOutcome.Inherited) return answer;
    observer.acquire?.(key, Pairing.Latest, 1);
    if (verb === LockVerb.Shared) sharedLocks.add(key);
    else observer.acquire?.(`${key} shared`, Pairing.Latest, 1);
    return answer;
  }

  /** `operate` may take several steps on the unobserved `segment`, which then count as one access. */
  atomically<Result>(access: Access, layout: Layout, first: number, count: number, operate: () => Result): Result {
    const { observer } = this;
    const key = this.key("atomic", layout.offset + (layout.index?.[0] ?? 0));
    observer.access?.(this, access, layout, first, count);
    // MPI programs signal with an accumulate of one element. It follows only the puts to its own target.
    const signals = access === Access.Fetch || (access === Access.AtomicWrite && count === 1);
    if (signals) observer.release?.(key, Pairing.Latest, this.image);
    const result = this.transfer(count * SIZE[layout.type], access === Access.AtomicRead, operate);
    if (access !== Access.AtomicWrite) observer.acquire?.(key, Pairing.Latest, 1);
    return result;
  }

  private read<Result>(layout: Layout, first: number, into: LocalBuffer, operate: () => Result): Result {
    this.observer.access?.(this, Access.Read, layout, first, into.layout.length);
    this.observer.local?.(into, Access.Write);
    return this.transfer(into.byteLength, true, operate);
  }

  private transfer<Result>(bytes: number, inward: boolean, operate: () => Result): Result {
    return this.observer.transfer === undefined
      ? operate()
      : this.observer.transfer(this.image, bytes, inward, operate);
  }

  private key(kind: string, offset: number): string {
    return keyIn(segmentKey(this.image, this), kind, offset);
  }
}
