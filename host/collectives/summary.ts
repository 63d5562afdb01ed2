import { copyBytes } from "../../transport/copy/bytes.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { self } from "../rma/image.js";
import { Flag } from "./flags.js";
import type { Signature } from "./signature.js";

/** The summary and each of its parts start with a header of this size. */
export const HEADER = 16;

const enum Head {
  SignatureLow,
  SignatureHigh,
  Flags,
}
/** A part is the payload of indices `Start` up to `Stop`: one image's, or a whole subtree's that has been reduced. */
const enum Part {
  Start,
  Stop,
  Length,
}

/** What some of a team's images have brought to a step. It lies in a staging buffer, in the form in which it is sent. */
export class Summary {
  address = 0;
  bytes = 0;
  op = OpCode.Keep;
  type = TypeCode.U8;
  /** By index: the address of the part that starts there, or 0. */
  private readonly parts: Uint32Array;

  constructor(size: number) {
    this.parts = new Uint32Array(size);
  }

  get flags(): number {
    return self.memory.words[(this.address >>> 2) + Head.Flags];
  }

  /** A view of its bytes. */
  get message(): Uint8Array {
    return self.memory.bytes.subarray(this.address, this.address + this.bytes);
  }

  addressOf(index: number): number {
    return this.parts[index] + HEADER;
  }

  lengthOf(index: number): number {
    return this.parts[index] === 0 ? 0 : self.memory.words[(this.parts[index] >>> 2) + Part.Length];
  }

  /** Starts an empty one. */
  reset(address: number): void {
    this.address = address;
    this.bytes = HEADER;
    this.parts.fill(0);
  }

  sign({ low, high }: Signature, flags: number): void {
    const { words } = self.memory;
    const head = this.address >>> 2;
    words[head + Head.SignatureLow] = low;
    words[head + Head.SignatureHigh] = high;
    words[head + Head.Flags] = flags;
    if ((flags & Flag.Mismatch) !== 0) this.bytes = HEADER;
  }

  /** Makes room for one image's payload, and gives its address. */
  reserve(index: number, length: number): number {
    const { words } = self.memory;
    const part = this.address + this.bytes;
    if (length === 0) return part + HEADER;
    words[(part >>> 2) + Part.Start] = index;
    words[(part >>> 2) + Part.Stop] = index + 1;
    words[(part >>> 2) + Part.Length] = length;
    this.parts[index] = part;
    this.bytes += HEADER + roundUp(length, HEADER);
    return part + HEADER;
  }

  /** Takes in the summary of other images. */
  readonly add = (message: Uint8Array): boolean => {
    const { words, bytes } = self.memory;
    const head = this.address >>> 2;
    const alike =
      wordOf(message, Head.SignatureLow) === words[head + Head.SignatureLow] &&
      wordOf(message, Head.SignatureHigh) === words[head + Head.SignatureHigh];
    words[head + Head.Flags] |= wordOf(message, Head.Flags) | (alike ? 0 : Flag.Mismatch);
    if ((this.flags & Flag.Mismatch) !== 0) {
      this.bytes = HEADER;
    } else {
      copyBytes(bytes, this.address + this.bytes, message, HEADER, message.length - HEADER);
      this.adopt(message.length - HEADER);
      this.reduce();
    }
    return true;
  };

  /** Takes the summary of the whole team in place of this one. */
  readonly replace = (message: Uint8Array, at = 0, length = message.length): boolean => {
    this.reset(this.address);
    copyBytes(self.memory.bytes, this.address, message, at, length);
    this.adopt(length - HEADER);
    return true;
  };

  /** With an operator, combines the parts that are the two children of one node of the tree. All have one length. */
  reduce(): void {
    const { parts, op, type } = this;
    if (op === OpCode.Keep || this.bytes === HEADER) return;
    const { words, kernels } = self.memory;
    const first = this.address + HEADER;
    const length = words[(first >>> 2) + Part.Length];
    const pitch = HEADER + roundUp(length, HEADER);
    const size = SIZE[type];
    for (let width = 1; width < parts.length; width *= 2) {
      for (let right = this.address + this.bytes - pitch; right >= first; right -= pitch) {
        const start = words[(right >>> 2) + Part.Start];
        const stop = words[(right >>> 2) + Part.Stop];
        if ((start & -start) !== width || stop !== Math.min(start + width, parts.length)) continue;
        const left = parts[start - width];
        if (left === 0 || words[(left >>> 2) + Part.Stop] !== start) continue;
        kernels.combine(op, type, left + HEADER, size, 0, right + HEADER, size, 0, length / size);
        words[(left >>> 2) + Part.Stop] = stop;
        // The last part fills the gap.
        const last = this.address + (this.bytes -= pitch);
        parts[words[(last >>> 2) + Part.Start]] = right;
        parts[start] = 0;
        if (last !== right) kernels.move(1, right, 1, last, 1, pitch);
      }
    }
  }

  /** Takes in the parts that have been copied to the end. */
  private adopt(bytes: number): void {
    const { words } = self.memory;
    for (const end = this.bytes + bytes; this.bytes < end;) {
      const part = this.address + this.bytes;
      this.parts[words[(part >>> 2) + Part.Start]] = part;
      this.bytes += HEADER + roundUp(words[(part >>> 2) + Part.Length] >>> 0, HEADER);
    }
  }
}

export function wordOf(bytes: Uint8Array, word: number): number {
  return bytes[4 * word] | (bytes[4 * word + 1] << 8) | (bytes[4 * word + 2] << 16) | (bytes[4 * word + 3] << 24);
}
