// Finds a lock on a rank's window while the epoch of a fence exposes it. A fence opens such an epoch at a rank only if a
// one-sided call reaches that rank before the next fence, so a lock between two fences is no mistake by itself.

import { ALL_IMAGES } from "../../rma/order.js";
import type { FencedUse } from "./events.js";

/** What the ranks have done with one window since its latest fence. The maps go by target. */
interface Interval<Party> {
  readonly fences: number;
  readonly locks: Map<number, Party>;
  readonly calls: Map<number, Party>;
}

export class FenceEpochs<Party> {
  private readonly windows = new Map<number, Interval<Party>>();

  /** Gives a lock and a one-sided call that exclude each other, of which `party` is one. */
  add({ window, fences, target, locks }: FencedUse, party: Party): [lock: Party, call: Party] | undefined {
    // A fence is a barrier, so no use before it is replayed after one that follows it.
    if (this.windows.get(window)?.fences !== fences)
      this.windows.set(window, { fences, locks: new Map(), calls: new Map() });
    const interval = this.windows.get(window)!;
    (locks ? interval.locks : interval.calls).set(target, party);
    const lock = interval.locks.get(target) ?? interval.locks.get(ALL_IMAGES);
    const [call] = target === ALL_IMAGES ? interval.calls.values() : [interval.calls.get(target)];
    return lock && call && [lock, call];
  }
}
