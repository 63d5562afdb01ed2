// Access to this image's own elements by a kernel, which loads and stores them where they lie.

import type { Layout } from "../../transport/copy/layout.js";
import { self } from "./image.js";
import { ObservedSegment } from "./observed-segment.js";
import type { Access } from "./observer.js";
import type { Target } from "./target.js";

/** What `layout` counts from in this image's memory, or -1 if it lies elsewhere. The target is this image's. */
export function addressInPlace(target: Target, layout: Layout): number {
  const segment = target.access(layout.low, layout.high);
  return segment.memory === self.memory || segment instanceof ObservedSegment ? segment.address : -1;
}

/** For a kernel that does not tell the observer itself. */
export function observeInPlace({ segment }: Target, layout: Layout, access: Access): void {
  if (segment instanceof ObservedSegment) self.observer!.access?.(segment, access, layout, 0, layout.length);
}
