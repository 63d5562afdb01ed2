import type { LocalProcess } from "../../transport/local-process.js";
import { ARRAY } from "../../transport/types.js";
import { TYPE_NAMES, type Type } from "../data/elements.js";
import type { NamedCoarray } from "../image/protocol.js";
import type { Snapshot } from "./messages.js";

/** What is copied out when a job ends, so that its memory can go. */
const MOST_KEPT_BYTES = 2 ** 26;

/** The latest coarray of each name, in a job of one process. */
export class NamedCoarrays {
  private readonly byName = new Map<string, NamedCoarray>();

  constructor(private readonly process: LocalProcess) {}

  add(coarray: NamedCoarray): void {
    this.byName.set(coarray.name, coarray);
  }

  /** The images go on meanwhile, so a copy may mix two steps of their work. */
  read(name: string): Snapshot | undefined {
    const coarray = this.byName.get(name);
    if (coarray === undefined || !this.isLive(coarray)) return undefined;
    const { type, shape, coshape, images, slot } = coarray;
    const parts = images.map((image) => {
      const table = this.process.regions(image);
      const length = table.bytes(slot) / ARRAY[type].BYTES_PER_ELEMENT;
      return new ARRAY[type](this.process.space(image).buffer, table.address(slot), length).slice();
    });
    return this.isLive(coarray) ? { type: TYPE_NAMES[type] as Type, shape, coshape, images, parts } : undefined;
  }

  /** As many as fit the limit, the earliest first. */
  readAll(): Map<string, Snapshot> {
    const snapshots = new Map<string, Snapshot>();
    let room = MOST_KEPT_BYTES;
    for (const [name, coarray] of this.byName) {
      const bytes = coarray.images.length * this.process.regions(coarray.images[0]).bytes(coarray.slot);
      const snapshot = bytes <= room ? this.read(name) : undefined;
      if (snapshot === undefined) continue;
      snapshots.set(name, snapshot);
      room -= bytes;
    }
    return snapshots;
  }

  private isLive({ images, slot, generation }: NamedCoarray): boolean {
    return images.every((image) => this.process.regions(image).fault(slot, generation) === 0);
  }
}
