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
    fill(this.bytes(pointer, size).fill(0), fields);
  }

  /** The buffers of a list of iovecs, without the empty ones. */
  buffers(pointer: number, count: number): Uint8Array[] {
    const list = this.data(pointer, 8 * count);
    const buffers = [];
    for (let at = 0; at < 8 * count; at += 8) {
      const length = list.getUint32(at + 4, true);
      if (length > 0) buffers.push(this.bytes(list.getUint32(at, true), length));
    }
    return buffers;
  }
}

export const pack = (size: number, fields: Fields): Uint8Array => fill(new Uint8Array(size), fields);

function fill(bytes: Uint8Array, fields: Fields): Uint8Array {
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (const offset in fields) {
    const value = fields[offset];
    if (typeof value === "bigint") data.setBigUint64(Number(offset), value, true);
    else data.setUint32(Number(offset), value, true);
  }
  return bytes;
}
