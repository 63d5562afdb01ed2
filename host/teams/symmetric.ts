import { SegmentTable } from "../../transport/memory/segment-table.js";
import type { Folding } from "../collectives/exchange.js";
import { Signature } from "../collectives/signature.js";
import { deserialize, serialize } from "../base/serialize.js";
import { showBytes } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Group, Owned } from "./group.js";
import type { Proposal, Segment } from "../rma/heap.js";
import { refuseFreed, segmentGuard, Target, type Guard } from "../rma/target.js";

const ALLOCATED = new Signature("the end of an allocation");
const SHORTAGE = new Signature("an allocation that found no room");

/** A block with one offset and one region name on every image of a team. */
export class Symmetric implements Owned {
  /** Runs when the block is freed, by whatever means. */
  onClose: (() => void) | undefined;
  private readonly guard: Guard;
  private readonly targets = new Map<number, Target>();

  private constructor(
    readonly group: Group,
    readonly segment: Segment,
    readonly kind: string,
    readonly name: string,
  ) {
    this.guard = segmentGuard(self.heap.table, segment.slot, segment.generation, refuseFreed);
  }

  /**
   * Collective. `signature` says what all must agree on. `prepare` runs on the zeroed block before any other image
   * can reach it. Messages call the block by `name`, and a mismatched `free` by its `kind`.
   */
  static allocate(
    group: Group,
    signature: Signature,
    bytes: number,
    kind: string,
    name: string,
    prepare?: (segment: Segment) => void,
  ): Symmetric {
    const segment = self.heap.claim(agree(group, signature, bytes), bytes);
    try {
      prepare?.(segment);
      group.exchange.step(ALLOCATED);
    } catch (error) {
      // Only a failure gets here, and a survivor that passed the step may be writing already.
      group.adopt(new Symmetric(group, segment, kind, name)).close();
      throw error;
    }
    return group.adopt(new Symmetric(group, segment, kind, name));
  }

  get offset(): number {
    return this.segment.address - self.heap.base;
  }

  /** No other block of this image ever has the same one. */
  get id(): number {
    return this.segment.generation * 2 ** 21 + this.segment.slot;
  }

  get live(): boolean {
    return self.heap.table.words[SegmentTable.stamp(this.segment.slot)] === this.segment.generation;
  }

  checkLive(): void {
    if (!this.live) refuseFreed();
  }

  /** The part of the team's image `index`, which is checked. */
  target(index: unknown): Target {
    const known = this.targets.get(index as number);
    if (known !== undefined) return known;
    this.checkLive();
    const { slot, generation, bytes } = this.segment;
    const segment = self.endpoint.segment(this.group.member(index), slot, generation);
    const target = new Target(segment, slot, bytes, this.guard, index as number, this.name);
    this.targets.set(index as number, target);
    return target;
  }

  /** Collective. After a failure the survivors still free the block, and then throw. */
  free(): void {
    if (!this.live) fail("USE_AFTER_FREE", "it has been freed already");
    this.group.syncThen(new Signature(`free of the ${this.kind} at offset ${this.offset}`), () =>
      this.group.dispose(this),
    );
  }

  close(): void {
    if (!this.live) return;
    self.heap.table.close(this.segment.slot);
    this.onClose?.();
  }

  release(): void {
    self.heap.release(this.segment);
  }
}

const enum Bid {
  Granule,
  LowestGranule,
  Slot,
  LowestSlot,
  Generation,
  Depth,
  LowestDepth,
  Abandoned,
  Count,
}

/** Keeps the greatest of each field, so the lowest ones are negated. */
const BIDS: Folding<number[]> = {
  bytes: Bid.Count * 4,
  write: (view, at, bid) => bid.forEach((field, k) => view.setInt32(at + 4 * k, field, true)),
  read(view, at) {
    const bid = [];
    for (let k = 0; k < Bid.Count; k++) bid.push(view.getInt32(at + 4 * k, true));
    return bid;
  },
  combine: (a, b) => a.map((field, k) => Math.max(field, b[k])),
};

/** Heaps differ once teams have allocated apart. So all bid, and bid again from the highest, until they agree. */
function agree(group: Group, signature: Signature, bytes: number): Proposal {
  for (let bids = [0, 0, 0, 0, 0]; ;) {
    const { granule, slot, generation } = self.heap.propose(bytes, bids[Bid.Granule], bids[Bid.Slot]);
    const bid = [granule, -granule, slot, -slot, generation, group.depth, -group.depth, Number(group.hasAbandoned)];
    bids = group.exchange.fold(signature, bid, BIDS);
    if (bids[Bid.Abandoned] !== 0 && bids[Bid.Depth] === -bids[Bid.LowestDepth]) {
      group.reclaim();
      return agree(group, signature, bytes);
    }
    if (bids[Bid.LowestGranule] > 0) failShortage(group, bytes, self.heap.propose(bytes, 0, 0).granule < 0);
    if (bids[Bid.Granule] === -bids[Bid.LowestGranule] && bids[Bid.Slot] === -bids[Bid.LowestSlot]) {
      return { granule, slot, generation: bids[Bid.Generation] };
    }
  }
}

/** Collective, once all know that an allocation has failed. `short` says that this image has no room for `bytes`. */
export function failShortage(group: Group, bytes: number, short: boolean): never {
  const own = short ? self.heap.describeShortage(bytes) : null;
  const causes = group.exchange.gather(SHORTAGE, serialize(own)).map(deserialize);
  const index = own === null ? causes.findIndex((cause) => cause !== null) : group.index;
  if (index >= 0) fail("OUT_OF_MEMORY", `no room on image ${index}: ${causes[index] as string}`);
  const asked = `asked for ${showBytes(bytes)}, which every image has free, but none at an offset that suits all`;
  return fail("OUT_OF_MEMORY", `${asked}; free something, or raise --heap`);
}
