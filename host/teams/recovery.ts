// Putting an image in step with the others after an aborted call. The job's coordinator is the barrier between the two
// halves, since no team can be trusted to be one.

import { recycleCells } from "../collectives/cells.js";
import type { Journal } from "../rma/abort.js";
import { CoarrayError } from "../base/errors.js";
import type { Standing } from "../rma/host.js";
import { self } from "../rma/image.js";
import { isOwnTag } from "../rma/messages.js";
import { drain } from "../rma/order.js";
import { waitUntil } from "../rma/wait.js";
import { liveGroups } from "./group.js";

/** Lets go of the call's locks, and waits until all that this image has sent has arrived. */
export function settle({ locks, passed }: Journal): Standing {
  for (const release of [...locks.values()].reverse()) unlessGone(release);
  unlessGone(drain);
  const entered = new Map([...liveGroups].map(({ id, exchange }) => [id, exchange.progress.entered]));
  return { entered, passed };
}

/** Once every image has settled. `all` has the greatest of their steps. */
export function resume({ unfinished, made }: Journal, all: Standing): void {
  const { mailbox } = self.endpoint;
  waitUntil(
    () => mailbox.settled,
    () => "for its last messages",
  );
  for (const { team, step, finish } of unfinished) if (all.passed.get(team) === step) finish();
  for (const [thing, free] of [...made].reverse()) if (made.delete(thing)) free();
  for (const group of liveGroups) group.resume(all.entered.get(group.id)! + 1);
  // What was sent to teams and channels that this image never finished making.
  mailbox.dropUnclaimed(isOwnTag);
  recycleCells();
}

/** What lies on a failed image, or has been freed, needs nothing more. */
function unlessGone(act: () => void): void {
  try {
    act();
  } catch (error) {
    if (!(error instanceof CoarrayError)) throw error;
  }
}
