// Access to this image's own elements by a kernel, which loads and stores them where they lie.

import type { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { self } from "./image.js";
import { ObservedSegment } from "./observed-segment.js";
import { Access } from "./observer.js";
import type { Target } from "./target.js";

/** What `layout` counts from in this image's memory, or -1 if it lies elsewhere. The target is this image's. */
export function addressInPlace(target: Target, layout: Layout): number {
  const segment = target.access(layout.low, layout.high);
  return segment.memory === self.memory || segment instanceof ObservedSegment ? segment.address : -1;
}

export function readInPlace({ segment }: Target, layout: Layout): void {
  if (segment instanceof ObservedSegment) self.observer!.access?.(segment, Access.Read, layout, 0, layout.length);
}

export function writtenInPlace({ segment }: Target, layout: Layout): void {
  if (!(segment instanceof ObservedSegment)) return;
  self.observer!.access?.(segment, Access.Write, layout, 0, layout.length);
  self.observer!.overwritten?.(LocalBuffer.inMemory(self.memory, segment.address, layout));
}

/** For a kernel whose accesses are unknown. As with `local`, its stores are found afterwards. */
export function lendInPlace({ segment, bytes }: Target, size: number): void {
  if (segment instanceof ObservedSegment) self.observer!.viewed?.(segment, 0, bytes - (bytes % size), size);
}
