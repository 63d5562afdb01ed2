import type { Kernels } from "./kernels.js";
import { ARRAY, type TypeCode, type TypedArray } from "./types.js";

/** A buffer, as bytes and as elements of any type. Addresses count from `start`, a multiple of 8 that is mostly 0. */
export class Views {
  readonly bytes: Uint8Array;
  /** Null unless the buffer is a Wasm memory. */
  readonly kernels: Kernels | null = null;
  private readonly typed = new Array<TypedArray | undefined>(ARRAY.length);
  private knownData: DataView | null = null;

  constructor(
    readonly buffer: ArrayBufferLike,
    readonly start = 0,
    length = buffer.byteLength,
  ) {
    this.bytes = new Uint8Array(buffer, start, length);
  }

  get data(): DataView {
    return (this.knownData ??= new DataView(this.buffer, this.start, this.bytes.length));
  }

  of(type: TypeCode): TypedArray {
    return this.typed[type] ?? this.make(type);
  }

  private make(type: TypeCode): TypedArray {
    const kind = ARRAY[type];
    return (this.typed[type] = new kind(
      this.buffer,
      this.start,
      Math.floor(this.bytes.length / kind.BYTES_PER_ELEMENT),
    ));
  }
}
