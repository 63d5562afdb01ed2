// Waits, and how those that depend on other images end when the others do.

import { Status } from "../../transport/shm/control.js";
import type { Reason, Spin } from "../../transport/shm/waiter.js";
import { protect } from "../base/call.js";
import { checkAborted, checkMayWait, inHandler, isAborted } from "./abort.js";
import { failEnded, self } from "./image.js";

/** Whoever makes `ready` true must wake this image, unless `poll` is set. */
export function waitUntil(ready: () => boolean, reason: Reason, spin?: Spin, poll = false): void {
  protect(() => self.endpoint.waiter.until(ready, reason, spin, poll));
}

/** For a call that looks without waiting, and may be in a loop that waits all the same. */
export function takeIn(): void {
  protect(() => self.endpoint.waiter.poll());
}

/**
 * Waits for `ready`, and returns -1; or returns the ended image that `obstacle` names, once all that it sent is in.
 * `obstacle` is asked whenever an image has ended, and gives -1 if none is in the way. An abort ends it too.
 */
export function waitUnless(
  ready: () => boolean,
  obstacle: () => number,
  reason: Reason,
  spin?: Spin,
  poll = false,
): number {
  const { control, endpoint, outstanding } = self;
  if (inHandler() && !ready()) checkMayWait();
  let endings = 0;
  let culprit = -1;
  let met = false;
  const over = (): boolean => {
    if (control.endings !== endings) {
      endings = control.endings;
      culprit = obstacle();
    }
    const cannotComplete = culprit >= 0 && endpoint.settled;
    return (met = ready()) || cannotComplete || isAborted() || outstanding?.hasWork() === true;
  };
  waitUntil(over, reason, spin, poll);
  while (!met && outstanding?.hasWork()) {
    outstanding.work();
    waitUntil(over, reason, spin, poll);
  }
  if (!met) checkAborted();
  return met ? -1 : culprit;
}

/** Waits for something that only `image` can bring about; `index` is its number in the team of the call. */
export function waitOn(image: number, index: number, ready: () => boolean, reason: Reason, spin?: Spin): void {
  const obstacle = (): number => (self.control.statusOf(image) === Status.Running ? -1 : image);
  if (waitUnless(ready, obstacle, reason, spin) >= 0) failEnded(image, index);
}

/** Waits for something that any image of a team can bring about. Each failure ends one wait. */
export class Watch {
  private readonly reported = new Set<number>();

  constructor(private readonly team: readonly number[]) {}

  /** Whether a wait that is not met would throw. */
  get cannotComplete(): boolean {
    return self.control.endings !== 0 && this.obstacle() >= 0 && self.endpoint.settled;
  }

  until(ready: () => boolean, reason: Reason, spin?: Spin, poll = false): void {
    const culprit = waitUnless(ready, this.obstacle, reason, spin, poll);
    if (culprit < 0) return;
    if (self.control.statusOf(culprit) === Status.Failed) this.reported.add(culprit);
    failEnded(culprit, this.team.indexOf(culprit));
  }

  private readonly obstacle = (): number => {
    const withStatus = (status: Status): number[] =>
      this.team.filter((image) => image !== self.image && self.control.statusOf(image) === status);
    const stopped = withStatus(Status.Running).length === 0 ? withStatus(Status.Stopped)[0] : undefined;
    return stopped ?? withStatus(Status.Failed).find((image) => !this.reported.has(image)) ?? -1;
  };
}
