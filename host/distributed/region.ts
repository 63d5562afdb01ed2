// Regular selections from a distributed array, and what each owner has of them.

import { stridesAs } from "../../transport/copy/conform.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE } from "../../transport/memory/types.js";
import { Section } from "../arrays/section.js";
import { product, TYPE_NAMES } from "../base/elements.js";
import { pick } from "../compute/walk.js";
import type { Datatype } from "../datatypes/datatype.js";
import { self } from "../rma/image.js";
import type { Transfer } from "../rma/transfer.js";
import { combinations, countsOf, type IndexRange } from "./decomposition.js";
import type { Storage } from "./storage.js";

/** The box of a region that one image owns: its elements, and the region's indices of the first of them. */
export interface Share {
  readonly section: Section;
  readonly firsts: readonly number[];
}

export class Region {
  readonly extents: readonly number[];
  readonly length: number;
  /** The image that has the element which `locate` found last. */
  owner = 0;
  private readonly index: number[];
  private knownShares: readonly Share[] | undefined;
  private knownWords: string | undefined;

  constructor(
    readonly storage: Storage,
    /** For each axis of the array. One that a subscript has dropped has one index. */
    readonly ranges: readonly IndexRange[],
    /** For each axis of the region, the array's. */
    readonly axes: readonly number[],
    /** The array's own, or else a field, which lies `offset` bytes into each element. */
    readonly item: Datatype = storage.item,
    readonly offset = 0,
  ) {
    this.extents = pick(countsOf(ranges), axes);
    this.length = product(this.extents);
    this.index = ranges.map(({ first }) => first);
  }

  static whole(storage: Storage): Region {
    const { shape } = storage.decomposition;
    return new Region(
      storage,
      shape.map((count) => ({ first: 0, step: 1, count })),
      [...shape.keys()],
    );
  }

  /** `ranges` count in this region's indices, along its axes. Of those, `kept` stay, in that order. */
  select(ranges: readonly IndexRange[], kept: readonly number[] = [...this.axes.keys()]): Region {
    const selected = this.ranges.slice();
    ranges.forEach(({ first, step, count }, k) => {
      const outer = selected[this.axes[k]];
      selected[this.axes[k]] = {
        first: outer.first + first * outer.step,
        step: count > 1 ? step * outer.step : 1,
        count,
      };
    });
    return new Region(this.storage, selected, pick(this.axes, kept), this.item, this.offset);
  }

  box(firsts: readonly number[], counts: readonly number[]): Region {
    return this.select(firsts.map((first, k) => ({ first, step: 1, count: counts[k] })));
  }

  get shares(): readonly Share[] {
    const { storage, axes, ranges } = this;
    const { block, decomposition } = storage;
    return (this.knownShares ??= combinations(decomposition.axes.map((axis, k) => axis.cut(ranges[k]))).map((box) => {
      const owner = decomposition.imageOf(box);
      const strides = decomposition.partStrides(owner);
      const start = box.reduce((sum, { index }, axis) => sum + index * strides[axis], this.offset);
      const steps = axes.map((axis) => box[axis].step * strides[axis]);
      const section = new Section(block.target(owner), this.item, start, pick(countsOf(box), axes), steps);
      return { section, firsts: axes.map((axis) => box[axis].skip) };
    }));
  }

  get ownShare(): Share | undefined {
    return this.shares.find(({ section }) => section.target.image === self.image);
  }

  /** Words that are the same on every image, and differ between regions. */
  get words(): string {
    const { storage, item, offset, ranges, axes } = this;
    const subscripts = (): string =>
      ranges.map(({ first, step, count }) => `${count} from ${first} by ${step}`).join(", ");
    const order = (): string => `axes [${axes.join(", ")}] of [${subscripts()}]`;
    return (this.knownWords ??= `${order()} in the ${TYPE_NAMES[item.unit]} at offset ${storage.block.offset + offset}`);
  }

  /** False only if the two have no element in common. */
  mayMeet(other: Region): boolean {
    if (other.storage !== this.storage || other.offset !== this.offset) return false;
    return this.ranges.every((range, axis) => mayIntersect(range, other.ranges[axis]));
  }

  /** Gives the offset in its owner's part of the element at a position in row-major order, and sets `owner`. */
  locate(position: number): number {
    const { ranges, index } = this;
    for (let k = this.axes.length - 1; k >= 0; k--) {
      const { first, step, count } = ranges[this.axes[k]];
      const above = k === 0 ? 0 : Math.floor(position / count);
      index[this.axes[k]] = first + (position - above * count) * step;
      position = above;
    }
    const { axes, type } = this.storage.decomposition;
    let offset = this.offset;
    let owner = 0;
    for (let k = axes.length - 1, stride = SIZE[type], images = 1; k >= 0; k--) {
      const axis = axes[k];
      const block = axis.blockOf(index[k]);
      offset += (index[k] - axis.start(block) + axis.halo) * stride;
      stride *= axis.count(block) + 2 * axis.halo;
      owner += block * images;
      images *= axis.blocks;
    }
    this.owner = owner;
    return offset;
  }

  /**
   * One transfer for each owner, to or from a buffer of all the elements. Null if the buffer cannot be cut so, or may
   * lie in the array itself, where one transfer could change what another has yet to read.
   */
  split(buffer: LocalBuffer): Transfer[] | null {
    if (this.length === 0) return [];
    const strides = stridesAs(buffer.layout, this.extents);
    return strides === null || (this.shares.length > 1 && this.mayHold(buffer))
      ? null
      : this.transfers(buffer, strides);
  }

  /** One transfer for each owner. The buffer has these strides along the region's axes. */
  transfers({ memory, array, base, layout: whole }: LocalBuffer, strides: readonly number[]): Transfer[] {
    return this.shares.map(({ section: { target, layout, extents }, firsts }) => {
      const start = firsts.reduce((sum, first, axis) => sum + first * strides[axis], whole.offset);
      const own = Layout.strided(whole.type, start, extents, strides);
      const buffer = memory ? LocalBuffer.inMemory(memory, base, own) : LocalBuffer.inArray(array!, own);
      return { target, layout, buffer };
    });
  }

  private mayHold({ memory, array, base, layout }: LocalBuffer): boolean {
    if (memory === null && array!.buffer !== self.memory.buffer) return false;
    const low = (memory === null ? array!.byteOffset : base) + layout.low;
    const high = low + layout.high - layout.low;
    return this.shares.some(({ section: { target } }) => {
      const { address } = target.segment;
      return low < address + target.bytes && address < high;
    });
  }
}

function mayIntersect(a: IndexRange, b: IndexRange): boolean {
  const ends = ({ first, step, count }: IndexRange): number[] => [first, first + step * (count - 1)];
  if (Math.max(...ends(a)) < Math.min(...ends(b)) || Math.max(...ends(b)) < Math.min(...ends(a))) return false;
  // Odd indices never meet even ones.
  return Math.abs(a.step) !== Math.abs(b.step) || (a.first - b.first) % a.step === 0;
}
