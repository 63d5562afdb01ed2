// The memory that is attached to a dynamic window. Each rank keeps a sorted list of its own regions. The others copy
// that list when they meet an address that they do not know, and are told when a detach has outdated their copy.

import { RankRow } from "../../../assembly/mpi-window-table.js";
import { Layout } from "../../../transport/copy/layout.js";
import { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { AtomicOp, TypeCode } from "../../../transport/memory/types.js";
import { hex } from "../../abi/memory-map.js";
import { partitionPoint } from "../../base/search.js";
import { atomic, store } from "../../rma/element.js";
import type { Segment } from "../../rma/heap.js";
import { self } from "../../rma/image.js";
import type { Target } from "../../rma/target.js";
import { get } from "../../rma/transfer.js";
import { ErrorClass } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { allocate, guest } from "../base/memory.js";
import type { ExposedPart, WindowBlock } from "./block.js";

/** The words of a region in a list. */
const enum RegionEntry {
  Start,
  Size,
  Image,
  Address,
  Words,
}

const FIRST_CAPACITY = 16;

export class AttachedRegions {
  /** By rank. This rank's own is a view of `home`. */
  private readonly lists: (Uint32Array | undefined)[] = [];
  private home: Segment | null = null;
  /** The addresses of attached regions that have no bytes, which no other rank needs to know. */
  private readonly empty: number[] = [];

  constructor(private readonly block: WindowBlock) {
    this.lists[block.rank] = new Uint32Array(0);
  }

  attach({ start, size, image, address }: ExposedPart): void {
    if (size === 0) return void this.empty.push(start);
    const list = this.lists[this.block.rank]!;
    const before = lastFrom(list, start + size - 1);
    if (before >= 0 && list[before] + list[before + RegionEntry.Size] > start) {
      const attached = `the ${list[before + RegionEntry.Size]} bytes at ${hex(list[before])}, which are attached already`;
      failWith(ErrorClass.ERR_RMA_ATTACH, `${size} bytes at ${hex(start)} overlap ${attached}`);
    }
    const at = before + RegionEntry.Words;
    this.edit(list.length + RegionEntry.Words, (words) => {
      words.copyWithin(at + RegionEntry.Words, at, list.length);
      words.set([start, size, image, address], at);
    });
  }

  detach(start: number): void {
    const { block } = this;
    const list = this.lists[block.rank]!;
    const at = lastFrom(list, start);
    if (list[at] !== start) {
      if (!this.empty.includes(start)) failWith(ErrorClass.ERR_BASE, `no attached memory starts at ${hex(start)}`);
      return void this.empty.splice(this.empty.indexOf(start), 1);
    }
    block.write(block.rank, RankRow.Size, 0);
    this.edit(list.length - RegionEntry.Words, (words) => {
      words.copyWithin(at, at + RegionEntry.Words, list.length);
      for (let rank = 0; rank < block.ranks; rank++) {
        if (block.read(rank, RankRow.Reader) === 0) continue;
        block.write(rank, RankRow.Reader, 0);
        atomic(block.target(rank), AtomicOp.Exchange, TypeCode.I32, block.offsetOf(block.rank, RankRow.Stale), 1, 0);
      }
    });
  }

  /** The region of `rank` that holds the byte at `address`, if there is one. */
  holding(rank: number, address: number): ExposedPart | undefined {
    const known = this.block.read(rank, RankRow.Stale) === 0 ? regionIn(this.lists[rank], address) : undefined;
    return known ?? (rank === this.block.rank ? undefined : regionIn(this.fetch(rank), address));
  }

  release(): void {
    if (this.home !== null) self.heap.release(this.home);
  }

  /** Gives this rank's list a new length. `change` sees the longer of the two. */
  private edit(length: number, change: (words: Uint32Array) => void): void {
    const { block } = this;
    const outgrown = 4 * length > (this.home?.bytes ?? 0);
    const bytes = 4 * Math.max(2 * length, FIRST_CAPACITY * RegionEntry.Words);
    const home = outgrown ? allocate(bytes, "the list of attached memory") : this.home!;
    const words = new Uint32Array(self.memory.buffer, home.address, home.bytes / 4);
    block.exclusively(block.rank, () => {
      if (outgrown) {
        words.set(this.lists[block.rank]!);
        this.release();
      }
      this.home = home;
      change(words);
      this.lists[block.rank] = words.subarray(0, length);
      self.memory.words.set([home.address, length], (block.address + block.regionList) / 4);
    });
  }

  private fetch(rank: number): Uint32Array {
    const { block } = this;
    const target = block.target(rank);
    return block.exclusively(rank, () => {
      block.write(rank, RankRow.Size, 0);
      block.write(rank, RankRow.Stale, 0);
      store(target, TypeCode.I32, block.offsetOf(block.rank, RankRow.Reader), 1);
      const [address, length] = readWords(target, block.regionList, 2);
      return (this.lists[rank] = readWords(guest.target(target.image), address, length));
    });
  }
}

function readWords(target: Target, offset: number, length: number): Uint32Array {
  const words = new Uint32Array(length);
  get(target, Layout.contiguous(TypeCode.U32, offset, length), LocalBuffer.whole(words, TypeCode.U32));
  return words;
}

function regionIn(list: Uint32Array | undefined, address: number): ExposedPart | undefined {
  const at = list === undefined ? -1 : lastFrom(list, address);
  if (at < 0) return undefined;
  const [start, size, image, original] = list!.subarray(at, at + RegionEntry.Words);
  return address < start + size ? { start, size, image, address: original, dispUnit: 1 } : undefined;
}

/** The index in `list` of the last entry that starts at or before `address`. It is negative if there is none. */
function lastFrom(list: Uint32Array, address: number): number {
  const words = RegionEntry.Words;
  return (partitionPoint(list.length / words, (k) => list[k * words] <= address) - 1) * words;
}
