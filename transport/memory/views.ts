import type { Kernels } from "./kernels.js";
import { ARRAY, type TypeCode, type TypedArray } from "./types.js";

/** A whole buffer, as bytes and as elements of any type. Addresses count from the buffer's first byte. */
export class Views {
  readonly bytes: Uint8Array;
  /** Null unless the buffer is a Wasm memory. */
  readonly kernels: Kernels | null = null;
  private readonly typed = new Array<TypedArray | undefined>(ARRAY.length);
  private knownData: DataView | null = null;

  constructor(readonly buffer: ArrayBufferLike) {
    this.bytes = new Uint8Array(buffer, 0, buffer.byteLength);
  }

  get data(): DataView {
    return (this.knownData ??= new DataView(this.buffer));
  }

  of(type: TypeCode): TypedArray {
    return this.typed[type] ?? this.make(type);
  }

  private make(type: TypeCode): TypedArray {
    const kind = ARRAY[type];
    return (this.typed[type] = new kind(this.buffer, 0, Math.floor(this.bytes.length / kind.BYTES_PER_ELEMENT)));
  }
}
