import { Status } from "../../transport/control.js";
import type { Layout } from "../../transport/layout.js";
import type { Place } from "../../transport/place.js";
import { RegionTable } from "../../transport/regions.js";
import { Span } from "../../transport/span.js";
import { ARRAY, SIZE, type TypeCode, type TypedArray } from "../../transport/types.js";
import { fail } from "../image/call.js";
import { failEnded, self } from "../image/image.js";

/** Access is allowed for as long as `words[at]` holds `value`: one load, which `at` and `set` can afford. */
export interface Guard {
  readonly words: Int32Array;
  readonly at: number;
  readonly value: number;
  /** Throws the error that says why not. */
  refuse(): never;
}

/** Holds while a region is open in `table`. */
export function regionGuard(table: RegionTable, slot: number, generation: number, refuse: () => never): Guard {
  return { words: table.words, at: RegionTable.stamp(slot), value: generation, refuse };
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
    readonly place: Place,
    /** Two targets on one image share no byte if their slots differ; -1 for one that may lie over any other. */
    readonly slot: number,
    readonly bytes: number,
    private readonly guard: Guard,
    /** The image's number in the team through which it was named. */
    readonly index: number,
    readonly name: string,
  ) {
    this.image = place.image;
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
  span(layout: Layout): Span | null {
    const { space, address } = this.place;
    return space && Span.inSpace(space, address, layout);
  }

  /** The whole region as elements of `type`; null across the wire, out of alignment, or where accesses are observed. */
  view(type: TypeCode): TypedArray | null {
    const { space, address } = this.place;
    if (space === null || self.observer !== null || address % SIZE[type] !== 0) return null;
    const kind = ARRAY[type];
    if (this.lastView instanceof kind) return this.lastView;
    return (this.lastView = new kind(space.buffer, address, Math.floor(this.bytes / kind.BYTES_PER_ELEMENT)));
  }
}
