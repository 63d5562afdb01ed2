import { GRANULE } from "../../transport/shm/process-memory.js";

interface AddressRange {
  readonly address: number;
  readonly bytes: number;
}

/** A memory has less than 2^26 granules. */
const LEVELS = 26;

/**
 * Finds the block that holds an address, among blocks that do not overlap. Each call takes constant time.
 *
 * A block of 2^k up to 2^(k+1) granules is filed at level k, under the cell of 2^k granules in which it starts. No
 * other block of that level can start there, and it ends within the next two cells.
 */
export class BlockIndex<Range extends AddressRange> {
  private readonly entries = new Map<number, Range>();

  add(block: Range): void {
    if (block.bytes > 0) this.entries.set(keyOf(block), block);
  }

  delete(block: AddressRange): void {
    if (block.bytes > 0) this.entries.delete(keyOf(block));
  }

  holding(address: number): Range | undefined {
    const granule = Math.floor(address / GRANULE);
    for (let level = 0; level < LEVELS; level++) {
      for (let back = 0; back < 3; back++) {
        const block = this.entries.get(((granule >>> level) - back) * LEVELS + level);
        if (block !== undefined && block.address <= address && address < block.address + block.bytes) return block;
      }
    }
    return undefined;
  }
}

function keyOf({ address, bytes }: AddressRange): number {
  const level = 31 - Math.clz32(Math.ceil(bytes / GRANULE));
  return ((address / GRANULE) >>> level) * LEVELS + level;
}
