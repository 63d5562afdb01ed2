import { Port } from "../../assembly/port.js";
import type { Control } from "./control.js";
import type { Inbox } from "./inbox.js";
import type { Yielder } from "./yielder.js";

/** Says what a wait is for, as in "has 0 of 1 posts". Called only for a report. */
export type Reason = () => string;

/**
 * Spins in a kernel, for at most `turns`, until what a wait depends on may have changed. A loop in JavaScript would get
 * hot, and V8 would compile it on a core that an image needs.
 */
export type Spin = (turns: number) => void;

/** What a wait needs of its image's endpoint. */
interface WaitingImage {
  readonly image: number;
  readonly control: Control;
  readonly inbox: Inbox;
  pump(): void;
}

/** What the layers above want to hear from a wait. */
export interface WaitHooks {
  /** Wraps every wait. */
  readonly around?: (wait: () => void) => void;
  /** The image is about to sleep, or to sleep again, or has been serving the network for a while. */
  beforeSleep(reason: Reason): void;
  /** The job asked, and the wait is still unmet. Equal `activity` twice means that nothing happened between. */
  inspected(serial: number, activity: number, reason: Reason): void;
}

/** Lets a wait read the process's sockets, so that no other thread need wake for what comes. */
export interface InlineProgress {
  /** Whether the sockets are the images' to read. No image sleeps while they are. */
  readonly lent: boolean;
  /** Acts on what has come, and goes on with what has not left. Returns whether anything moved. */
  poll(): boolean;
  /** Gives the sockets back to the progress thread. */
  beforeSleep(): void;
}

const CHECKS_PER_CLOCK = 64;
/** A few microseconds of a `Spin`. */
const KERNEL_TURNS = 4096;
/** After spins that were in vain, only every so-manyth wait spins in full; the others do for this share of the time. */
const PROBE_EVERY = 16;
const SHORT_SPIN = 1 / 64;
const PATIENCE = 4;
/** Falling asleep costs more with the sockets in hand, and a long transfer has long pauses. */
const LENT_SPIN = 4;
/** A spin that has found nothing for this long may be keeping its peer from the core. */
const YIELD_AFTER_MS = 0.005;
/** Where threads outnumber cores, a wait yields this often before it sleeps. A kernel lingers as often. */
const TURNS = 16;
const FIRST_POLL_MS = 0.02;
const LONGEST_POLL_MS = 2;

/** The one way in which an image blocks: it spins or yields briefly, then sleeps until it is woken. */
export class Waiter {
  beforeWait: (() => void) | null = null;
  progress: InlineProgress | null = null;
  yielder: Yielder | undefined;
  /** Deadlock is declared when two inspections see the same activity. Ending a wait or taking a packet in is activity. */
  activity = 0;
  private answered = 0;
  /** Waits in a row that outlasted their spin. On a busy machine the spinner may hold the core that its peer needs. */
  private misses = 0;

  private readonly image: number;
  private readonly control: Control;
  /** Whether kernels may wait on their own. Sockets need polling, and hooks see every wait. */
  readonly waitsInKernels: boolean;
  /** For how long a kernel may spin before its caller turns to `until`. */
  readonly firstTurns: number;

  constructor(
    private readonly endpoint: WaitingImage,
    /** Milliseconds; 0 where threads outnumber cores. */
    readonly spin: number,
    private readonly hooks: WaitHooks,
    wired: boolean,
  ) {
    this.image = endpoint.image;
    this.control = endpoint.control;
    this.waitsInKernels = !wired && hooks.around === undefined;
    this.firstTurns = spin > 0 && this.waitsInKernels ? KERNEL_TURNS : 0;
    endpoint.inbox.memory.words[(endpoint.inbox.port + Port.Turns) >>> 2] = this.firstTurns;
  }

  /** For a kernel whose spin has been in vain `round` times before: whether it should try again, or turn to `until`. */
  linger(round: number): boolean {
    if (round >= TURNS || !this.waitsInKernels) return false;
    if (this.spin === 0) return this.yielder?.giveWay() === true;
    if (this.misses >= PATIENCE) return false;
    if (round > 0) this.yielder?.giveWay(this.spin);
    return true;
  }

