import type { Layout } from "./layout.js";
import type { LocalProcess } from "./local-process.js";
import { lockBytes, stepLock, type LockAnswer, type LockVerb } from "./lock-state.js";
import type { Place, Request } from "./place.js";
import type { Space } from "./space.js";
import { Span } from "./span.js";
import type { AtomicOp, OpCode, TypeCode } from "./types.js";

const DONE: Request = { test: () => true, wait: () => undefined };

/** A region of an image of this process. Every operation is complete when it returns; none checks for faults. */
export class SharedPlace implements Place {
  readonly space: Space;
  readonly address: number;
  private readonly locks: number;

  constructor(
    protected readonly process: LocalProcess,
    readonly image: number,
    slot: number,
  ) {
    this.space = process.space(image);
    this.address = process.regions(image).address(slot);
    this.locks = process.stripeLocks(image);
  }

  put(layout: Layout, first: number, source: Span): void {
    this.process.mover.copy(this.span(layout), first, source, 0, source.layout.length);
  }

  get(layout: Layout, first: number, into: Span): void {
    this.process.mover.copy(into, 0, this.span(layout), first, into.layout.length);
  }

  startGet(layout: Layout, first: number, into: Span): Request {
    this.get(layout, first, into);
    return DONE;
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: Span, fetched: Span | null): void {
    this.process.mover.accumulate(op, this.locks, this.span(layout), first, source, fetched);
  }

  atomic(
    op: AtomicOp,
    type: TypeCode,
    offset: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint {
    return this.space.atomic(op, type, this.locks, this.address + offset, value, expected);
  }

  signal(offset: number): void {
    Atomics.add(this.space.words, (this.address + offset) >>> 2, 1);
    this.process.control.wake(this.image);
  }

  lock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const { control, placement } = this.process;
    const address = this.address + offset;
    const state = new Int32Array(this.space.buffer, address, lockBytes(placement.images) / 4);
    this.space.lockStripe(this.locks, address);
    try {
      return stepLock(state, verb, actor, control);
    } finally {
      this.space.unlockStripe(this.locks, address);
    }
  }

  private span(layout: Layout): Span {
    return Span.inSpace(this.space, this.address, layout);
  }
}
