// A started get has its buffer until it is complete. An image answers gets in order, so the end of one is also that of
// the earlier ones to its image, and not of the later ones.

import type { TypedArray } from "../../../transport/memory/types.js";
import type { PendingGet } from "../../../transport/shm/remote-segment.js";
import { ALL_IMAGES } from "../../rma/order.js";
import type { Accesses } from "./events.js";
import { LentArrays } from "./lent-arrays.js";
import type { Recorder } from "./recorder.js";

interface StartedGet {
  readonly array: TypedArray | null;
  readonly writes: readonly Accesses[];
}

export class StartedGets {
  readonly arrays: LentArrays;
  /** By image, the oldest first. */
  private readonly pending = new Map<number, Set<StartedGet>>();

  constructor(private readonly recorder: Recorder) {
    this.arrays = new LentArrays(recorder);
  }

  /** `logWrites` logs the accesses to the buffer, which a script gives as an `array`. */
  follow(request: PendingGet, from: number, array: TypedArray | null, logWrites: () => void): PendingGet {
    if (array !== null) this.arrays.lend(array);
    const get = { array, writes: this.recorder.startLoans(logWrites) };
    const gets = this.pending.get(from) ?? this.pending.set(from, new Set()).get(from)!;
    gets.add(get);
    // A get that fails is over too.
    const attempt = (isOver: () => boolean): boolean => {
      let over = true;
      try {
        return (over = isOver());
      } finally {
        if (over && gets.has(get)) this.end(gets, get);
      }
    };
    return { test: () => attempt(() => request.test()), wait: () => void attempt(() => (request.wait(), true)) };
  }

  /** `from` may be `ALL_IMAGES`. */
  complete(from: number): void {
    if (from === ALL_IMAGES) this.pending.forEach((gets) => this.end(gets));
    else if (this.pending.has(from)) this.end(this.pending.get(from)!);
  }

  private end(gets: Set<StartedGet>, last?: StartedGet): void {
    for (const get of gets) {
      gets.delete(get);
      this.recorder.endLoans(get.writes);
      if (get.array !== null) this.arrays.giveBack(get.array);
      if (get === last) return;
    }
  }
}
