// Taking and leaving a lock whose state lies on some image. CoLocks, critical blocks and windows share this.

import { Status } from "../../transport/shm/control.js";
import { LockOutcome, LockVerb, type LockAnswer } from "../../transport/shm/lock-state.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import { fail } from "../base/call.js";
import { failEnded, self } from "../rma/image.js";

/** Where a lock's state lies, and how the caller numbers images. */
export interface LockSite {
  readonly segment: RemoteSegment;
  readonly offset: number;
  indexOf(image: number): number;
  /** Comes before each step, for a lock that can be freed while images wait for it. */
  check?(): void;
  /** Set with the outcome Inherited: the caller's number for the holder that failed. */
  failedHolder?: number;
}

/** Waits its turn, unless the verb is a try. The outcome is Granted or Inherited; for a try, also Waiting. */
export function acquireLock(site: LockSite, verb: LockVerb): LockOutcome {
  const { control, system } = self;
  for (let suspect = -1; ;) {
    const nudges = self.counter(system.nudges);
    const endings = control.endings;
    const { outcome, holder, endings: known } = stepAt(site, verb);
    if (outcome === LockOutcome.Inherited) site.failedHolder = site.indexOf(holder);
    if (outcome !== LockOutcome.Waiting) return outcome;
    // The lock's process has yet to hear of an ending that may be the holder's.
    if (known < endings) continue;
    if (verb === LockVerb.TryExclusive) return outcome;
    if (holder >= 0 && control.statusOf(holder) === Status.Stopped) {
      // It may have let go between that answer and its stop, so only a second answer counts.
      if (holder === suspect) failStoppedHolder(site, holder);
      suspect = holder;
      continue;
    }
    self.endpoint.waiter.until(
      () => self.counter(system.nudges) !== nudges || control.endings !== endings,
      () => `at image ${site.segment.image}, behind image ${holder}`,
    );
  }
}

/** The outcome is Released, or NotHeld. */
export function releaseLock(site: LockSite): LockAnswer {
  self.endpoint.fence(site.segment.image);
  return stepAt(site, LockVerb.Release);
}

export function nameLock(site: LockSite): string {
  return `the lock on image ${site.indexOf(site.segment.image)}`;
}

export function failInherited(site: LockSite): never {
  const failed = site.failedHolder;
  const cause = `image ${failed} failed while it held ${nameLock(site)}; this image holds it now`;
  return fail("UNLOCKED_FAILED_IMAGE", cause, failed);
}

function stepAt(site: LockSite, verb: LockVerb): LockAnswer {
  const { segment, offset } = site;
  if (self.control.statusOf(segment.image) === Status.Failed) failEnded(segment.image, site.indexOf(segment.image));
  site.check?.();
  const answer = segment.lock(offset, verb, self.image);
  for (const image of answer.granted) self.systemSegment(image).signal(self.system.nudges);
  return answer;
}

function failStoppedHolder(site: LockSite, holder: number): never {
  stepAt(site, LockVerb.Withdraw);
  const index = site.indexOf(holder);
  return fail("STOPPED_IMAGE", `image ${index} has stopped while holding the lock`, index);
}