  /** `firstTurns`, for a kernel that does not look at the inbox. A sender may be waiting for room, so that comes first. */
  get turns(): number {
    return this.endpoint.inbox.peek() === 0 ? this.firstTurns : 0;
  }

  /**
   * Returns once `ready` does. Whoever makes it true must then wake this image, unless `poll` is set. The ending
   * of any image wakes it too. `ready` may throw, and must not wait.
   */
  until(ready: () => boolean, reason: Reason, spin?: Spin, poll = false): void {
    if (this.hooks.around === undefined) this.wait(ready, reason, spin, poll);
    else this.hooks.around(this.wait.bind(this, ready, reason, spin, poll));
  }

  /** Takes in what has come, for a call that looks without waiting. */
  poll(): void {
    this.progress?.poll();
    this.endpoint.pump();
  }

  private wait(ready: () => boolean, reason: Reason, spin: Spin | undefined, poll: boolean): void {
    this.beforeWait?.();
    while (!(this.spin > 0 ? this.spinUntil(ready, reason, spin) : this.yieldUntil(ready))) {
      this.misses++;
      this.progress?.beforeSleep();
      if (this.sleepUntil(ready, reason, poll)) return;
      this.misses = 0;
    }
  }

  /** It spins on for as long as the sockets give it work. */
  private spinUntil(ready: () => boolean, reason: Reason, spin: Spin | undefined): boolean {
    const { progress, endpoint } = this;
    const checks = progress === null && spin === undefined ? CHECKS_PER_CLOCK : 1;
    for (let deadline = 0, worked = false, idleSince = 0; ;) {
      for (let k = 0; k < checks; k++) {
        endpoint.pump();
        if (!ready()) continue;
        if (k > 0 || deadline > 0) this.misses = 0;
        return true;
      }
      const now = performance.now();
      if (now > deadline) {
        if (deadline > 0 && !worked) return false;
        if (worked) {
          this.misses = 0;
          this.report(reason, this.control.inspection(this.image));
          // Serving a socket is activity too.
          this.activity++;
        }
        worked = false;
        deadline = now + this.patience();
      }
      if (progress?.poll()) {
        worked = true;
        idleSince = 0;
      } else if (now - (idleSince ||= now) > YIELD_AFTER_MS) this.yielder?.giveWay(this.patience());
      if (progress === null) spin?.(KERNEL_TURNS);
    }
  }

  private yieldUntil(ready: () => boolean): boolean {
    for (let turn = 0; ; turn++) {
      this.endpoint.pump();
      if (ready()) return true;
      if (turn === TURNS || !this.yielder?.giveWay()) return false;
    }
  }

  private patience(): number {
    const full = this.misses < PATIENCE || this.misses % PROBE_EVERY === 0;
    return this.spin * (full ? 1 : SHORT_SPIN) * (this.progress?.lent ? LENT_SPIN : 1);
  }

  /** Returns false if it was woken to read the sockets. */
  private sleepUntil(ready: () => boolean, reason: Reason, poll: boolean): boolean {
    const { image, control, endpoint } = this;
    control.setAsleep(image, true);
    try {
      for (let nap = FIRST_POLL_MS; ; nap = Math.min(nap * 1.5, LONGEST_POLL_MS)) {
        const bell = control.bell(image);
        const serial = control.inspection(image);
        endpoint.pump();
        if (ready()) return true;
        this.report(reason, serial);
        if (this.progress?.lent) return false;
        control.sleep(image, bell, poll ? nap : Infinity);
      }
    } finally {
      this.activity++;
      control.setAsleep(image, false);
    }
  }

  /** The wait is a long one. */
  private report(reason: Reason, serial: number): void {
    this.hooks.beforeSleep(reason);
    if (serial === this.answered) return;
    this.answered = serial;
    const { memory, port } = this.endpoint.inbox;
    // The kernels take packets in too, which moves the head of the ring.
    this.hooks.inspected(
      serial,
      (this.activity % 2 ** 26) * 2 ** 26 + (memory.words[(port + Port.Head) >>> 2] >>> 6),
      reason,
    );
  }
}
