import { Layout } from "./layout.js";
import type { LocalProcess } from "./local-process.js";
import { FixedSlot } from "./regions.js";
import { SharedPlace } from "./shared-place.js";
import { Span } from "./span.js";
import { AtomicOp, SIZE, type OpCode, type TypeCode } from "./types.js";

/**
 * A place in a heap that has a twin: a copy by which the image finds its own plain stores. A write through the
 * runtime changes both, and keeps the bits in which they differed, so a store is found whether it came before or after.
 */
class TwinnedPlace extends SharedPlace {
  override put(layout: Layout, first: number, source: Span): void {
    this.mirror(layout, first, source.layout.length, () => super.put(layout, first, source));
  }

  override accumulate(op: OpCode, layout: Layout, first: number, source: Span, fetched: Span | null): void {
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
    const { process, space, address } = this;
    const memory = Span.inSpace(space, address, layout);
    const twin = Span.inSpace(space, address + process.share.geometry.twin, layout);
    const bytes = count * SIZE[layout.type];
    const [difference, other] = [0, 1].map(() => new Int32Array(Math.ceil(bytes / 4)));
    const packed = (words: Int32Array): Span => Span.inArray(words, Layout.contiguous(layout.type, 0, count));
    const mixIn = (span: Span): void => {
      process.mover.copy(packed(other), 0, span, first, count);
      for (let k = 0; k < other.length; k++) difference[k] ^= other[k];
    };
    return withTwin(process, this.image, () => {
      mixIn(memory);
      mixIn(twin);
      const result = write();
      mixIn(memory);
      process.mover.copy(twin, first, packed(difference), 0, count);
      return result;
    });
  }
}

/** The place through which every thread reaches an open region of this process. */
export function localPlace(process: LocalProcess, image: number, slot: number): SharedPlace {
  const twinned = process.share.geometry.twin !== 0 && slot >= FixedSlot.Count;
  return twinned ? new TwinnedPlace(process, image, slot) : new SharedPlace(process, image, slot);
}

/** Runs `work` while nobody else reads or writes the twin of `image`. */
export function withTwin<Result>(process: LocalProcess, image: number, work: () => Result): Result {
  const space = process.space(image);
  const locks = process.slot(image).base + process.share.geometry.twinLock;
  space.lockStripe(locks, 0);
  try {
    return work();
  } finally {
    space.unlockStripe(locks, 0);
  }
}
