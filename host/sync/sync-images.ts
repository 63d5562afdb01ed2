import { self } from "../rma/image.js";
import { PairCounters } from "../rma/signal.js";
import { systemTarget } from "../rma/target.js";
import type { Group } from "../teams/group.js";

let calls: PairCounters | undefined;

/** SYNC IMAGES, with these world images. Calls are matched by count for each pair, whatever their team. */
export function syncImages(group: Group, images: readonly number[]): void {
  const peers = images.includes(self.image) ? images.filter((image) => image !== self.image) : images;
  calls ??= new PairCounters(systemTarget, self.system.pairs);
  calls.post(peers);
  try {
    calls.wait(peers, group.images);
  } finally {
    calls.consume(peers);
  }
}
