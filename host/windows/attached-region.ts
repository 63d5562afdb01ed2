// Parts that are named by a reference: those of dynamic and of local windows. The reference leads to a short record
// on the owner, which says where the part lies. Other images read it once.

import { show } from "../base/phrases.js";
import { fail, hasCode } from "../base/call.js";
import { journal } from "../rma/abort.js";
import { self } from "../rma/image.js";
import type { Segment } from "../rma/heap.js";
import { decodeReference, encodeReference, reach, readHeader } from "../rma/reference.js";
import type { Guard, Target } from "../rma/target.js";
import {
  Exposure,
  isReachable,
  refuseRevoked,
  refuseUnified,
  sizeOf,
  type Backing,
  type PartRequest,
  type WindowModel,
} from "./exposure.js";
import { TargetPart, RevocableTarget } from "./part.js";

/** The doubles of a record: those that `AttachedRegion` writes, and `resolveRegion` reads. */
const FIELDS = 8;
export const RECORD_BYTES = FIELDS * 8;
/** So that a reference to something else is not taken for a part. */
const MARK = 0x77696e646f77;

const regions = new Map<bigint, AttachedRegion>();

/** Memory that this image has attached to a dynamic window, or has made a local window of. */
export class AttachedRegion {
  readonly ref: bigint;
  readonly model: WindowModel;
  readonly exposure: Exposure;
  readonly record: Segment;
  readonly data: Segment;

  /** `window` is the id of a dynamic window, or 0. The record is followed by `spare` zeros. */
  constructor(
    readonly window: number,
    backing: Backing,
    { dispUnit, required }: PartRequest,
    spare: number,
  ) {
    const { heap } = self;
    const reachable = isReachable(backing);
    if (required === "unified" && !reachable && sizeOf(backing) > 0) refuseUnified("that memory");
    this.model = required ?? (reachable ? "unified" : "separate");
    const exposure = Exposure.of(backing, this.model);
    const record = exposure && heap.allocateLocal(RECORD_BYTES + spare);
    const data = exposure && record && heap.expose(exposure.address, exposure.skew + exposure.size);
    if (exposure === null || record === null || data === null) {
      const cause = heap.describeShortage(exposure === null ? sizeOf(backing) : RECORD_BYTES + spare);
      exposure?.release();
      if (record !== null) heap.release(record);
      fail("OUT_OF_MEMORY", cause);
    }
    const unified = Number(this.model === "unified");
    const values = [MARK, window, data.slot, data.generation, exposure.size, dispUnit, exposure.skew, unified];
    new Float64Array(self.memory.buffer, record.address, FIELDS).set(values);
    exposure.label(data, window === 0 ? "local window" : "attached memory");
    exposure.onRevoke = () => heap.table.close(data.slot);
    this.ref = encodeReference(record);
    this.exposure = exposure;
    this.record = record;
    this.data = data;
    regions.set(this.ref, this);
  }

  static own(ref: bigint): AttachedRegion | undefined {
    return regions.get(ref);
  }

  /** Frees the region, with no word to the images that may be using it. */
  discard(): void {
    this.close();
    this.release();
  }

  close(): void {
    regions.delete(this.ref);
    self.heap.table.close(this.record.slot);
    self.heap.table.close(this.data.slot);
    this.exposure.close();
  }

  release(): void {
    journal?.made.delete(this);
    self.heap.withdraw(this.data);
    self.heap.release(this.record);
    this.exposure.release();
  }
}

/** How one kind of window opens a reference. */
export interface RegionResolver {
  /** The id that the region must have. */
  readonly window: number;
  readonly name: string;
  /** What a reference must be, as in "a local window". */
  readonly expected: string;
  /** Why a stale one is refused. */
  readonly gone: string;
  /** The number by which the caller knows a world image, or -1. */
  indexOf(image: number): number;
  guard(index: number): Guard;
}

/** An attached region, as any image reaches it. */
export class RegionPart extends TargetPart {
  /** `record` is the segment that the reference names. It lives until the region is detached. */
  constructor(
    readonly record: Target,
    ...part: ConstructorParameters<typeof TargetPart>
  ) {
    super(...part);
  }
}

export function resolveRegion(ref: unknown, resolver: RegionResolver): RegionPart {
  const reference = decodeReference(ref);
  const index = resolver.indexOf(reference.image);
  const refuse = (): never => fail("INVALID_ARGUMENT", `${show(ref)} is not the reference of ${resolver.expected}`);
  if (index < 0) refuse();
  return explainStale(resolver, () => {
    const record = reach(reference, resolver.name, () => fail("USE_AFTER_FREE", resolver.gone, reference.image));
    const [mark, window, slot, generation, size, dispUnit, skew, unified] = new Float64Array(
      readHeader(record, RECORD_BYTES),
    );
    if (mark !== MARK || window !== resolver.window) refuse();
    const refuseData = (): never => (record.check(), refuseRevoked());
    const data = reach({ image: reference.image, slot, generation }, resolver.name, refuseData);
    const target = new RevocableTarget(data, skew + size, resolver.guard(index), index);
    const own = regions.get(ref as bigint)?.exposure.local ?? null;
    return new RegionPart(record, target, { size, dispUnit, skew }, unified === 1, own);
  });
}

function explainStale<V>({ gone }: RegionResolver, action: () => V): V {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, "USE_AFTER_FREE")) fail(error.code, gone, error.image);
    throw error;
  }
}
