import { imageName } from "../../transport/memory/image-names.js";
import { SLOTS } from "../../transport/memory/segment-table.js";
import { OpCode, TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { raiseHeap } from "../base/heap-setting.js";
import { showBytes } from "../base/phrases.js";
import { CollectiveOperand } from "../collectives/operand.js";
import { reduceNumber, reduceSmall } from "../collectives/reduce.js";
import { DONE, Signature, SignatureTemplate } from "../collectives/signature.js";
import type { Flow } from "../p2p/flow.js";
import type { Proposal, Segment } from "../rma/heap.js";
import type { NamedCoarray } from "../rma/host.js";
import { self } from "../rma/image.js";
import { refuseFreed, segmentGuard, Target, type Guard } from "../rma/target.js";
import type { Group, ItemCounts, Owned } from "./group.js";

const SHORTAGE = new Signature("an allocation that found no room");
const FREE = new SignatureTemplate((offset, _, kind) => `free of the ${kind} at offset ${offset}`);

/** A block with one offset and one segment name on every image of a team. */
export class Symmetric implements Owned {
  /** Runs when the block is freed, by whatever means. */
  onClose: (() => void) | undefined;
  onAbort: ((epoch: number) => void) | undefined;
  flow: Flow | undefined;
  items: ItemCounts | undefined;
  private readonly guard: Guard;
  private readonly targets = new Map<number, Target>();

  private constructor(
    readonly group: Group,
    public segment: Segment,
    readonly kind: string,
    readonly name: string,
  ) {
    this.guard = segmentGuard(self.heap.table, segment);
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
      group.exchange.barrier(DONE);
    } catch (error) {
      // Only a failure or an abort gets here, and an image that passed the step may be writing already.
      group.adopt(new Symmetric(group, segment, kind, name)).close();
      throw error;
    }
    return group.adopt(new Symmetric(group, segment, kind, name));
  }

  get offset(): number {
    return this.segment.address - self.heap.base;
  }

  /** No other block of this image ever has the same id. */
  get id(): number {
    return this.segment.generation * SLOTS + this.segment.slot;
  }

  get live(): boolean {
    return this.guard.words[this.guard.at] === this.guard.value;
  }

  checkLive(): void {
    if (!this.live) refuseFreed();
  }

  /** The part of the team's image `index`, which is checked. */
  target(index: unknown): Target {
    const known = this.targets.get(index as number);
    if (known !== undefined) return known;
    this.checkLive();
    const { slot, bytes } = this.segment;
    const segment = self.segment(this.group.member(index), this.segment);
    const target = new Target(segment, slot, bytes, this.guard, index as number, this.name);
    this.targets.set(index as number, target);
    return target;
  }

  /** Lets a page read the block as an array of this name, while the job runs. */
  publish(array: Omit<NamedCoarray, "images" | "slot" | "generation">): void {
    const { slot, generation } = this.segment;
    if (this.group.index === 0) self.host.named?.({ ...array, images: this.group.images, slot, generation });
  }

  /** Collective. After a failure the survivors still free the block, and then throw. */
  free(): void {
    if (!this.live) fail("USE_AFTER_FREE", "it has been freed already");
    const signature = FREE.of(this.offset, 0, new Signature(this.kind));
    this.group.syncThenFree(signature, [this], () => this.group.dispose(this));
  }

  /** Collective, and all or none. The block stays where it is. */
  resize(bytes: number): void {
    const { exchange } = this.group;
    exchange.sync(new Signature(`resize of the ${this.kind} at offset ${this.offset} to ${bytes} bytes`));
    if (reduceNumber(exchange, OpCode.Min, Number(self.heap.canResize(this.segment, bytes))) === 0) {
      fail("OUT_OF_MEMORY", `there is no room for ${showBytes(bytes)} where the ${this.kind} lies`);
    }
    this.segment = self.heap.resize(this.segment, bytes);
    this.targets.clear();
    exchange.barrier(DONE);
  }

  close(): void {
    if (!this.live) return;
    self.heap.table.close(this.segment.slot);
    this.onClose?.();
  }

  release(): void {
    this.flow?.close();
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

const bids = new Float64Array(Bid.Count);
let operand: CollectiveOperand | undefined;

/** Heaps differ once teams have allocated apart. So all bid, and bid again from the highest, until they agree. */
function agree(group: Group, signature: Signature, bytes: number): Proposal {
  for (bids.fill(0); ;) {
    const { granule, slot, generation } = self.heap.propose(bytes, bids[Bid.Granule] | 0, bids[Bid.Slot] | 0);
    const { depth, hasAbandoned } = group;
    // The greatest of each field wins, so the lowest ones are negated.
    bids.set([granule, -granule, slot, -slot, generation, depth, -depth, Number(hasAbandoned)]);
    reduceSmall(group.exchange, signature, OpCode.Max, (operand ??= CollectiveOperand.whole(bids, TypeCode.F64)));
    if (bids[Bid.Abandoned] !== 0 && bids[Bid.Depth] === -bids[Bid.LowestDepth]) {
      group.reclaim();
      return agree(group, signature, bytes);
    }
    if (bids[Bid.LowestGranule] > 0) failShortage(group, bytes, self.heap.propose(bytes, 0, 0).granule < 0);
    if (bids[Bid.Granule] === -bids[Bid.LowestGranule] && bids[Bid.Slot] === -bids[Bid.LowestSlot]) {
      return { granule, slot, generation: bids[Bid.Generation] | 0 };
    }
  }
}

/** Collective, once all know that an allocation has failed. `short` says that this image has no room for `bytes`. */
export function failShortage(group: Group, bytes: number, short: boolean): never {
  const own = short ? self.heap.describeShortage(bytes) : null;
  const causes = group.exchange.gatherValues(SHORTAGE, own);
  const index = own === null ? causes.findIndex((cause) => cause !== null) : group.index;
  if (index >= 0) fail("OUT_OF_MEMORY", `no room on ${imageName(index)}: ${causes[index]}`);
  const asked = `asked for ${showBytes(bytes)}, which every image has free, but none at an offset that suits all`;
  return fail("OUT_OF_MEMORY", `${asked}; free something, or ${raiseHeap()}`);
}
