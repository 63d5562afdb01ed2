import { Status } from "../../transport/shm/control.js";
import type { Layout } from "../../transport/copy/layout.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import { SegmentTable } from "../../transport/memory/segment-table.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { failEnded, self } from "./image.js";

/** Access is allowed for as long as `words[at]` holds `value`: one load, which `at` and `set` can afford. */
export interface Guard {
  readonly words: Int32Array;
  readonly at: number;
  readonly value: number;
  /** Throws the error that says why not. */
  refuse(): never;
}

/** Holds while a region is open in `table`. */
export function segmentGuard(table: SegmentTable, slot: number, generation: number, refuse: () => never): Guard {
  return { words: table.words, at: SegmentTable.stamp(slot), value: generation, refuse };
}

export function refuseFreed(): never {
  return fail("USE_AFTER_FREE", "it has been freed");
}

/** What sections lie in: one region on one image, with its name and the condition on which it may be used. */
export class Target {
  /** In the world team. */
  readonly image: number;
  private readonly words: Int32Array;
  private readonly at: number;
  private readonly value: number;
  private readonly status: Int32Array;
  private lastView: TypedArray | null = null;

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
    if (this.usable) return;
    if (this.words[this.at] !== this.value) this.guard.refuse();
    failEnded(this.image, this.index);
  }

  describe(): string {
    return `${this.name}[${this.index}]`;
  }

  /** Null across the wire. */
  span(layout: Layout): LocalBuffer | null {
    const { memory, address } = this.segment;
    return memory && LocalBuffer.inMemory(memory, address, layout);
  }

  /** The whole region as elements of `type`; null across the wire, out of alignment, or where accesses are observed. */
  view(type: TypeCode): TypedArray | null {
    const { memory, address } = this.segment;
    if (memory === null || self.observer !== null || address % SIZE[type] !== 0) return null;
    const kind = ARRAY[type];
    if (this.lastView instanceof kind) return this.lastView;
    return (this.lastView = new kind(memory.buffer, address, Math.floor(this.bytes / kind.BYTES_PER_ELEMENT)));
  }
}
