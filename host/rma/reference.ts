// A global pointer in 64 bits: 20 for the image, 21 for the slot and 23 for the generation, which is never 0.

import { Status } from "../../transport/shm/control.js";
import { Fault } from "../../transport/shm/remote-segment.js";
import { FixedSlot, GENERATIONS } from "../../transport/memory/segment-table.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { failEnded, self } from "./image.js";
import type { Segment } from "./heap.js";
import { segmentGuard, Target, type Guard } from "./target.js";

export interface Reference {
  readonly image: number;
  readonly slot: number;
  readonly generation: number;
}

export function encodeReference({ slot, generation }: Segment): bigint {
  return (BigInt(self.image) << 44n) | BigInt(slot * GENERATIONS + generation);
}

export function decodeReference(ref: unknown): Reference {
  if (typeof ref !== "bigint") fail("INVALID_ARGUMENT", `a reference is a bigint, not ${show(ref)}`);
  if (ref === 0n) fail("INVALID_ARGUMENT", "the reference is null");
  const image = Number(ref >> 44n);
  const rest = Number(BigInt.asUintN(44, ref));
  const slot = Math.floor(rest / GENERATIONS);
  if (image < 0 || image >= self.images || slot < FixedSlot.Count || rest % GENERATIONS === 0) {
    fail("INVALID_ARGUMENT", `${show(ref)} is not a reference of this job`);
  }
  return { image, slot, generation: rest % GENERATIONS };
}

/** Across the wire the owner checks each access. */
const UNGUARDED: Guard = {
  words: new Int32Array(1),
  at: 0,
  value: 0,
  refuse: () => self.endpoint.onFault(Fault.Stale, -1),
};

/** Throws if the region is known to be out of reach. Across the wire its size is not known, and is Infinity. */
export function reach({ image, slot, generation }: Reference, name: string): Target {
  const { endpoint } = self;
  if (self.control.statusOf(image) === Status.Failed) failEnded(image);
  if (!endpoint.process.has(image)) {
    return new Target(endpoint.segment(image, slot, generation), slot, Infinity, UNGUARDED, image, name);
  }
  const table = endpoint.process.segments(image);
  const fault = table.fault(slot, generation);
  if (fault === Fault.Stale || (fault !== 0 && image !== self.image)) endpoint.onFault(fault, image);
  const guard = segmentGuard(table, slot, generation, () => endpoint.onFault(Fault.Stale, image));
  return new Target(endpoint.segment(image, slot, generation), slot, table.bytes(slot), guard, image, name);
}
