// How MPI's calls wait and poll. Both drive on every transfer and schedule that has been started.

import { Status } from "../../../transport/shm/control.js";
import type { Reason } from "../../../transport/shm/waiter.js";
import { advanceSchedules, schedulesCanAdvance } from "../../collectives/schedules.js";
import { spinForMessage } from "../../p2p/messages.js";
import { advanceTransfers, transfersCanAdvance } from "../../p2p/transfers.js";
import { failEnded, self, type Outstanding } from "../../rma/image.js";
import { takeIn, waitUnless } from "../../rma/wait.js";
import { world } from "../../teams/world.js";

export const OUTSTANDING: Outstanding = {
  hasWork: () => transfersCanAdvance() || schedulesCanAdvance(),
  work() {
    advanceTransfers();
    advanceSchedules();
  },
};

/** MPI has no way to go on without a rank that has failed. One that has only stopped shows in a deadlock's report. */
const failedImage = (): number => world.images.find((image) => self.control.statusOf(image) === Status.Failed) ?? -1;

/** `ready` may not wait. */
export function progressUntil(ready: () => boolean, reason: Reason): void {
  if (ready()) return;
  const failed = waitUnless(ready, failedImage, reason, spinForMessage);
  if (failed >= 0) failEnded(failed);
}

/** For a test or a probe, which the program may be calling in a loop. Gives whether `ready` holds. */
export function progressOnce(ready: () => boolean): boolean {
  takeIn();
  while (OUTSTANDING.hasWork()) OUTSTANDING.work();
  if (ready()) return true;
  if (self.control.failures > 0) failEnded(failedImage());
  const { waiter } = self.endpoint;
  // Where ranks outnumber cores, the one that is awaited may need this core.
  if (waiter.spin === 0) waiter.yielder?.giveWay();
  return false;
}
