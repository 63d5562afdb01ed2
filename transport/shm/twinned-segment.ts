import type { Views } from "../memory/views.js";
import { Layout } from "../copy/layout.js";
import type { LocalProcess } from "./local-process.js";
import { FixedSlot } from "../memory/segment-table.js";
import { SharedSegment } from "./shared-segment.js";
import { LocalBuffer } from "../copy/local-buffer.js";
import { AtomicOp, SIZE, TypeCode, type OpCode } from "../memory/types.js";

/**
 * A segment of a heap that has a twin: a copy by which the image finds its own plain stores. A write through the
 * runtime changes both, and keeps the bits in which they differed, so a store is found whether it came before or after.
 */
class TwinnedSegment extends SharedSegment {
  override put(layout: Layout, first: number, source: LocalBuffer): void {
    this.mirror(layout, first, source.layout.length, () => super.put(layout, first, source));
  }

  override putElement(size: number, offset: number, source: Views, from: number): void {
    this.mirror(Layout.contiguous(TypeCode.U8, offset, size), 0, size, () =>
      super.putElement(size, offset, source, from),
    );
  }

  override accumulate(
    op: OpCode,
    layout: Layout,
    first: number,
    source: LocalBuffer,
    fetched: LocalBuffer | null,
  ): void {
    this.mirror(layout, first, source.layout.length, () => super.accumulate(op, layout, first, source, fetched));
  }

  override atomic(
    op: AtomicOp,
    type: TypeCode,
    offset: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint {
    const operate = (): number | bigint => super.atomic(op, type, offset, value, expected);
    return op === AtomicOp.Load ? operate() : this.mirror(Layout.contiguous(type, offset, 1), 0, 1, operate);
  }

  private mirror<Result>(layout: Layout, first: number, count: number, write: () => Result): Result {
    const { process, memory, address } = this;
    const heap = LocalBuffer.inMemory(memory, address, layout);
    const twin = LocalBuffer.inMemory(memory, address + process.processMemory.geometry.twin, layout);
    const bytes = count * SIZE[layout.type];
    const [difference, other] = [0, 1].map(() => new Int32Array(Math.ceil(bytes / 4)));
    const packed = (words: Int32Array): LocalBuffer =>
      LocalBuffer.inArray(words, Layout.contiguous(layout.type, 0, count));
    const mixIn = (buffer: LocalBuffer): void => {
      process.mover.copy(packed(other), 0, buffer, first, count);
      for (let k = 0; k < other.length; k++) difference[k] ^= other[k];
    };
    return withTwin(process, this.image, () => {
      mixIn(heap);
      mixIn(twin);
      const result = write();
      mixIn(heap);
      process.mover.copy(twin, first, packed(difference), 0, count);
      return result;
    });
  }
}

/** How every thread reaches an open segment in shared memory. */
export function sharedSegment(process: LocalProcess, image: number, slot: number): SharedSegment {
  const twinned = process.processMemory.geometry.twin !== 0 && slot >= FixedSlot.Count;
  return twinned ? new TwinnedSegment(process, image, slot) : new SharedSegment(process, image, slot);
}

/** Runs `work` while nobody else reads or writes the twin of `image`. */
export function withTwin<Result>(process: LocalProcess, image: number, work: () => Result): Result {
  const memory = process.memory(image);
  const locks = process.slot(image).base + process.processMemory.geometry.twinLock;
  memory.lockStripe(locks, 0);
  try {
    return work();
  } finally {
    memory.unlockStripe(locks, 0);
  }
}
