// A JavaScript array as something that sections can lie in, so that a datatype can describe the origin's buffer too.

import type { Layout } from "../../transport/layout.js";
import type { Place, Request } from "../../transport/place.js";
import { Span } from "../../transport/span.js";
import type { OpCode, TypedArray } from "../../transport/types.js";
import { fail } from "../image/call.js";
import { self } from "../image/image.js";
import { refuseFreed, Target, type Guard } from "../memory/target.js";

const ALWAYS: Guard = { words: new Int32Array(1), at: 0, value: 0, refuse: refuseFreed };

class ArrayPlace implements Place {
  readonly image = self.image;
  readonly space = null;
  readonly address = 0;

  constructor(private readonly array: TypedArray) {}

  put(layout: Layout, first: number, source: Span): void {
    self.mover.copy(Span.inArray(this.array, layout), first, source, 0, source.layout.length);
  }

  get(layout: Layout, first: number, into: Span): void {
    self.mover.copy(into, 0, Span.inArray(this.array, layout), first, into.layout.length);
  }

  startGet(layout: Layout, first: number, into: Span): Request {
    this.get(layout, first, into);
    return { test: () => true, wait: () => undefined };
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: Span, fetched: Span | null): void {
    if (fetched !== null) refuseAtomic();
    self.mover.combine(op, Span.inArray(this.array, layout), first, source, 0, source.layout.length);
  }

  atomic = refuseAtomic;
  signal = refuseAtomic;
  lock = refuseAtomic;
}

function refuseAtomic(): never {
  return fail("INVALID_ARGUMENT", "atomic access needs a coarray, a local array or a window, not a typed array");
}

export class ArrayTarget extends Target {
  private readonly length: number;

  constructor(private readonly array: TypedArray) {
    super(new ArrayPlace(array), -1, array.byteLength, ALWAYS, self.image, "array");
    this.length = array.length;
  }

  override check(): void {
    if (this.array.length < this.length) {
      fail("USE_AFTER_FREE", "the array's buffer has been transferred or has shrunk");
    }
  }

  override span(layout: Layout): Span {
    return Span.inArray(this.array, layout);
  }

  override describe(): string {
    return "an array";
  }
}
