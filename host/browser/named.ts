import type { LocalProcess } from "../../transport/shm/local-process.js";
import { ARRAY } from "../../transport/memory/types.js";
import { TYPE_NAMES, type Arrays, type Type } from "../base/elements.js";
import type { NamedCoarray } from "../rma/host.js";

/** A copy of a named coarray. */
export interface Snapshot {
  readonly type: Type;
  /** Of each part. */
  readonly shape: readonly number[];
  readonly coshape: readonly number[];
  /** The images of the allocating team, by their numbers in the world. */
  readonly images: readonly number[];
  /** The part of each of those, in row-major order. */
  readonly parts: readonly Arrays[Type][];
}

/** What is copied out when a job ends, so that its memory can go. */
const MOST_KEPT_BYTES = 2 ** 26;

/** The latest coarray of each name, in a job of one process. */
export class NamedCoarrays {
  private readonly byName = new Map<string, NamedCoarray>();

  constructor(private readonly process: LocalProcess) {}

  add(coarray: NamedCoarray): void {
    this.byName.set(coarray.name, coarray);
  }

  /** Those of `names` that there are; without names, as many as fit the limit, the earliest first. */
  readAll(names?: readonly string[]): Map<string, Snapshot> {
    const snapshots = new Map<string, Snapshot>();
    let room = names === undefined ? MOST_KEPT_BYTES : Infinity;
    for (const name of names ?? this.byName.keys()) {
      const coarray = this.byName.get(name);
      if (coarray === undefined || coarray.images.length * coarray.bytes > room || !this.isLive(coarray)) continue;
      const snapshot = this.copy(coarray);
      // It may have been freed meanwhile, and its memory reused.
      if (this.isLive(coarray)) snapshots.set(name, snapshot);
      room -= coarray.images.length * coarray.bytes;
    }
    return snapshots;
  }

  /** The images go on meanwhile, so a copy may mix two steps of their work. */
  private copy({ type, shape, coshape, images, slot, offset, bytes }: NamedCoarray): Snapshot {
    const parts = images.map((image) => {
      const address = this.process.segments(image).address(slot) + offset;
      return new ARRAY[type](this.process.memory(image).buffer, address, bytes / ARRAY[type].BYTES_PER_ELEMENT).slice();
    });
    return { type: TYPE_NAMES[type] as Type, shape, coshape, images, parts };
  }

  private isLive({ images, slot, generation }: NamedCoarray): boolean {
    return images.every((image) => this.process.segments(image).fault(slot, generation) === 0);
  }
}
