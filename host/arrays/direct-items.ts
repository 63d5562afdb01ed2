import { inPlaceCodec, type InPlaceCodec } from "../datatypes/compiled-codec.js";
import { Locator } from "./direct.js";
import type { Items } from "./items.js";

/** The fast path of `at` and `set` for records, complex numbers and other derived items. Its places are addresses. */
export class DirectItems extends Locator {
  private constructor(
    items: Items,
    private readonly codec: InPlaceCodec,
  ) {
    super(items, 1);
  }

  /** Null unless this thread may load and store the elements itself, all are aligned, and the type has a codec. */
  static of(items: Items): DirectItems | null {
    const { memory } = items.target.segment;
    const codec = memory && inPlaceCodec(items.item.definition, memory);
    return codec !== null && Locator.isAligned(items, codec.alignment) ? new DirectItems(items, codec) : null;
  }

  load(address: number): unknown {
    return this.codec.read(address);
  }

  /** Returns false, having stored nothing, if the slow path must take the call. */
  store(address: number, value: unknown): boolean {
    return this.codec.write(this.target, address, value);
  }
}
