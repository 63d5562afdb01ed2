import { Flag } from "../../assembly/port.js";
import { copyBytes } from "../../transport/copy/bytes.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import type { Views } from "../../transport/memory/views.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import type { ReceiveBuffer } from "../p2p/request.js";
import { self } from "../rma/image.js";
import type { Signature } from "./signature.js";

/** The summary and each of its parts start with a header of this size. */
export const HEADER = 16;

const enum Head {
  SignatureLow,
  SignatureHigh,
  Flags,
}
/** A part is the payload of indices `Start` up to `Stop`: one image's, or a whole subtree's that has been reduced. */
const enum PartHead {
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
    return this.parts[index] === 0 ? 0 : self.memory.words[(this.parts[index] >>> 2) + PartHead.Length];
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
    words[(part >>> 2) + PartHead.Start] = index;
    words[(part >>> 2) + PartHead.Stop] = index + 1;
    words[(part >>> 2) + PartHead.Length] = length;
    this.parts[index] = part;
    this.bytes += HEADER + roundUp(length, HEADER);
    return part + HEADER;
  }

  /** Takes in the summary of other images. */
  readonly others: ReceiveBuffer = {
    write: (source, at, start, length, { total }) => {
      if (start === 0) this.addHead(source, at);
      if ((this.flags & Flag.Mismatch) !== 0) return void (this.bytes = HEADER);
      const skipped = start === 0 ? HEADER : 0;
      const to = this.address + this.bytes + start + skipped - HEADER;
      copyBytes(self.memory.bytes, to, source.bytes, at + skipped, length - skipped);
      if (start + length < total) return;
      this.adopt(total - HEADER);
      this.reduce();
    },
  };

  /** Takes the summary of the whole team in place of this one. */
  readonly whole: ReceiveBuffer = {
    write: (source, at, start, length, { total }) => this.replace(source, at, start, length, total),
  };

  replace(source: Views, at: number, start: number, length: number, total: number): void {
    copyBytes(self.memory.bytes, this.address + start, source.bytes, at, length);
    if (start + length < total) return;
    this.reset(this.address);
    this.adopt(total - HEADER);
  }

  /** With an operator, combines the parts that are the two children of one node of the tree. All have one length. */
  reduce(): void {
    const { parts, op, type } = this;
    if (op === OpCode.Keep || this.bytes === HEADER) return;
    const { words, kernels } = self.memory;
    const first = this.address + HEADER;
    const length = words[(first >>> 2) + PartHead.Length];
    const pitch = HEADER + roundUp(length, HEADER);
    const size = SIZE[type];
    for (let width = 1; width < parts.length; width *= 2) {
      for (let right = this.address + this.bytes - pitch; right >= first; right -= pitch) {
        const start = words[(right >>> 2) + PartHead.Start];
        const stop = words[(right >>> 2) + PartHead.Stop];
        if ((start & -start) !== width || stop !== Math.min(start + width, parts.length)) continue;
        const left = parts[start - width];
        if (left === 0 || words[(left >>> 2) + PartHead.Stop] !== start) continue;
        kernels.combine(op, type, left + HEADER, size, 0, right + HEADER, size, 0, length / size);
        words[(left >>> 2) + PartHead.Stop] = stop;
        // The last part fills the gap.
        const last = this.address + (this.bytes -= pitch);
        parts[words[(last >>> 2) + PartHead.Start]] = right;
        parts[start] = 0;
        if (last !== right) kernels.move(1, right, 1, last, 1, pitch);
      }
    }
  }

  private addHead({ data }: Views, at: number): void {
    const { words } = self.memory;
    const head = this.address >>> 2;
    const other = (word: Head): number => data.getInt32(at + 4 * word, true);
    const alike =
      other(Head.SignatureLow) === words[head + Head.SignatureLow] &&
      other(Head.SignatureHigh) === words[head + Head.SignatureHigh];
    words[head + Head.Flags] |= other(Head.Flags) | (alike ? 0 : Flag.Mismatch);
  }

  /** Takes in the parts that have been copied to the end. */
  private adopt(bytes: number): void {
    const { words } = self.memory;
    for (const end = this.bytes + bytes; this.bytes < end;) {
      const part = this.address + this.bytes;
      this.parts[words[(part >>> 2) + PartHead.Start]] = part;
      this.bytes += HEADER + roundUp(words[(part >>> 2) + PartHead.Length] >>> 0, HEADER);
    }
  }
}
