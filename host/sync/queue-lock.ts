import { imageName } from "../../transport/memory/image-names.js";
import { Status } from "../../transport/shm/control.js";
import { LockOutcome, LockVerb, type LockAnswer } from "../../transport/shm/lock-state.js";
import { fail } from "../base/call.js";
import { checkAborted, checkMayWait, failAborted, isAborted, journal } from "../rma/abort.js";
import { noticeStatus, self } from "../rma/image.js";
import { ALL_IMAGES, fence } from "../rma/order.js";
import { nudges, stepLock } from "../rma/signal.js";
import type { Target } from "../rma/target.js";
import { waitUntil } from "../rma/wait.js";

/**
 * This image's handle on a first-come, first-served lock whose state lies at `offset` in `target`, with Fortran's
 * errors for its misuse. The API's locks, critical blocks, windows and the ABI all use it.
 */
export class QueueLock {
  held = false;
  /** An image that failed while it held the lock, until `reportOrphan` has said so; or -1. */
  private failedHolder = -1;

  /** `team` numbers the images for errors. */
  constructor(
    readonly target: Target,
    readonly offset: number,
    private readonly team: { indexOf(image: number): number },
    private readonly name = `the lock on ${imageName(target.index)}`,
  ) {}

  /** Waits its turn, unless the verb is a try. If the last holder failed, this takes the lock and then throws. */
  acquire(verb: LockVerb): boolean {
    const taken = this.take(verb);
    this.reportOrphan();
    return taken;
  }

  /**
   * As `acquire`, for a caller that has more to do before it calls `reportOrphan`. If a served call is aborted with the
   * lock held, `revoke` releases it.
   */
  take(verb: LockVerb, revoke?: () => void): boolean {
    if (verb === LockVerb.TryExclusive) checkAborted();
    else checkMayWait();
    if (this.held) fail("LOCKED", `this image already holds ${this.name}`);
    const { control, outstanding } = self;
    for (let suspect = -1; ;) {
      const nudged = nudges();
      const endings = control.endings;
      const { outcome, holder, endings: known } = this.step(verb);
      if (outcome === LockOutcome.Inherited) this.failedHolder = holder;
      if (outcome !== LockOutcome.Waiting) {
        journal?.revocations.set(this, revoke ?? (() => this.release()));
        return (this.held = true);
      }
      // The lock's process has yet to hear of an ending that may be the holder's.
      if (known < endings) continue;
      if (verb === LockVerb.TryExclusive) return false;
      if (holder >= 0 && control.statusOf(holder) === Status.Stopped) {
        // It may have let go between that answer and its stop, so only a second answer counts.
        if (holder === suspect) this.failStopped(holder);
        suspect = holder;
        continue;
      }
      waitUntil(
        () => nudges() !== nudged || control.endings !== endings || isAborted() || outstanding?.hasWork() === true,
        () => `at ${imageName(this.target.image)}, behind ${imageName(holder)}`,
      );
      // The holder may be waiting for a transfer that this image has started.
      outstanding?.work();
      if (isAborted()) {
        this.step(LockVerb.Withdraw);
        failAborted();
      }
    }
  }

  reportOrphan(): void {
    if (this.failedHolder < 0) return;
    const index = this.team.indexOf(this.failedHolder);
    noticeStatus(this.failedHolder, Status.Failed);
    this.failedHolder = -1;
    fail(
      "UNLOCKED_FAILED_IMAGE",
      `${imageName(index)} failed while it held ${this.name}; this image holds it now`,
      index,
    );
  }

  /** An ordering call. */
  release(): void {
    fence(this.target.image);
    // OpenSHMEM promises that too.
    self.observer?.completed?.(ALL_IMAGES, true);
    this.held = false;
    journal?.revocations.delete(this);
    const { outcome, holder } = this.step(LockVerb.Release);
    if (outcome === LockOutcome.Released) return;
    if (holder < 0) fail("UNLOCKED", `nobody holds ${this.name}`);
    fail("LOCKED_OTHER_IMAGE", `${imageName(this.team.indexOf(holder))} holds ${this.name}`, this.team.indexOf(holder));
  }

  /** For the holder of a lock that has been freed: passes it down the queue, so that each waiter wakes and finds out. */
  dismissWaiters(): void {
    for (const holders = [self.image]; holders.length > 0;) {
      holders.push(...stepLock(this.target, this.offset, LockVerb.Release, holders.pop()!).granted);
    }
  }

  private step(verb: LockVerb): LockAnswer {
    this.target.check();
    return stepLock(this.target, this.offset, verb, self.image);
  }

  private failStopped(holder: number): never {
    this.step(LockVerb.Withdraw);
    const index = this.team.indexOf(holder);
    return fail("STOPPED_IMAGE", `${imageName(index)} has stopped while holding the lock`, index);
  }
}
