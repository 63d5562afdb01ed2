// What a guest may point at. An image's memory is: the guest's own part, a gap that the ABI keeps for itself,
// the symmetric heap, and the runtime's data.

import { imageName } from "../../transport/memory/image-names.js";
import { AtomicOp, TypeCode } from "../../transport/memory/types.js";
import { PAGE } from "../../transport/shm/process-memory.js";
import { fail } from "../base/call.js";
import { partitionPoint } from "../base/search.js";
import { atomic } from "../rma/element.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import type { Symmetric } from "../teams/symmetric.js";

/** The parts of the gap: room for an operand of a user's reduction, the states of locks, and what is `Published`. */
export const OPERAND_BYTES = 2 ** 24;
export const LOCK_TABLE_BYTES = 2 ** 25;
export const GAP_BYTES = OPERAND_BYTES + LOCK_TABLE_BYTES + PAGE;

/** The words that an image keeps for the others to read, by their offsets in the last page of the gap. */
export const enum Published {
  /** How far from the end of the heap its local blocks have ever reached. */
  LocalReach = 0,
  /** The state of its files, for an image that ends the job. */
  Files = 4,
}

/** The addresses from `start` up to `end`. */
export interface GuestRange {
  readonly start: number;
  readonly end: number;
}

/** A live symmetric block, as the guest knows it. */
export interface Block extends GuestRange {
  end: number;
  readonly symmetric: Symmetric;
}

const NOTHING: GuestRange = { start: 0, end: 0 };

export class MemoryMap {
  readonly data = self.memory.data;
  /** The end of the guest's own part. */
  readonly gap = self.heap.base - GAP_BYTES;
  /** By address. */
  private readonly blocks: Block[] = [];
  private readonly heapEnd = self.heap.base + self.heap.bytes;
  /** By image: its `LocalReach`, as it was last read. */
  private readonly reaches = new Uint32Array(self.images);
  /** What to add to the report of a null pointer, once an allocation has given one. */
  shortage = "";
  /** Hears that the blocks have changed. */
  onChange: ((freed: boolean) => void) | undefined;
  /** Gives the part of this image's memory in which the program has pointers to other images' pages. */
  aliased = (): GuestRange => NOTHING;
  private readonly ownPart: GuestRange;

  /** `first` is the least address that is not taken for null. `target` is all of an image's memory. */
  constructor(
    readonly first: number,
    private readonly target: (image: number) => Target,
  ) {
    this.ownPart = { start: first, end: this.gap };
  }

  allows(image: number, low: number, high: number): boolean {
    return this.rangeAround(image, low, high) !== null;
  }

  /**
   * What bytes `low` up to `high` lie in, if they may be accessed: the guest's own part, one block that `image` has too, the
   * local blocks that `image` is known to have, or this image's aliases.
   */
  rangeAround(image: number, low: number, high: number): GuestRange | null {
    const within = (range: GuestRange): GuestRange | null => (low >= range.start && high <= range.end ? range : null);
    if (high <= this.gap) return within(this.ownPart);
    if (low >= this.heapEnd) return image === self.image ? within(this.aliased()) : null;
    const block: Block | undefined = this.blocks[this.before(low)];
    if (block !== undefined && high <= block.end) return block.symmetric.group.indexOf(image) >= 0 ? block : null;
    if (block !== undefined && low < block.end) return null;
    return within({ start: this.heapEnd - this.reaches[image], end: this.heapEnd });
  }

  check(image: number, low: number, high: number, what: string): void {
    if (!this.allows(image, low, high)) this.checkAgain(image, low, high, what);
  }

  publish(word: Published, value: number): void {
    Atomics.store(self.memory.words, (self.heap.base - PAGE + word) / 4, value);
  }

  readOf(image: number, word: Published): number {
    return atomic(this.target(image), AtomicOp.Load, TypeCode.U32, self.heap.base - PAGE + word, 0, 0) as number;
  }

  /** Notes that this image has a local block at `address`. */
  addLocal(address: number): void {
    this.reaches[self.image] = Math.max(this.reaches[self.image], this.heapEnd - address);
    this.publish(Published.LocalReach, this.reaches[self.image]);
  }

