// A JavaScript array as something that sections can lie in, so that a datatype can describe the origin's buffer too.

import type { Layout } from "../../transport/copy/layout.js";
import { COMPLETED, Fault, type RemoteSegment, type Request } from "../../transport/shm/remote-segment.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { OpCode, TypedArray } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { failFault, self } from "../rma/image.js";
import { Target, UNGUARDED } from "../rma/target.js";

class ArraySegment implements RemoteSegment {
  readonly image = self.image;
  readonly memory = null;
  readonly address = 0;

  constructor(private readonly array: TypedArray) {}

  put(layout: Layout, first: number, source: LocalBuffer): void {
    self.mover.copy(LocalBuffer.inArray(this.array, layout), first, source, 0, source.layout.length);
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    self.mover.copy(into, 0, LocalBuffer.inArray(this.array, layout), first, into.layout.length);
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): Request {
    this.get(layout, first, into);
    return COMPLETED;
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    if (fetched !== null) refuseAtomic();
    self.mover.combine(op, LocalBuffer.inArray(this.array, layout), first, source, 0, source.layout.length);
  }

  atomic = refuseAtomic;
  signal = refuseAtomic;
  lock = refuseAtomic;
}

function refuseAtomic(): never {
  return fail("INVALID_ARGUMENT", "atomic access needs a coarray, a local array or a window, not a typed array");
}

export class ArrayTarget extends Target {
  constructor(private readonly array: TypedArray) {
    super(new ArraySegment(array), -1, array.byteLength, UNGUARDED, self.image, "array");
  }

  override get usable(): boolean {
    return this.array.byteLength >= this.bytes;
  }

  protected override refuse(): never {
    return failFault(Fault.Detached, this.image);
  }

  override buffer(layout: Layout): LocalBuffer {
    return LocalBuffer.inArray(this.array, layout);
  }

  override describe(): string {
    return "an array";
  }
}
