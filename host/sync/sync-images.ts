import { checkMayWait } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { PairCounters } from "../rma/signal.js";
import { systemTarget } from "../rma/target.js";
import type { Group } from "../teams/group.js";

let known: PairCounters | undefined;

function counters(): PairCounters {
  if (known !== undefined) return known;
  const { memory, system, image, images } = self;
  // They lie in Wasm memory, since a compiled program also counts there.
  const consumed = new Int32Array(memory.buffer, systemTarget(image).segment.address + system.consumed, images);
  return (known = new PairCounters(systemTarget, system.pairs, "", consumed));
}

/** After an aborted call. */
export function resetSyncImages(): void {
  counters().reset();
}

/**
 * SYNC IMAGES, with these world images. Calls are matched by count for each pair, whatever their team. With
 * `posted`, the signals have been sent.
 */
export function syncImages(group: Group, images: readonly number[], posted = false): void {
  const peers = images.includes(self.image) ? images.filter((image) => image !== self.image) : images;
  const calls = counters();
  checkMayWait();
  if (!posted) calls.post(peers);
  try {
    calls.wait(peers, group.images);
  } finally {
    calls.consume(peers);
  }
}