  /** Checks a pointer as it came from the guest, and returns it as an address. With no bytes, any will do. */
  remote(image: number, pointer: number, bytes: number, what: string): number {
    if (bytes === 0) return 0;
    const address = pointer >>> 0;
    this.check(image, address, address + bytes, what);
    return address;
  }

  /** Checks a pointer to a variable, which must be aligned to its size, and returns it as an address. */
  variable(image: number, pointer: number, size: number, what: string): number {
    const address = this.remote(image, pointer, size, what);
    if (address % size !== 0) fail("INVALID_ARGUMENT", `${what}, at ${hex(address)}, is not aligned to ${size} bytes`);
    return address;
  }

  own(pointer: number, bytes: number, what: string): number {
    return this.remote(self.image, pointer, bytes, what);
  }

  view(pointer: number, bytes: number, what: string): Uint8Array {
    const address = this.own(pointer, bytes, what);
    return self.memory.bytes.subarray(address, address + bytes);
  }

  text(pointer: number, bytes: number, what: string): string {
    // A decoder takes no view of shared memory.
    return new TextDecoder().decode(this.view(pointer, bytes, what).slice());
  }

  readIntegers(pointer: number, count: number, what: string): number[] {
    const address = this.own(pointer, 4 * count, what);
    const values: number[] = [];
    for (let k = 0; k < count; k++) values.push(this.data.getInt32(address + 4 * k, true));
    return values;
  }

  writeIntegers(pointer: number, values: readonly number[], what: string): void {
    const address = this.own(pointer, 4 * values.length, what);
    values.forEach((value, k) => this.data.setInt32(address + 4 * k, value, true));
  }

  add(block: Block): void {
    this.blocks.splice(this.before(block.start) + 1, 0, block);
    this.onChange?.(false);
  }

  remove(block: Block): void {
    this.blocks.splice(this.before(block.start), 1);
    this.onChange?.(true);
  }

  resize(block: Block, bytes: number): void {
    block.end = block.start + bytes;
    this.onChange?.(true);
  }

  /** The block that starts at `pointer`. */
  block(pointer: number): Block {
    const address = pointer >>> 0;
    const block: Block | undefined = this.blocks[this.before(address)];
    if (block?.start === address) return block;
    if (this.inHeap(address) && !(address < block?.end)) {
      fail("USE_AFTER_FREE", `${hex(address)} has been freed, or was never allocated`);
    }
    return fail("INVALID_ARGUMENT", `${hex(address)} is not the start of a symmetric block`);
  }

  /** The index of the last block that starts at or before `address`, or -1. */
  private before(address: number): number {
    return partitionPoint(this.blocks.length, (k) => this.blocks[k].start <= address) - 1;
  }

  private inHeap(address: number): boolean {
    return address >= self.heap.base && address < this.heapEnd;
  }

  /** The image may have made local blocks since it was last asked. */
  private checkAgain(image: number, low: number, high: number, what: string): void {
    if (image !== self.image && this.inHeap(low)) this.reaches[image] = this.readOf(image, Published.LocalReach);
    if (!this.allows(image, low, high)) this.refuse(image, low, high, what);
  }

  private refuse(image: number, low: number, high: number, what: string): never {
    const range = `${what}, ${high - low} bytes at ${hex(low)}${image === self.image ? "" : ` on ${imageName(image)}`},`;
    if (low >= 0 && low < this.first) {
      fail("OUT_OF_BOUNDS", `${what} is a null pointer${low === 0 ? "" : ` plus ${low} bytes`}${this.shortage}`);
    }
    const block: Block | undefined = this.blocks[this.before(low)];
    if (block !== undefined && low <= block.end) {
      if (high <= block.end) fail("INVALID_IMAGE", `${range} lies in a block of a team without that image`, image);
      const { start, end } = block;
      fail("OUT_OF_BOUNDS", `${range} overruns the symmetric block of ${end - start} bytes at ${hex(start)}`);
    }
    if (this.inHeap(low)) fail("USE_AFTER_FREE", `${range} lies in a part of the symmetric heap that is not allocated`);
    return fail("OUT_OF_BOUNDS", `${range} does not fit the program's memory, which ends at ${hex(this.gap)}`);
  }
}

export function hex(address: number): string {
  return `${address < 0 ? "-" : ""}0x${Math.abs(address).toString(16)}`;
}
