// A typed array as something that sections can lie in, so that a datatype can describe the origin's buffer too.

import type { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { AtomicOp, OpCode, TypeCode, TypedArray } from "../../transport/memory/types.js";
import { COMPLETED, Fault, type RemoteSegment, type PendingGet } from "../../transport/shm/remote-segment.js";
import { fail } from "../base/call.js";
import type { ElementValue } from "../rma/element.js";
import { failFault, self } from "../rma/image.js";
import { segmentGuard, Target, UNGUARDED } from "../rma/target.js";

class ArraySegment implements RemoteSegment {
  readonly image = self.image;
  readonly memory = null;
  /** Says how the elements are aligned. */
  readonly address: number;
  /** The image whose stripe locks cover the array, if it is a view of the runtime's memory; otherwise -1. */
  private readonly owner: number;

  constructor(private readonly array: TypedArray) {
    this.address = array.byteOffset;
    this.owner = self.process.imageHolding(array);
  }

  put(layout: Layout, first: number, source: LocalBuffer): void {
    self.mover.copy(LocalBuffer.inArray(this.array, layout), first, source, 0, source.layout.length);
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    self.mover.copy(into, 0, LocalBuffer.inArray(this.array, layout), first, into.layout.length);
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): PendingGet {
    this.get(layout, first, into);
    return COMPLETED;
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    const target = LocalBuffer.inArray(this.array, layout);
    if (this.owner >= 0) return self.mover.accumulate(op, this.locks, target, first, source, fetched);
    if (fetched !== null) refuseAtomic();
    self.mover.combine(op, target, first, source, 0, source.layout.length);
  }

  atomic(op: AtomicOp, type: TypeCode, offset: number, value: ElementValue, expected: ElementValue): ElementValue {
    if (this.owner < 0) refuseAtomic();
    return self.process.memory(this.owner).atomic(op, type, this.locks, this.address + offset, value, expected);
  }

  signal = refuseAtomic;
  lock = refuseAtomic;

  private get locks(): number {
    return self.process.stripeLocks(this.owner);
  }
}

function refuseAtomic(): never {
  return fail("INVALID_ARGUMENT", "atomic access needs the memory of a coarray, a local array or a window");
}

export class ArrayTarget extends Target {
  constructor(private readonly array: TypedArray) {
    const block = self.heap.blockUnder(array);
    const guard = block === null ? UNGUARDED : segmentGuard(self.heap.table, block);
    super(new ArraySegment(array), -1, array.byteLength, guard, self.image, "array");
  }

  override get usable(): boolean {
    return super.usable && this.array.byteLength >= this.bytes;
  }

  protected override refuse(): never {
    return this.array.byteLength < this.bytes ? failFault(Fault.Detached, this.image) : super.refuse();
  }

  override buffer(layout: Layout): LocalBuffer {
    return LocalBuffer.inArray(this.array, layout);
  }

  override describe(): string {
    return "an array";
  }
}
