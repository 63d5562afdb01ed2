// Accumulates that need the window's own lock on a rank across the network. To take and release that lock costs two
// round trips, so small ones that fetch nothing are kept until they must complete, and then share it.

import { self } from "../../rma/image.js";
import { Temporaries, type TypedBuffer } from "../datatypes/items.js";
import type { WindowBlock } from "./block.js";

const MOST_CALLS = 256;
const MOST_BYTES = 256;

export class DeferredAccumulates {
  /** By rank, in the order of the calls. */
  private readonly updates = new Map<number, (() => void)[]>();
  private readonly operands = new Temporaries();
  private calls = 0;

  constructor(private readonly block: WindowBlock) {}

  /** An observer must hear of each transfer within its call. */
  takes(rank: number, { bytes, datatype }: TypedBuffer): boolean {
    const isFar = !self.process.has(this.block.symmetric.group.images[rank]);
    return isFar && self.observer === null && datatype.predefined && bytes <= MOST_BYTES;
  }

  /** `update` is called under the lock, with a copy of `origin`. */
  add(rank: number, origin: TypedBuffer, update: (origin: TypedBuffer) => void): void {
    const copy = this.operands.copyOf(origin);
    if (!this.updates.has(rank)) this.updates.set(rank, []);
    this.updates.get(rank)!.push(() => update(copy));
    if (++this.calls === MOST_CALLS) this.apply();
  }

  apply(): void {
    if (this.calls === 0) return;
    try {
      for (const [rank, updates] of this.updates) this.block.exclusively(rank, () => updates.forEach((it) => it()));
    } finally {
      this.updates.clear();
      this.operands.release();
      this.calls = 0;
    }
  }
}
