// What some of a team's images have brought to a step, in the form in which processes pass it on.

import { copyBytes } from "../../transport/copy/bytes.js";
import type { Signature } from "./signature.js";

/** The contribution of indices `start` up to `stop`: one image, or a whole subtree that has been combined. */
export interface Part {
  readonly start: number;
  readonly stop: number;
  readonly bytes: Uint8Array;
}

export type Combine = (left: Uint8Array, right: Uint8Array) => Uint8Array;

const HEADER = 9;
const PART_HEADER = 12;

export class Summary {
  /** Whether two of the images had different signatures. */
  mismatch = false;
  /** In order of index. */
  parts: Part[];

  constructor(
    private readonly signature: Signature,
    private readonly size: number,
    own: Part | null,
    private readonly combine: Combine | null,
  ) {
    this.parts = own === null ? [] : [own];
  }

  encode(): Uint8Array {
    const bytes = new Uint8Array(this.parts.reduce((sum, part) => sum + PART_HEADER + part.bytes.length, HEADER));
    writeWord(bytes, 0, this.signature.low);
    writeWord(bytes, 4, this.signature.high);
    bytes[8] = this.mismatch ? 1 : 0;
    let at = HEADER;
    for (const part of this.parts) {
      writeWord(bytes, at, part.start);
      writeWord(bytes, at + 4, part.stop);
      writeWord(bytes, at + 8, part.bytes.length);
      copyBytes(bytes, at + PART_HEADER, part.bytes, 0, part.bytes.length);
      at += PART_HEADER + part.bytes.length;
    }
    return bytes;
  }

  /** Takes in the summary of other images. */
  add(bytes: Uint8Array): void {
    this.mismatch ||=
      bytes[8] !== 0 || readWord(bytes, 0) !== this.signature.low || readWord(bytes, 4) !== this.signature.high;
    if (this.mismatch) return void (this.parts = []);
    for (let at = HEADER; at < bytes.length;) {
      const next = at + PART_HEADER + (readWord(bytes, at + 8) >>> 0);
      // A view of a short array costs more than a copy, since it moves the array off the JavaScript heap.
      const part = bytes.length <= 64 ? bytes.slice(at + PART_HEADER, next) : bytes.subarray(at + PART_HEADER, next);
      this.parts.push({ start: readWord(bytes, at), stop: readWord(bytes, at + 4), bytes: part });
      at = next;
    }
    if (this.parts.length > 1) this.order();
  }

  /** Takes the summary of the whole team in place of this one. */
  replace(bytes: Uint8Array): void {
    this.parts = [];
    this.add(bytes);
  }

  /** Sorts the parts, and combines those that are the two children of one node of the tree. */
  private order(): void {
    this.parts.sort((a, b) => a.start - b.start);
    if (this.combine === null) return;
    const stack: Part[] = [];
    for (let right of this.parts) {
      for (let left = stack.at(-1); left !== undefined && this.siblings(left, right); left = stack.at(-1)) {
        stack.pop();
        right = { start: left.start, stop: right.stop, bytes: this.combine(left.bytes, right.bytes) };
      }
      stack.push(right);
    }
    this.parts = stack;
  }

  private siblings(left: Part, right: Part): boolean {
    const width = left.stop - left.start;
    return (
      left.stop === right.start &&
      left.start % (2 * width) === 0 &&
      right.stop === Math.min(right.start + width, this.size)
    );
  }
}

function writeWord(bytes: Uint8Array, at: number, word: number): void {
  for (let k = 0; k < 4; k++) bytes[at + k] = word >> (8 * k);
}

function readWord(bytes: Uint8Array, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}
