import type { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SegmentTable } from "../../transport/memory/segment-table.js";
import { Status } from "../../transport/shm/control.js";
import { Fault, type RemoteSegment } from "../../transport/shm/remote-segment.js";
import { fail } from "../base/call.js";
import { failEnded, failFault, self, SYSTEM } from "./image.js";
import type { SegmentId } from "./observer.js";

/** Access is allowed for as long as `words[at]` holds `value`: one load, which `at` and `set` can afford. */
export interface Guard {
  readonly words: Int32Array;
  readonly at: number;
  readonly value: number;
  /** Throws the error that says why not. */
  refuse(): never;
}

/** For what is never freed, or is checked by its owner across the network. */
export const UNGUARDED: Guard = { words: new Int32Array(1), at: 0, value: 0, refuse: refuseFreed };

/** Holds while a segment is open in `table`. */
export function segmentGuard(table: SegmentTable, { slot, generation }: SegmentId, refuse = refuseFreed): Guard {
  return { words: table.words, at: SegmentTable.stamp(slot), value: generation, refuse };
}

export function refuseFreed(): never {
  return fail("USE_AFTER_FREE", "it has been freed");
}

/** What every one-sided operation acts on: a segment, its size, its name, and the condition for its use. */
export class Target {
  readonly image: number;
  private readonly words: Int32Array;
  private readonly at: number;
  private readonly value: number;
  private readonly status: Int32Array;

  constructor(
    readonly segment: RemoteSegment,
    /** Two targets on one image share no byte if their slots differ; -1 for one that may lie over any other. */
    readonly slot: number,
    readonly bytes: number,
    private readonly guard: Guard,
    /** The image's number in the team through which it was named. */
    readonly index: number,
    readonly name: string,
  ) {
    this.image = segment.image;
    this.words = guard.words;
    this.at = guard.at;
    this.value = guard.value;
    this.status = self.control.status;
  }

  get usable(): boolean {
    return this.words[this.at] === this.value && this.status[this.image] !== Status.Failed;
  }

  check(): void {
    if (!this.usable) this.refuse();
  }

  /** The way to bytes `low` up to `high`, if the target may be used and has them. */
  access(low: number, high: number): RemoteSegment {
    if (!this.usable || ((low < 0 || high > this.bytes) && low < high)) this.refuse();
    return this.segment;
  }

  /** Follows a read that may have been long. The memory of an image that fails meanwhile can turn to zeros. */
  confirmRead(): void {
    if (this.status[this.image] === Status.Failed && this.segment.memory !== null) failEnded(this.image, this.index);
  }

  protected refuse(): never {
    if (this.words[this.at] !== this.value) this.guard.refuse();
    if (this.status[this.image] === Status.Failed) failEnded(this.image, this.index);
    return failFault(Fault.OutOfBounds, this.image);
  }

  describe(): string {
    return `${this.name}[${this.index}]`;
  }

  /** Null unless this thread may load and store the elements itself. */
  buffer(layout: Layout): LocalBuffer | null {
    const { memory, address } = this.segment;
    return memory && LocalBuffer.inMemory(memory, address, layout);
  }
}

const systemTargets: (Target | undefined)[] = [];

export function systemTarget(image: number): Target {
  const bytes = self.process.processMemory.geometry.systemBytes;
  return (systemTargets[image] ??= new Target(
    self.segment(image, SYSTEM),
    SYSTEM.slot,
    bytes,
    UNGUARDED,
    image,
    "the runtime",
  ));
}
