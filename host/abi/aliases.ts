// Other images' pages, mapped into the end of a compiled program's memory.

import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { self } from "../rma/image.js";
import type { GuestRange } from "./memory-map.js";

/** An alias lies a multiple of this from its original, so that both choose the same stripe lock. */
export const ALIAS_UNIT = 2 ** 20;

/** What the operating system must offer. */
export interface PageSharing {
  /** Puts zeros that can be aliased in the place of these pages. Returns false if it cannot. */
  share(pages: Uint8Array): boolean;
  /** Makes `alias` show the same pages as `original`. Returns false if it cannot. */
  alias(alias: Uint8Array, original: Uint8Array): boolean;
  /** Zeroes shared pages by giving them back, unless stores would be quicker. */
  discard(pages: Uint8Array): boolean;
}

/** A range of one image's memory, and where it starts in this one's. */
export interface Alias extends GuestRange {
  readonly image: number;
  readonly at: number;
}

/** Aliases that the program has been given a pointer into are pinned, and fill the area from its end. */
export class Aliases {
  /** Called when aliases have been evicted. */
  onEvict = (): void => undefined;
  private loose: Alias[] = [];
  /** The highest first. */
  private readonly pinned: Alias[] = [];
  /** For each pinned alias, the calls of `pin` that no `unpin` has answered. */
  private readonly pins = new Map<Alias, number>();
  private low: number;
  private high: number;
  /** Whether a block has been freed since the last eviction. Without that, evicting would only thrash. */
  private mayEvict = false;
  /** The most of one range that is mapped at a time. */
  private readonly most: number;
  /** How much of every image's memory is shared. */
  private readonly shared = self.heap.base + self.process.processMemory.geometry.slotBytes;

  constructor(
    private readonly area: GuestRange,
    private readonly sharing: PageSharing,
  ) {
    this.low = area.start;
    this.high = area.end;
    const peers = self.process.processMemory.slots.filter(Boolean).length - 1;
    this.most = Math.max(1, Math.floor((area.end - area.start) / (2 * peers) / ALIAS_UNIT)) * ALIAS_UNIT;
  }

  /** An alias that covers `needed`; and all of `wanted`, which is around it, if that is not too much. */
  cover(image: number, needed: GuestRange, wanted: GuestRange): Alias | undefined {
    const known = this.loose.findLast(covers(image, needed)) ?? this.pinned.find(covers(image, needed));
    if (known !== undefined) return known;
    const { most } = this;
    const slice = { start: needed.start - (needed.start % most), end: roundUp(needed.end, most) };
    const range = this.widen(wanted.end - wanted.start <= most ? wanted : intersection(wanted, slice));
    const bytes = roundUp(range.end - range.start, ALIAS_UNIT);
    if (!this.hasRoom(bytes, this.mayEvict)) return undefined;
    const alias = this.map(image, range, this.low, this.loose);
    if (alias !== undefined) this.low += bytes;
    return alias;
  }

  /** An alias of all of `range` that stays until `unpin`. */
  pin(image: number, range: GuestRange): Alias | undefined {
    const alias = this.pinned.find(covers(image, range)) ?? this.mapPinned(image, this.widen(range));
    if (alias !== undefined) this.pins.set(alias, (this.pins.get(alias) ?? 0) + 1);
    return alias;
  }

  unpin(alias: Alias): void {
    const pins = this.pins.get(alias)! - 1;
    if (pins > 0) return void this.pins.set(alias, pins);
    this.pins.delete(alias);
    self.observer?.unmapped?.(alias.at);
    this.pinned.splice(this.pinned.indexOf(alias), 1);
    this.high = this.pinned.at(-1)?.at ?? this.area.end;
    this.onEvict();
  }

  /** Whether the program has left any addresses for aliases. */
  get usable(): boolean {
    return this.area.start < this.area.end;
  }

  /** The most that could be pinned now, in one piece. */
  get room(): number {
    return Math.max(0, this.high - this.area.start - ALIAS_UNIT);
  }

  /** Where an address of this image's memory really lies. */
  resolve(address: number): [memory: WasmMemory, address: number] {
    const [image, original] = this.original(address);
    return [self.process.memory(image), original];
  }

  /** The image whose pages an address of this image's memory shows, and the address there. */
  original(address: number): [image: number, address: number] {
    const shows = ({ at, start, end }: Alias): boolean => address >= at && address < at + end - start;
    const alias = this.pinned.find(shows) ?? this.loose.find(shows);
    return alias ? [alias.image, address - alias.at + alias.start] : [self.image, address];
  }

  /** The part of the area that the program may have pointers into. */
  get pinnedRange(): GuestRange {
    return { start: this.high, end: this.area.end };
  }

  blockFreed(): void {
    this.mayEvict = true;
  }

  private hasRoom(bytes: number, mayEvict: boolean): boolean {
    if (this.low + bytes <= this.high) return true;
    if (!mayEvict || this.area.start + bytes > this.high) return false;
    this.loose = [];
    this.low = this.area.start;
    this.mayEvict = false;
    this.onEvict();
    return true;
  }

  /** It takes the highest gap that unpinned aliases have left, or else goes below the others. */
  private mapPinned(image: number, range: GuestRange): Alias | undefined {
    const { pinned } = this;
    const bytes = roundUp(range.end - range.start, ALIAS_UNIT);
    const ceiling = (k: number): number => pinned[k - 1]?.at ?? this.area.end;
    const gap = pinned.findIndex(({ at, start, end }, k) => at + end - start + bytes <= ceiling(k));
    if (gap < 0 && !this.hasRoom(bytes, true)) return undefined;
    const alias = this.map(image, range, (gap < 0 ? this.high : ceiling(gap)) - bytes, pinned);
    if (alias !== undefined) self.observer?.mapped?.(image, alias.start, alias.at, alias.end - alias.start);
    pinned.sort((a, b) => b.at - a.at);
    this.high = pinned.at(-1)?.at ?? this.area.end;
    return alias;
  }

  private widen({ start, end }: GuestRange): GuestRange {
    return { start: start - (start % ALIAS_UNIT), end: Math.min(roundUp(end, ALIAS_UNIT), this.shared) };
  }

  private map(image: number, { start, end }: GuestRange, at: number, list: Alias[]): Alias | undefined {
    const original = self.process.memory(image).bytes.subarray(start, end);
    if (!this.sharing.alias(self.memory.bytes.subarray(at, at + end - start), original)) return undefined;
    list.push({ image, start, end, at });
    return list.at(-1);
  }
}

export function intersection(a: GuestRange, b: GuestRange): GuestRange {
  return { start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) };
}

function covers(image: number, { start, end }: GuestRange): (alias: Alias) => boolean {
  return (alias) => alias.image === image && alias.start <= start && end <= alias.end;
}
