/** A timer of at least `LONG_MS` is a time limit, and starts again if it fires over `LATE_MS` late. */
const LONG_MS = 500;
const LATE_MS = 100;

/** The coordinator's timers, which all end with its job. */
export class Timers {
  private readonly timers = new Set<ReturnType<typeof setTimeout>>();

  after(milliseconds: number, act: () => void): void {
    const overdue = performance.now() + milliseconds + LATE_MS;
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      // This thread was blocked, as by a terminal, so the answer that `act` would miss may be waiting to be read.
      if (milliseconds >= LONG_MS && performance.now() > overdue) this.after(milliseconds, act);
      else act();
    }, milliseconds);
    this.timers.add(timer);
  }

  clear(): void {
    for (const timer of this.timers) clearTimeout(timer);
    this.timers.clear();
  }
}
