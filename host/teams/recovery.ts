// Putting an image in step with the others after an aborted call. The job's coordinator is the barrier between the two
// halves, since no team can be trusted to be one.

import { recycleCells } from "../collectives/cells.js";
import type { Journal } from "../rma/abort.js";
import { CoarrayError } from "../base/errors.js";
import { Flow } from "../p2p/flow.js";
import { takeInAll } from "../p2p/messages.js";
import type { Standing } from "../rma/host.js";
import { drain } from "../rma/order.js";
import { liveGroups } from "./group.js";

/** Takes back the call's locks and posts, and waits until all that this image has sent has arrived. */
export function settle({ revocations, passed }: Journal): Standing {
  for (const revoke of [...revocations.values()].reverse()) unlessGone(revoke);
  unlessGone(drain);
  const entered = new Map([...liveGroups].map(({ id, exchange }) => [id, exchange.progress.entered]));
  return { entered, passed };
}

/** Once every image has settled. `all` has the greatest of their steps. */
export function resume({ serial, unfinished, made }: Journal, all: Standing): void {
  takeInAll();
  for (const { team, step, finish } of unfinished) if (all.passed.get(team) === step) finish();
  // To free one thing may free others, which then leave the journal.
  for (const [thing, free] of [...made].reverse()) if (made.delete(thing)) free();
  Flow.dropEpoch(serial);
  for (const group of liveGroups) group.resume(all.entered.get(group.id)! + 1, serial);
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
