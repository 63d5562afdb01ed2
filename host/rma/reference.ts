// A global pointer in 64 bits: 20 for the image, 21 for the slot and 23 for the generation, which is never 0.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { FixedSlot, GENERATIONS } from "../../transport/memory/segment-table.js";
import { TypeCode } from "../../transport/memory/types.js";
import { Status } from "../../transport/shm/control.js";
import { Fault } from "../../transport/shm/remote-segment.js";
import { fail, hasCode } from "../base/call.js";
import { show } from "../base/phrases.js";
import { failEnded, failFault, self } from "./image.js";
import type { SegmentId, SegmentName } from "./observer.js";
import { segmentGuard, Target, UNGUARDED } from "./target.js";
import { get } from "./transfer.js";

export function encodeReference({ slot, generation }: SegmentId): bigint {
  return (BigInt(self.image) << 44n) | BigInt(slot * GENERATIONS + generation);
}

export function decodeReference(ref: unknown): SegmentName {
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

/** Throws if the segment is known to be out of reach. Across the network its owner checks each access, size and all. */
export function reach(id: SegmentName, name: string, refuse = () => failFault(Fault.Stale, id.image)): Target {
  const { image } = id;
  if (self.control.statusOf(image) === Status.Failed) failEnded(image);
  if (!self.process.has(image)) return new Target(self.segment(image, id), id.slot, Infinity, UNGUARDED, image, name);
  const table = self.process.segments(image);
  const fault = table.fault(id.slot, id.generation);
  if (fault === Fault.Stale || (fault !== 0 && image !== self.image)) failFault(fault, image);
  const guard = segmentGuard(table, id, refuse);
  return new Target(self.segment(image, id), id.slot, table.bytes(id.slot), guard, image, name);
}

/** The record that a referenced segment starts with. A wrong reference to a smaller segment gives zeros. */
export function readHeader(target: Target, bytes: number): ArrayBuffer {
  const header = LocalBuffer.whole(new Uint8Array(bytes), TypeCode.U8);
  try {
    get(target, header.layout, header);
  } catch (error) {
    if (!hasCode(error, "OUT_OF_BOUNDS")) throw error;
  }
  // The owner may have freed the segment, and reused its memory, during that get.
  target.check();
  return header.array!.buffer as ArrayBuffer;
}
