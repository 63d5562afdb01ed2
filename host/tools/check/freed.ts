// The blocks that a compiled program has freed, and whose memory has no new owner yet.

import type { SegmentLabel } from "../../rma/observer.js";

export interface TrackedBlock {
  readonly low: number;
  readonly high: number;
  /** How the program names it, if that is known. */
  readonly label: SegmentLabel | undefined;
}

export interface FreedBlock extends TrackedBlock {
  /** The site of the call that freed it. */
  readonly freed: number;
}

export class FreedBlocks {
  /** In order of address. None overlaps another. */
  private readonly blocks: FreedBlock[] = [];

  constructor(private readonly onUse: (site: number, block: FreedBlock, address: number) => void) {}

  add(block: FreedBlock): void {
    this.remove(block.low, block.high);
    this.blocks.splice(this.firstPast(block.low), 0, block);
  }

  /** Forgets every block that has one of these bytes. */
  remove(low: number, high: number): void {
    const first = this.firstPast(low);
    let stop = first;
    while (this.blocks[stop]?.low < high) stop++;
    this.blocks.splice(first, stop - first);
  }

  overlaps(low: number, high: number): boolean {
    return this.blocks[this.firstPast(low)]?.low < high;
  }

  /** Reports the first of `count` pieces that lies in a freed block. `stride` is 0 or more. */
  check(site: number, low: number, bytes: number, count: number, stride: number): void {
    const high = low + (count - 1) * stride + bytes;
    for (let k = this.firstPast(low); k < this.blocks.length && this.blocks[k].low < high; k++) {
      const block = this.blocks[k];
      const before = stride === 0 ? 0 : Math.max(0, Math.floor((block.low - low - bytes) / stride) + 1);
      const address = Math.max(low + before * stride, block.low);
      if (address < block.high) return this.onUse(site, block, address);
    }
  }

  /** The index of the first block that ends after `address`. */
  private firstPast(address: number): number {
    let low = 0;
    for (let high = this.blocks.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.blocks[middle].high <= address) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
