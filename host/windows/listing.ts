// Parts that are named by a reference: those of dynamic and of local windows. The reference leads to a short record
// on the owner, which says where the part lies. Other images read it once.

import { checkOptions } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { fail, hasCode } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Segment } from "../rma/heap.js";
import { decodeReference, encodeReference, reach, readHeader } from "../rma/reference.js";
import { Target, type Guard } from "../rma/target.js";
import { Exposure, isInHeap, sizeOf, type Backing } from "./exposure.js";
import { checkDispUnit, checkModel, type PartOptions, type WindowModel } from "./options.js";
import { Part } from "./part.js";

/** The doubles of a record: those that `Listing` writes, and `openListing` reads. */
const FIELDS = 8;
export const RECORD_BYTES = FIELDS * 8;
/** So that a reference to something else is not taken for a part. */
const MARK = 0x77696e646f77;

const listings = new Map<bigint, Listing>();

/** The owner's side. */
export class Listing {
  readonly ref: bigint;
  readonly model: WindowModel;
  readonly exposure: Exposure;
  readonly record: Segment;
  readonly data: Segment;

  /** `window` is the id of a dynamic window, or 0. The record is followed by `spare` zeros. */
  constructor(
    readonly window: number,
    backing: Backing,
    options: PartOptions | undefined,
    spare: number,
  ) {
    const { heap } = self;
    const { dispUnit, required } = checkOptions(options, ["dispUnit", "required"]);
    const unit = checkDispUnit(dispUnit);
    this.model = checkModel(required) === "unified" && isInHeap(backing) ? "unified" : "separate";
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
    const values = [MARK, window, data.slot, data.generation, exposure.size, unit, exposure.skew, unified];
    new Float64Array(self.memory.buffer, record.address, FIELDS).set(values);
    exposure.label(data, window === 0 ? "local window" : "attached memory");
    this.ref = encodeReference(record);
    this.exposure = exposure;
    this.record = record;
    this.data = data;
    listings.set(this.ref, this);
  }

  static own(ref: bigint): Listing | undefined {
    return listings.get(ref);
  }

  close(): void {
    listings.delete(this.ref);
    self.heap.table.close(this.record.slot);
    self.heap.table.close(this.data.slot);
    this.exposure.close();
  }

  release(): void {
    self.heap.withdraw(this.data);
    self.heap.release(this.record);
    this.exposure.release();
  }
}

/** How one kind of window opens a reference. */
export interface Opener {
  /** The id that the listing must have. */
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

/** Needs an epoch, like any part's target, and also that its owner has not withdrawn it. */
export class ListedTarget extends Target {
  /** `record` is the segment that the reference names. It lives just as long as the part. */
  constructor(
    data: Target,
    bytes: number,
    readonly record: Target,
    private readonly opener: Opener,
    index: number,
  ) {
    super(data.segment, -1, bytes, opener.guard(index), index, opener.name);
  }

  override get usable(): boolean {
    return super.usable && this.record.usable;
  }

  protected override refuse(): never {
    this.record.check();
    return super.refuse();
  }
}

export function openListing(ref: unknown, opener: Opener): Part<ListedTarget> {
  const reference = decodeReference(ref);
  const index = opener.indexOf(reference.image);
  const refuse = (): never => fail("INVALID_ARGUMENT", `${show(ref)} is not the reference of ${opener.expected}`);
  if (index < 0) refuse();
  return explainStale(opener, () => {
    const record = reach(reference, opener.name, () => fail("USE_AFTER_FREE", opener.gone, reference.image));
    const [mark, window, slot, generation, size, dispUnit, skew, unified] = new Float64Array(
      readHeader(record, RECORD_BYTES),
    );
    if (mark !== MARK || window !== opener.window) refuse();
    const data = reach({ image: reference.image, slot, generation }, opener.name);
    const target = new ListedTarget(data, skew + size, record, opener, index);
    const own = listings.get(ref as bigint)?.exposure.local ?? null;
    return new Part(target, { size, dispUnit, skew }, unified === 1, own);
  });
}

function explainStale<V>({ gone }: Opener, action: () => V): V {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, "USE_AFTER_FREE")) fail(error.code, gone, error.image);
    throw error;
  }
}
