import { copyElement } from "../copy/element.js";
import type { Views } from "../memory/views.js";
import type { Layout } from "../copy/layout.js";
import type { LocalProcess } from "./local-process.js";
import { lockBytes, LockVerb, RELEASED, stepLock, TAKEN, type LockAnswer } from "./lock-state.js";
import { COMPLETED, type RemoteSegment, type PendingGet } from "./remote-segment.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { LocalBuffer } from "../copy/local-buffer.js";
import type { AtomicOp, OpCode, TypeCode } from "../memory/types.js";

/** A segment of an image in shared memory. Every operation is complete when it returns; none checks for faults. */
export class SharedSegment implements RemoteSegment {
  readonly memory: WasmMemory;
  readonly address: number;
  private readonly locks: number;
  /** The lock that was last used. Making its view takes longer than a step. */
  private latestLock: { offset: number; state: Int32Array } | null = null;

  constructor(
    private readonly process: LocalProcess,
    readonly image: number,
    slot: number,
  ) {
    this.memory = process.memory(image);
    this.address = process.segments(image).address(slot);
    this.locks = process.stripeLocks(image);
  }

  put(layout: Layout, first: number, source: LocalBuffer): void {
    this.process.mover.copy(this.buffer(layout), first, source, 0, source.layout.length);
  }

  /** A put of one element, which lies at `from` in `source`, with no layout to make. */
  putElement(size: number, offset: number, source: Views, from: number): void {
    copyElement(size, this.memory, this.address + offset, source, from);
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    this.process.mover.copy(into, 0, this.buffer(layout), first, into.layout.length);
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): PendingGet {
    this.get(layout, first, into);
    return COMPLETED;
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    this.process.mover.accumulate(op, this.locks, this.buffer(layout), first, source, fetched);
  }

  atomic(
    op: AtomicOp,
    type: TypeCode,
    offset: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint {
    return this.memory.atomic(op, type, this.locks, this.address + offset, value, expected);
  }

  signal(offset: number): void {
    const { common, processMemory } = this.process;
    this.memory.kernels.postTo(this.address + offset);
    common.kernels.ringDoorbell(processMemory.slots[this.image]!.port);
  }

  lock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const { kernels } = this.memory;
    const address = this.address + offset;
    if (verb === LockVerb.Exclusive && kernels.takeFreeLock(this.locks, address, actor)) return TAKEN;
    if (verb === LockVerb.Release && kernels.releaseFreely(this.locks, address, actor)) return RELEASED;
    return this.stepLock(offset, verb, actor);
  }

  private stepLock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const { control, placement } = this.process;
    const address = this.address + offset;
    if (this.latestLock?.offset !== offset) {
      this.latestLock = { offset, state: new Int32Array(this.memory.buffer, address, lockBytes(placement.images) / 4) };
    }
    this.memory.lockStripe(this.locks, address);
    try {
      return stepLock(this.latestLock.state, verb, actor, control);
    } finally {
      this.memory.unlockStripe(this.locks, address);
    }
  }

  private buffer(layout: Layout): LocalBuffer {
    return LocalBuffer.inMemory(this.memory, this.address, layout);
  }
}
