// Which allocation a view of the heap was made for. Its address may since have gone to another.

import { self } from "../../rma/image.js";
import type { Regions } from "./regions.js";

export interface Lifetime {
  readonly name: string;
  freed: boolean;
}

export const ENDLESS: Lifetime = { name: "", freed: false };

export class Lifetimes {
  /** By view, and by block of the heap. */
  private readonly known = new WeakMap<object, Lifetime>();

  constructor(private readonly regions: Regions) {}

  /** A view that is new here belongs to the block that has its address now. */
  of(view: ArrayBufferView): Lifetime {
    return this.known.get(view) ?? this.known.set(view, this.find(view)).get(view)!;
  }

  inherit(part: ArrayBufferView, whole: ArrayBufferView): void {
    this.known.set(part, this.of(whole));
  }

  private find(view: ArrayBufferView): Lifetime {
    if (!self.heap.has(view)) return ENDLESS;
    const [start, end] = [view.byteOffset, view.byteOffset + view.byteLength];
    const region = this.regions.near(start).find(({ low, high }) => start >= low && end <= high);
    const block = region && self.heap.blockUnder(view);
    if (!block) return ENDLESS;
    if (!this.known.has(block)) {
      const lifetime = { name: region.name, freed: false };
      this.known.set(block, lifetime);
      self.heap.watch(block, () => (lifetime.freed = true));
    }
    return this.known.get(block)!;
  }
}
