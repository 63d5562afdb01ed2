import type { Control } from "./control.js";
import type { Mailbox } from "./mailbox.js";

/** Says what a wait is for, as in "has 0 of 1 posts". Called only for a report. */
export type Reason = () => string;

/** What the layers above want to hear from a wait. */
export interface WaitHooks {
  /** Wraps every wait. */
  readonly around?: (wait: () => void) => void;
  /** The image is about to sleep, or to sleep again. */
  beforeSleep(reason: Reason): void;
  /** The job asked, and the wait is still unmet. Equal `activity` twice means that nothing happened between. */
  inspected(serial: number, activity: number, reason: Reason): void;
}

/** The wire's part in every wait. */
export interface Assistant {
  beforeWait(): void;
}

const CHECKS_PER_CLOCK = 64;
/** After spins that were in vain, only every so-manyth wait spins in full; the others do for this share of the time. */
const PROBE_EVERY = 16;
const SHORT_SPIN = 1 / 64;
const PATIENCE = 4;
const FIRST_POLL_MS = 0.02;
const LONGEST_POLL_MS = 2;

/** The one way in which an image blocks: it spins briefly, then sleeps until it is woken. */
export class Waiter {
  assistant: Assistant | null = null;
  private finished = 0;
  private answered = 0;
  /** Waits in a row that outlasted their spin. On a busy machine the spinner may hold the core that its peer needs. */
  private misses = 0;

  constructor(
    private readonly image: number,
    private readonly control: Control,
    private readonly mailbox: Mailbox,
    /** Milliseconds; 0 where threads outnumber cores. */
    public spin: number,
    private readonly hooks: WaitHooks,
  ) {}

  /**
   * Returns once `ready` does. Whoever makes it true must then wake this image, unless `poll` is set. The ending
   * of any image wakes it too. `ready` may throw, and must not wait.
   */
  until(ready: () => boolean, reason: Reason, poll = false): void {
    if (this.hooks.around === undefined) this.wait(ready, reason, poll);
    else this.hooks.around(this.wait.bind(this, ready, reason, poll));
  }

  private wait(ready: () => boolean, reason: Reason, poll: boolean): void {
    this.assistant?.beforeWait();
    if (this.spinUntil(ready)) return;
    this.misses++;
    this.sleepUntil(ready, reason, poll);
  }

  private spinUntil(ready: () => boolean): boolean {
    const checks = this.spin > 0 ? CHECKS_PER_CLOCK : 1;
    for (let deadline = 0; ;) {
      for (let k = 0; k < checks; k++) {
        this.mailbox.pump();
        if (!ready()) continue;
        if (k > 0 || deadline > 0) this.misses = 0;
        return true;
      }
      if (this.spin === 0) return false;
      const now = performance.now();
      const full = this.misses < PATIENCE || this.misses % PROBE_EVERY === 0;
      if (deadline === 0) deadline = now + (full ? this.spin : this.spin * SHORT_SPIN);
      else if (now > deadline) return false;
    }
  }

  private sleepUntil(ready: () => boolean, reason: Reason, poll: boolean): void {
    const { image, control, mailbox } = this;
    control.setAsleep(image, true);
    try {
      for (let nap = FIRST_POLL_MS; ; nap = Math.min(nap * 1.5, LONGEST_POLL_MS)) {
        const bell = control.bell(image);
        const serial = control.inspection(image);
        mailbox.pump();
        if (ready()) return;
        this.hooks.beforeSleep(reason);
        if (serial !== this.answered) {
          this.answered = serial;
          this.hooks.inspected(serial, this.finished + mailbox.received, reason);
        }
        control.sleep(image, bell, poll ? nap : Infinity);
      }
    } finally {
      this.finished++;
      control.setAsleep(image, false);
    }
  }
}
