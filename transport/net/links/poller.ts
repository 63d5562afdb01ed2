const LONGEST_DELAY_MS = 0.025;
const DELAY_STEP_MS = 0.0001;
const MISS_STEPS = 8;
const MOST_SKIPS = 63;

interface Readable {
  readonly hasInput: boolean;
  readonly broken: boolean;
  read(): boolean;
}

/**
 * Busy-polls a socket. A read that finds nothing takes as long as half a round trip, so the first is delayed until
 * earlier ones have mostly found something. A poll that times out may have kept the awaited thread from its core, so
 * each one in a row doubles the number of polls that are then skipped.
 */
export class Poller {
  private delay = 0;
  private penalty = 0;
  private skips = 0;

  /** `allowed` is asked between reads. */
  constructor(
    private readonly socket: Readable,
    private readonly allowed: () => boolean,
  ) {}

  /** Returns true once bytes have come, or false after at most `patience` ms. */
  poll(patience: number): boolean {
    if (this.skips > 0) {
      this.skips--;
      return false;
    }
    const { socket } = this;
    const start = performance.now();
    let found = false;
    if (!socket.hasInput) {
      while (performance.now() - start < this.delay);
      found = socket.read();
      this.delay = Math.max(0, Math.min(this.delay + (found ? -1 : MISS_STEPS) * DELAY_STEP_MS, LONGEST_DELAY_MS));
    }
    for (; !found; found = socket.read()) {
      if (socket.broken || !this.allowed()) return false;
      if (performance.now() - start <= patience) continue;
      this.skips = this.penalty = Math.min(2 * this.penalty + 1, MOST_SKIPS);
      return false;
    }
    this.penalty >>= 1;
    return true;
  }
}
