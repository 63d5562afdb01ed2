// The datatypes that repeat one other: at regular steps, in listed blocks, or just once with a new extent.

import { product } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import type { ItemType } from "./basic.js";
import { Datatype, shift, spread, union, type Bounds, type Packed } from "./datatype.js";
import { joined, repeated, shifted, type TypeMap } from "./type-map.js";

/** @internal Where the copies of the inner datatype lie. */
interface Arrangement {
  readonly name: string;
  readonly definition: string;
  readonly count: number;
  /** The bounds of all the copies, given those of one. */
  cover(bounds: Bounds): Bounds;
  /** In place of the room that the copies cover. */
  readonly room?: Bounds;
  readonly gapless?: boolean;
}

/** Its value is a flat array of the values of `E`. */
export abstract class Repeat<E extends ItemType> extends Datatype {
  /** For the type checker alone. */
  declare readonly of?: E;
  /** @internal */
  readonly inner: Datatype;
  private readonly count: number;

  /** @internal */
  constructor(inner: Datatype, { name, definition, count, cover, room, gapless = false }: Arrangement) {
    const { measure } = inner;
    super({
      name: `${name} of ${measure.name}`,
      definition: `${name} ${definition} ${inner.fingerprint}`,
      size: count * inner.size,
      signature: measure.signature.repeat(count),
      alignment: measure.alignment,
      room: room ?? cover(measure.room),
      explicit: room !== undefined || (count > 0 && measure.explicit),
      reach: count * inner.size === 0 ? [0, 0] : cover(measure.reach),
      solid: gapless && measure.solid,
    });
    this.inner = inner;
    this.count = count;
  }

  /** @internal */
  read(from: Packed): unknown {
    return Array.from({ length: this.count }, () => this.inner.read(from));
  }

  /** @internal */
  write(to: Packed, value: unknown): void {
    const values = value as ArrayLike<unknown>;
    if (!Array.isArray(value) && !ArrayBuffer.isView(value)) {
      fail("INVALID_ARGUMENT", `${this.describe()} takes an array, not ${show(value)}`);
    }
    if (values.length !== this.count) {
      fail("SHAPE_MISMATCH", `${this.describe()} takes ${this.count} values, not ${values.length}`);
    }
    for (let k = 0; k < this.count; k++) this.inner.write(to, values[k]);
  }
}

/** @internal In bytes. */
interface Steps {
  readonly offset: number;
  readonly counts: readonly number[];
  readonly strides: readonly number[];
}

/** What `contiguous`, `vector` and `subarray` make. As a field, it adds its axes to the section. */
export class Regular<E extends ItemType> extends Repeat<E> {
  readonly kind = "regular";
  /** @internal */
  readonly steps: Steps;

  /** @internal */
  constructor(name: string, inner: Datatype, steps: Steps, more: Pick<Arrangement, "room" | "gapless"> = {}) {
    const { offset, counts, strides } = steps;
    const cover = (bounds: Bounds): Bounds => spread(shift(bounds, offset), counts, strides);
    super(inner, { name, definition: `${offset} ${strides} ${more.room}`, count: product(counts), cover, ...more });
    this.steps = steps;
  }

  /** @internal */
  protected makeTypeMap(): TypeMap {
    const { offset, counts, strides } = this.steps;
    return shifted(repeated(this.inner.typeMap, counts, strides), offset);
  }
}

/** What `indexed` makes. */
export class Indexed<E extends ItemType> extends Repeat<E> {
  readonly kind = "indexed";

  /** @internal The offsets are in bytes. No block is empty. */
  constructor(
    inner: Datatype,
    private readonly lengths: readonly number[],
    private readonly offsets: readonly number[],
  ) {
    const count = lengths.reduce((a, b) => a + b, 0);
    const cover = (bounds: Bounds): Bounds =>
      union(offsets.map((offset, k) => spread(shift(bounds, offset), [lengths[k]], [inner.extent])));
    super(inner, { name: `indexed ${count}`, definition: `${lengths} ${offsets}`, count, cover });
  }

  /** @internal */
  protected makeTypeMap(): TypeMap {
    const { inner, lengths, offsets } = this;
    return joined(
      lengths.length,
      (k) => repeated(inner.typeMap, [lengths[k]], [inner.extent]),
      (k) => offsets[k],
    );
  }
}

/** What `resized` makes. Its value is that of `E`. */
export class Resized<E extends ItemType> extends Datatype {
  readonly kind = "resized";
  /** For the type checker alone. */
  declare readonly of?: E;
  /** @internal */
  readonly inner: Datatype;

  /** @internal */
  constructor(inner: Datatype, room: Bounds) {
    const definition = `resized ${room} ${inner.fingerprint}`;
    super({ ...inner.measure, definition, room, explicit: true, solid: false });
    this.inner = inner;
  }

  /** @internal */
  read(from: Packed): unknown {
    return this.inner.read(from);
  }

  /** @internal */
  write(to: Packed, value: unknown): void {
    this.inner.write(to, value);
  }

  /** @internal */
  protected makeTypeMap(): TypeMap {
    return this.inner.typeMap;
  }
}
