import { checkMayWait } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { PairCounters } from "../rma/signal.js";
import { systemTarget } from "../rma/target.js";
import type { Group } from "../teams/group.js";

let known: PairCounters | undefined;
const counters = (): PairCounters => (known ??= new PairCounters(systemTarget, self.system.pairs));

/** After an aborted call. */
export function resetSyncImages(): void {
  counters().reset();
}

/** SYNC IMAGES, with these world images. Calls are matched by count for each pair, whatever their team. */
export function syncImages(group: Group, images: readonly number[]): void {
  const peers = images.includes(self.image) ? images.filter((image) => image !== self.image) : images;
  const calls = counters();
  checkMayWait();
  calls.post(peers);
  try {
    calls.wait(peers, group.images);
  } finally {
    calls.consume(peers);
  }
}
