// The arithmetic of a distributed array: which image owns what, and where that lies in its part.

import { Layout } from "../../transport/copy/layout.js";
import { blockStart } from "../../transport/memory/placement.js";
import { SIZE, type TypeCode } from "../../transport/memory/types.js";
import { product, rowMajorStrides } from "../base/elements.js";

/** Along one axis: `count` global indices, from `first` on. */
export interface IndexRange {
  readonly first: number;
  readonly step: number;
  readonly count: number;
}

/** What one block has of a range: `count` of its indices from the `skip`th on, the first at `index` in the part. */
export interface BlockRun {
  readonly block: number;
  readonly skip: number;
  readonly index: number;
  readonly step: number;
  readonly count: number;
}

/** Along one axis: `count` cells of a part from `at` on, which stand for the global indices from `first` on. */
export interface CellSpan {
  readonly at: number;
  readonly first: number;
  readonly count: number;
  readonly inHalo: boolean;
  /** Whether the cells lie beyond an edge that is not periodic. */
  readonly beyond: boolean;
}

/** One axis of the global array, cut into blocks. */
export class BlockedAxis {
  /** The blocks have this many indices, and the first `longer` of them one more. */
  private readonly least: number;
  private readonly longer: number;

  constructor(
    readonly extent: number,
    readonly blocks: number,
    readonly halo: number,
    readonly periodic: boolean,
  ) {
    this.least = Math.floor(extent / blocks);
    this.longer = extent % blocks;
  }

  start(block: number): number {
    return blockStart(this.extent, this.blocks, block);
  }

  count(block: number): number {
    return block < this.longer ? this.least + 1 : this.least;
  }

  blockOf(index: number): number {
    const { least, longer } = this;
    return index < longer * (least + 1) ? Math.floor(index / (least + 1)) : Math.floor((index - longer) / least);
  }

  /** The index that one beyond a periodic edge stands for. Any other stays as it is. */
  wrap(index: number): number {
    return this.periodic && this.extent > 0 ? ((index % this.extent) + this.extent) % this.extent : index;
  }

  /** Cuts a block's part at the ends of the block, and of the axis. A halo may go round a periodic axis many times. */
  spans(block: number): CellSpan[] {
    const { halo, extent, periodic } = this;
    const [origin, end] = [this.start(block) - halo, halo + this.count(block)];
    const spans: CellSpan[] = [];
    for (let at = 0; at < end + halo; at += spans.at(-1)!.count) {
      const first = this.wrap(origin + at);
      const toEdge = first < 0 ? -first : first < extent ? extent - first : Infinity;
      const count = Math.min(toEdge, (at < halo ? halo : at < end ? end : end + halo) - at);
      const beyond = !periodic && (first < 0 || first >= extent);
      spans.push({ at, first, count, inHalo: at < halo || at >= end, beyond });
    }
    return spans;
  }

  /** The range lies within the axis. */
  cut({ first, step, count }: IndexRange): BlockRun[] {
    const runs: BlockRun[] = [];
    for (let skip = 0; skip < count; skip += runs[runs.length - 1].count) {
      const block = this.blockOf(first + skip * step);
      const index = first + skip * step - this.start(block);
      const room = step > 0 ? this.count(block) - 1 - index : index;
      const most = Math.floor(room / Math.abs(step)) + 1;
      runs.push({ block, skip, index: index + this.halo, step, count: Math.min(most, count - skip) });
    }
    return runs;
  }
}

/** Images are numbered as in the team, and fill the grid in row-major order. */
export class Decomposition {
  readonly shape: readonly number[];
  readonly grid: readonly number[];
  private readonly knownStrides: (readonly number[] | undefined)[] = [];

  constructor(
    readonly type: TypeCode,
    readonly axes: readonly BlockedAxis[],
  ) {
    this.shape = axes.map(({ extent }) => extent);
    this.grid = axes.map(({ blocks }) => blocks);
  }

  /** An image's block along each axis. */
  blocksOf(image: number): number[] {
    return rowMajorStrides(this.grid, 1).map((stride, axis) => Math.floor(image / stride) % this.grid[axis]);
  }

  imageOf(blocks: readonly { readonly block: number }[]): number {
    return blocks.reduce((image, { block }, axis) => image * this.grid[axis] + block, 0);
  }

  /** Of an image's block with its halo. */
  partShape(image: number): number[] {
    return this.blocksOf(image).map((block, axis) => this.axes[axis].count(block) + 2 * this.axes[axis].halo);
  }

  /** Image 0's is the largest. */
  partBytes(image: number): number {
    return product(this.partShape(image)) * SIZE[this.type];
  }

  partStrides(image: number): readonly number[] {
    return (this.knownStrides[image] ??= rowMajorStrides(this.partShape(image), SIZE[this.type]));
  }

  /** Where a box lies in an image's part. */
  inPart(image: number, box: readonly Pick<BlockRun, "index" | "step" | "count">[]): Layout {
    const strides = this.partStrides(image);
    const offset = box.reduce((sum, { index }, axis) => sum + index * strides[axis], 0);
    const steps = box.map(({ step }, axis) => step * strides[axis]);
    return Layout.strided(this.type, offset, countsOf(box), steps);
  }
}

/** Where a box lies in an array that has an element for every index of the ranges that were cut. */
export function inWhole(box: readonly BlockRun[], type: TypeCode, offset: number, strides: readonly number[]): Layout {
  const first = box.reduce((sum, { skip }, axis) => sum + skip * strides[axis], offset);
  return Layout.strided(type, first, countsOf(box), strides);
}

export function countsOf(box: readonly { readonly count: number }[]): number[] {
  return box.map(({ count }) => count);
}

/** Every way to take one item from each list. */
export function combinations<Item>(lists: readonly (readonly Item[])[]): Item[][] {
  return lists.reduce<Item[][]>((heads, list) => heads.flatMap((head) => list.map((item) => [...head, item])), [[]]);
}

/**
 * Fills in the zeros of `given` so that there are `images` blocks with the least surface between them; null if there
 * is no way. Among equals, earlier axes get more blocks, since their faces are contiguous.
 */
export function chooseGrid(shape: readonly number[], given: readonly number[], images: number): number[] | null {
  type Choice = { surface: number; grid: number[] } | null;
  const faces = shape.map((_, axis) => product(shape.filter((_, other) => other !== axis)));
  const known = new Map<string, Choice>();
  const best = (axis: number, left: number): Choice => {
    if (axis === shape.length) return left === 1 ? { surface: 0, grid: [] } : null;
    const key = `${axis} ${left}`;
    if (known.has(key)) return known.get(key)!;
    let choice: Choice = null;
    for (let blocks = left; blocks > 0; blocks--) {
      const rest = left % blocks === 0 && (given[axis] || blocks) === blocks && best(axis + 1, left / blocks);
      if (!rest) continue;
      const surface = (blocks - 1) * faces[axis] + rest.surface;
      if (choice === null || surface < choice.surface) choice = { surface, grid: [blocks, ...rest.grid] };
    }
    known.set(key, choice);
    return choice;
  };
  return best(0, images)?.grid ?? null;
}
