const MOST_SKIPS = 63;

/**
 * Says when spinning is worth a try. A spin that runs out may have kept the very thread that it waited for from its
 * core, so each one in a row doubles the number of waits that then sleep at once.
 */
export class Backoff {
  private penalty = 0;
  private skips = 0;

  /** Ask once for each wait. */
  allows(): boolean {
    if (this.skips === 0) return true;
    this.skips--;
    return false;
  }

  /** Records how a spin ended, and returns that. */
  record(met: boolean): boolean {
    if (met) this.penalty >>= 1;
    else this.skips = this.penalty = Math.min(2 * this.penalty + 1, MOST_SKIPS);
    return met;
  }
}
