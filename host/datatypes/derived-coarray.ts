import { Signature } from "../collectives/signature.js";
import { TYPE_NAMES, type Shape, type Type } from "../base/elements.js";
import { checkOptions } from "../base/arguments.js";
import { Coarray, type AllocateOptions } from "../arrays/coarray.js";
import type { Group } from "../teams/group.js";
import type { Team } from "../api/team.js";
import { Basic, checkItemType, type ItemType } from "./basic.js";
import type { Datatype } from "./datatype.js";
import { DerivedSection } from "./derived-section.js";
import { encode, packedSection } from "./operands.js";
import { frameOf, storageFor } from "./storage.js";
import type { Memory, Value } from "./values.js";

export type DerivedOptions<E> = Omit<AllocateOptions<Type>, "fill"> & { fill?: Value<E> };

const FILLED = new Signature("the filling of a coarray");

/** A coarray of records, of complex numbers or of any datatype's items. As a section, it is this image's part. */
export class DerivedCoarray<E extends ItemType> extends DerivedSection<E> {
  private readonly parts = new WeakMap<object, DerivedSection<E>>();

  private constructor(
    private readonly storage: Coarray<Type>,
    item: Datatype,
  ) {
    super(frameOf(storage), item);
  }

  /** @internal */
  static allocate<E extends ItemType>(
    group: Group,
    type: E,
    shape: Shape,
    options?: DerivedOptions<E>,
  ): DerivedCoarray<E> {
    const item = checkItemType(type);
    const { code, extents } = storageFor(item, shape);
    const { fill, ...rest } = checkOptions(options, ["coshape", "fill", "name"]);
    const filling = fill === undefined ? null : encode(item, [fill]);
    const definition = item instanceof Basic ? "" : ` (definition ${item.fingerprint.toString(36)})`;
    const holds = `${filling === null ? "" : "filled "}${item.describe()}${definition}`;
    const storage = Coarray.allocate(group, TYPE_NAMES[code] as Type, extents, rest, holds);
    const array = new DerivedCoarray<E>(storage, item);
    if (filling !== null) {
      array.elements.put(packedSection(filling, item, array.length, true));
      group.exchange.step(FILLED);
    }
    return array;
  }

  /** This image's part in Wasm memory: the floats of complex numbers, or else bytes. */
  get local(): Memory<E> {
    return this.storage.local as Memory<E>;
  }

  get offset(): number {
    return this.storage.offset;
  }

  get coshape(): readonly number[] {
    return this.storage.coshape;
  }

  /** The part on an image, named as for any coarray. */
  on(image: number | readonly number[], team?: Team): DerivedSection<E> {
    const stored = this.storage.on(image, team);
    let part = this.parts.get(stored);
    if (part === undefined) this.parts.set(stored, (part = new DerivedSection(frameOf(stored), this.item)));
    return part;
  }

  cosubscripts(image?: number): number[] {
    return this.storage.cosubscripts(image);
  }

  imageIndex(cosubscripts: readonly number[]): number | null {
    return this.storage.imageIndex(cosubscripts);
  }

  /** Collective. */
  free(): void {
    this.storage.free();
  }

  [Symbol.dispose](): void {
    this.storage[Symbol.dispose]();
  }
}
