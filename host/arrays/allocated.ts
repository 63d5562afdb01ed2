import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { begin, fail } from "../base/call.js";
import { checkShape, rowMajorStrides } from "../base/elements.js";
import { Basic } from "../datatypes/basic.js";
import { encodeItems } from "../datatypes/codec.js";
import type { Datatype } from "../datatypes/datatype.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { packed } from "./operands.js";
import { Section } from "./section.js";

/** Leaves axes for fields, and in a local array's header a word for the datatype's fingerprint. */
const MAX_DERIVED_RANK = 13;

/** An array in a segment of this image, from `start` on: what coarrays and local arrays have in common. */
export abstract class AllocatedArray extends Section {
  private view: TypedArray | null = null;

  constructor(
    protected readonly segment: Segment,
    target: Target,
    item: Datatype,
    start: number,
    extents: readonly number[],
  ) {
    super(target, item, start, extents, rowMajorStrides(extents, item.extent));
    self.heap.label(segment, { name: target.name, start, size: item.extent, extents });
  }

  get local(): TypedArray {
    const { target, segment, start } = this;
    if (!target.usable) {
      begin("local of", this);
      target.check();
    }
    if (this.view === null) {
      const kind = ARRAY[localType(this.item)];
      this.view = new kind(
        self.memory.buffer,
        segment.address + start,
        (this.length * this.item.extent) / kind.BYTES_PER_ELEMENT,
      );
      self.observer?.viewed?.(this.view);
    }
    return this.view;
  }

  abstract free(): void;

  [Symbol.dispose](): void {
    if (this.target.usable) this.free();
  }
}

/** What fills the first `length` items of a new segment with `value`, if one is given. */
export function filler(item: Datatype, length: number, value: unknown): (segment: Segment) => void {
  const filling = value === undefined ? null : encodeItems(item.definition, [value]);
  return ({ address }) => {
    // The block holds zeros, and writing them again would make its pages resident.
    if (!filling?.some((byte) => byte !== 0)) return;
    const all = LocalBuffer.inMemory(self.memory, address, item.layout([length], [item.extent], false));
    self.mover.copy(all, 0, packed({ item, length }, filling, true), 0, all.layout.length);
  };
}

/** The type of the elements of `local`. */
export function localType(item: Datatype): TypeCode {
  return item instanceof Basic ? item.part : TypeCode.U8;
}

/** The extents of a new array of `item`. */
export function checkArrayShape(item: Datatype, shape: unknown): number[] {
  const extents = checkShape(shape);
  const [low, high] = item.definition.trueBounds;
  if (!item.plain && extents.length > MAX_DERIVED_RANK) {
    fail("INVALID_ARGUMENT", `an array of ${item.describe()} has at most ${MAX_DERIVED_RANK} axes`);
  }
  if (low < 0 || high > item.extent) {
    fail(
      "INVALID_ARGUMENT",
      `${item.describe()} takes bytes ${low}..${high}, outside its extent of ${item.extent}; resize it`,
    );
  }
  return extents;
}
