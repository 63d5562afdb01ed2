// The blocks that a compiled program has freed, and whose memory has no new owner yet.

import { partitionPoint } from "../../base/search.js";
import type { SegmentLabel } from "../../rma/observer.js";
import { firstFrom, type ByteRun } from "./boxes.js";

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
    const first = this.firstPast(low);
    return first < this.blocks.length && this.blocks[first].low < high;
  }

  /** Reports the first byte of `run` that lies in a freed block. */
  check(site: number, run: ByteRun): void {
    for (let at = run.offset; at < Infinity;) {
      const block = this.blocks.at(this.firstPast(at));
      if (block === undefined) return;
      if (at >= block.low) return this.onUse(site, block, at);
      at = firstFrom(run, block.low);
    }
  }

  /** The index of the first block that ends after `address`. */
  private firstPast(address: number): number {
    return partitionPoint(this.blocks.length, (k) => this.blocks[k].high <= address);
  }
}
