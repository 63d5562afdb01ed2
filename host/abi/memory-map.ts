// What a guest may point at. An image's memory is: the guest's own part, a gap that the ABI keeps for itself,
// the symmetric heap, and the runtime's data.

import { imageName } from "../../transport/memory/image-names.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Symmetric } from "../teams/symmetric.js";

/** The parts of the gap: room for an operand of a user's reduction, then the states of locks. */
export const OPERAND_BYTES = 2 ** 24;
export const LOCK_TABLE_BYTES = 2 ** 25;
export const GAP_BYTES = OPERAND_BYTES + LOCK_TABLE_BYTES;

/** A live symmetric block, as the guest knows it. */
export interface Block {
  readonly start: number;
  end: number;
  readonly symmetric: Symmetric;
}

const NO_BLOCK = { start: 0, end: 0 };

export class MemoryMap {
  readonly data = self.memory.data;
  /** The end of the guest's own part. */
  readonly gap = self.heap.base - GAP_BYTES;
  /** By address. */
  private readonly blocks: Block[] = [];
  /** The two blocks of the world team that were found last: a transfer often has one at each end. */
  private recent: Pick<Block, "start" | "end"> = NO_BLOCK;
  private earlier: Pick<Block, "start" | "end"> = NO_BLOCK;

  /** Whether bytes `low` up to `high` lie in the guest's own part, or in one block that `image` has too. */
  allows(image: number, low: number, high: number): boolean {
    if (high <= this.gap) return low > 0;
    const { recent, earlier } = this;
    if ((low >= recent.start && high <= recent.end) || (low >= earlier.start && high <= earlier.end)) return true;
    return this.search(image, low, high);
  }

  check(image: number, low: number, high: number, what: string): void {
    if (!this.allows(image, low, high)) this.refuse(image, low, high, what);
  }

  /** Checks a pointer as it came from the guest, and returns it as an address. With no bytes, any will do. */
  remote(image: number, pointer: number, bytes: number, what: string): number {
    if (bytes === 0) return 0;
    const address = pointer >>> 0;
    this.check(image, address, address + bytes, what);
    return address;
  }

  /** As `remote`, for a variable that must be aligned to its size. */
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
  }

  remove(block: Block): void {
    this.blocks.splice(this.before(block.start), 1);
    this.recent = this.earlier = NO_BLOCK;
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

  private search(image: number, low: number, high: number): boolean {
    const index = this.before(low);
    if (index < 0 || high > this.blocks[index].end) return false;
    const block = this.blocks[index];
    const { group } = block.symmetric;
    if (group.id !== 0) return group.indexOf(image) >= 0;
    this.earlier = this.recent;
    this.recent = block;
    return true;
  }

  /** The index of the last block that starts at or before `address`, or -1. */
  private before(address: number): number {
    let low = 0;
    for (let high = this.blocks.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.blocks[middle].start <= address) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  private inHeap(address: number): boolean {
    return address >= self.heap.base && address < self.heap.base + self.heap.bytes;
  }

  private refuse(image: number, low: number, high: number, what: string): never {
    const range = `${what}, ${high - low} bytes at ${hex(low)}${image === self.image ? "" : ` on ${imageName(image)}`},`;
    if (low === 0) fail("OUT_OF_BOUNDS", `${what} is a null pointer`);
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
