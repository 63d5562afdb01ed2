// A guest's memory, as WASI calls read and write it.

import { refuse } from "./errno.js";

/** The fields of a structure, by offset. A bigint is a u64. A number is a u32, or a smaller field with its padding. */
export type Fields = Readonly<Record<number, number | bigint>>;

export class CheckedMemory {
  constructor(
    private readonly buffer: ArrayBufferLike,
    private readonly allows: (low: number, high: number) => boolean,
  ) {}

  bytes(pointer: number, length: number): Uint8Array {
    if (length === 0) return new Uint8Array(0);
    // Modules that are written by hand often use address 0.
    if (!this.allows(pointer || 1, pointer + length)) refuse("EFAULT");
    return new Uint8Array(this.buffer, pointer, length);
  }

  data(pointer: number, length: number): DataView {
    const { buffer, byteOffset } = this.bytes(pointer, length);
    return new DataView(buffer, byteOffset, length);
  }

  /** Stores a structure of `size` bytes. */
  store(pointer: number, size: number, fields: Fields): void {
    this.bytes(pointer, size).set(pack(size, fields));
  }

  /** The buffers of a list of iovecs, without the empty ones. */
  buffers(pointer: number, count: number): Uint8Array[] {
    const list = this.data(pointer, 8 * count);
    const buffer = (k: number) => this.bytes(list.getUint32(8 * k, true), list.getUint32(8 * k + 4, true));
    return Array.from({ length: count }, (_, k) => buffer(k)).filter(({ length }) => length > 0);
  }
}

export function pack(size: number, fields: Fields): Uint8Array {
  const data = new DataView(new ArrayBuffer(size));
  for (const [offset, value] of Object.entries(fields)) {
    if (typeof value === "bigint") data.setBigUint64(Number(offset), value, true);
    else data.setUint32(Number(offset), value, true);
  }
  return new Uint8Array(data.buffer);
}
