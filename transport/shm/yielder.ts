/** A yield that returns sooner found no other thread to run. */
const SWITCH_MS = 0.002;
/** One that takes longer has given a whole time slice to a thread that was not waiting its turn. */
const SLICE_MS = 1;
const LONGEST_SLICE_MS = 4;
/** What it costs to sleep and be woken. */
const WAKE_MS = 0.02;
const MOST_CREDIT_MS = 20;
/** A debt is paid by a pause this many times as long, for each image. */
const PAUSE = 16;
const LONGEST_PAUSE_MS = 1000;

/**
 * Lets a thread that waits hand its core to another, which may be the one that it waits for. That is ten times as quick
 * as sleeping and being woken; but a busy neighbour keeps the core for a time slice. So it keeps an account of what
 * yielding has saved and cost, and pauses when that is in debt.
 */
export class Yielder {
  private credit = MOST_CREDIT_MS;
  private pausedUntil = 0;

  /** A lost time slice can hold up all the `images`. */
  constructor(
    private readonly schedYield: () => void,
    private readonly images: number,
    private readonly clock: { now(): number } = performance,
  ) {}

  /** Returns false during a pause. `saving` is how many milliseconds the caller would otherwise lose. */
  giveWay(saving = WAKE_MS): boolean {
    const start = this.clock.now();
    if (start < this.pausedUntil) return false;
    this.schedYield();
    const end = this.clock.now();
    if (end - start >= SLICE_MS) this.credit -= Math.min(end - start, LONGEST_SLICE_MS);
    else if (end - start >= SWITCH_MS) this.credit = Math.min(this.credit + saving, MOST_CREDIT_MS);
    if (this.credit < 0) {
      this.pausedUntil = end + Math.min(-this.credit * PAUSE * this.images, LONGEST_PAUSE_MS);
      this.credit = 0;
    }
    return true;
  }
}
