// As much of RFC 6455's framing as a lane needs: whole binary messages, and close.

export const enum Opcode {
  Unknown = -2,
  Invalid,
  Binary = 2,
  Close = 8,
}

const FINAL = 0x80;
const MASKED = 0x80;
const SHORT = 126;
const LONG = 127;

export function headerBytes(length: number, masked: boolean): number {
  return 2 + (length > 0xffff ? 8 : length >= SHORT ? 2 : 0) + (masked ? 4 : 0);
}

/** Writes the header just before the payload [start, end), and returns where it starts. A dialer's mask is zero. */
export function prependHeader(view: DataView, start: number, end: number, opcode: Opcode, masked: boolean): number {
  const length = end - start;
  let at = start;
  if (masked) view.setUint32((at -= 4), 0);
  if (length > 0xffff) {
    view.setUint32((at -= 4), length);
    view.setUint32((at -= 4), 0);
  } else if (length >= SHORT) {
    view.setUint16((at -= 2), length);
  }
  view.setUint8(--at, (masked ? MASKED : 0) | (length > 0xffff ? LONG : Math.min(length, SHORT)));
  view.setUint8(--at, FINAL | opcode);
  return at;
}

/** A frame in a buffer. One object is used again and again. */
export class Frame {
  opcode = Opcode.Unknown;
  /** Where the payload lies, or will. */
  start = 0;
  end = 0;
  mask = 0;

  /** Reads the header at `at`. Returns true if the frame lies before `limit` in full, or is invalid. */
  read(view: DataView, at: number, limit: number, longest: number): boolean {
    this.opcode = Opcode.Unknown;
    if (limit - at < 2) return false;
    const first = view.getUint8(at);
    const second = view.getUint8(at + 1);
    let length = second & ~MASKED;
    const masked = length !== second;
    this.start = at + 2 + (length === LONG ? 8 : length === SHORT ? 2 : 0) + (masked ? 4 : 0);
    if (this.start > limit) return false;
    if (length === SHORT) length = view.getUint16(at + 2);
    else if (length === LONG) length = view.getUint32(at + 2) === 0 ? view.getUint32(at + 6) : longest + 1;
    if (length > longest || (first !== (FINAL | Opcode.Binary) && first !== (FINAL | Opcode.Close))) {
      this.opcode = Opcode.Invalid;
      return true;
    }
    this.opcode = first & ~FINAL;
    this.mask = masked ? view.getInt32(this.start - 4, true) : 0;
    this.end = this.start + length;
    return this.end <= limit;
  }

  unmask(bytes: Uint8Array): void {
    const { start, end, mask } = this;
    if (mask !== 0) for (let at = start; at < end; at++) bytes[at] ^= mask >> (((at - start) & 3) << 3);
  }
}
