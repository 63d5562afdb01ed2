// SYNC IMAGES. Each image counts the calls that have named it, for every other image, in its system region.

import { Status } from "../../transport/shm/control.js";
import { FixedSlot } from "../../transport/memory/segment-table.js";
import { fail } from "../base/call.js";
import { sawSignals, self } from "../rma/image.js";
import type { Group } from "../teams/group.js";
import { waitForAll } from "../rma/wait.js";

const SYSTEM = { slot: FixedSlot.System, generation: 1 };

/** By world image: how often this image has named it. */
let calls: Int32Array | undefined;

export function syncImages(group: Group, indices: unknown): void {
  const peers = checkPeers(group, indices);
  const { control, system } = self;
  const expected = (calls ??= new Int32Array(self.images));
  self.endpoint.fence(peers.length === 1 ? peers[0] : -1);
  for (const peer of peers) {
    expected[peer]++;
    if (control.status[peer] !== Status.Failed) self.systemSegment(peer).signal(system.pairs + 4 * self.image);
  }

  const missing = (peer: number): boolean => ((self.counter(system.pairs + 4 * peer) - expected[peer]) | 0) < 0;
  try {
    waitForAll(group, peers, missing);
  } finally {
    if (self.observer !== null) {
      for (const peer of peers) if (!missing(peer)) sawSignals(SYSTEM, system.pairs + 4 * peer, 1);
    }
  }
}

/** World images, without this one. */
function checkPeers(group: Group, indices: unknown): number[] {
  const list: unknown[] = Array.isArray(indices) ? indices : [indices];
  const seen = list.length > 1 ? new Set<number>() : null;
  const peers: number[] = [];
  for (const index of list) {
    const image = group.member(index);
    if (seen?.has(image)) fail("INVALID_ARGUMENT", `image ${index as number} is listed twice`, index as number);
    seen?.add(image);
    if (image !== self.image) peers.push(image);
  }
  return peers;
}
