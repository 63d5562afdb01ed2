import { Layout } from "../../transport/copy/layout.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { TypeCode } from "../../transport/memory/types.js";
import { product, TYPE_NAMES } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { Basic } from "../datatypes/basic.js";
import type { Datatype } from "../datatypes/datatype.js";
import type { Target } from "../rma/target.js";
import type { Remote } from "../rma/transfer.js";
import { checkIndex, checkIndexCount } from "./subscripts.js";

/** Items of one datatype, at regular strides in a target. An element type is the simplest datatype. */
export class Items extends Handle implements Remote {
  readonly length: number;
  /** What the items' elements move as. */
  readonly code: TypeCode;
  /** Whether each item is one real number. */
  readonly plain: boolean;
  private knownBuffer: LocalBuffer | null = null;

  /** `start` and `strides` are in bytes. A given layout stands for them, where items lie irregularly. */
  constructor(
    readonly target: Target,
    readonly item: Datatype,
    readonly start: number,
    readonly extents: readonly number[],
    readonly strides: readonly number[],
    private knownLayout: Layout | null = null,
  ) {
    super();
    this.length = product(extents);
    this.code = item.unit;
    this.plain = item.plain;
  }

  get type(): unknown {
    return this.item instanceof Basic ? TYPE_NAMES[this.code] : this.item;
  }

  get shape(): readonly number[] {
    return this.extents.slice();
  }

  get packedSize(): number {
    return this.length * this.item.size;
  }

  /** Of all the items' elements. */
  get layout(): Layout {
    return (this.knownLayout ??= this.plain
      ? Layout.strided(this.code, this.start, this.extents, this.strides)
      : this.item.layout(this.extents, this.strides, false).shifted(this.start));
  }

  get buffer(): LocalBuffer | null {
    return (this.knownBuffer ??= this.target.buffer(this.layout));
  }

  describe(): string {
    return this.target.describe();
  }

  /** The place of the item at the first `rank` of `index`, which are checked. */
  protected offsetAt(index: ArrayLike<unknown>, rank: number): number {
    const { extents, strides } = this;
    checkIndexCount(rank, extents);
    let offset = this.start;
    for (let axis = 0; axis < rank; axis++) offset += checkIndex(index[axis], axis, extents) * strides[axis];
    return offset;
  }
}
