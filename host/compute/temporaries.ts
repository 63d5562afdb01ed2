// Room in this image's heap that one call takes for its intermediate arrays.

import { ARRAY, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { product } from "../base/elements.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { broadcastStrides, Walk } from "./walk.js";

export class ScratchBlocks {
  private readonly segments: Segment[] = [];

  /** Frees what `use` has taken, however it ends. */
  static during<V>(use: (temporaries: ScratchBlocks) => V): V {
    const temporaries = new ScratchBlocks();
    try {
      return use(temporaries);
    } finally {
      for (const segment of temporaries.segments) self.heap.release(segment);
    }
  }

  /** A row-major array. Null if the heap has no room. */
  tryArray(type: TypeCode, counts: readonly number[]): Walk | null {
    const segment = self.heap.allocateLocal(product(counts) * SIZE[type], true);
    if (segment === null) return null;
    this.segments.push(segment);
    return new Walk(type, segment.address, broadcastStrides(counts, SIZE[type]));
  }

  array(type: TypeCode, counts: readonly number[]): Walk {
    return (
      this.tryArray(type, counts) ?? fail("OUT_OF_MEMORY", self.heap.describeShortage(product(counts) * SIZE[type]))
    );
  }
}

/** A row-major array outside the heap, which kernels cannot reach. */
export function outsideArray(type: TypeCode, counts: readonly number[]): Walk {
  return new Walk(type, 0, broadcastStrides(counts, SIZE[type]), new ARRAY[type](product(counts)));
}

/** Converts as a typed array's `set` does, and gives `to`. */
export function copyWalk(to: Walk, from: Walk, counts: readonly number[]): Walk {
  self.mover.copy(to.buffer(counts), 0, from.buffer(counts), 0, product(counts));
  return to;
}
