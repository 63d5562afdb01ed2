// The JavaScript half of assembly/guest-memory.ts: it fills that file's table with what the memory map allows.

import { AliasRange, AliasRow, AliasTable, Plan, PlanKind } from "../../assembly/alias-table.js";
import { Port } from "../../assembly/port.js";
import { AtomicOp, SIZE } from "../../transport/memory/types.js";
import { lockBytes } from "../../transport/shm/lock-state.js";
import { PAGE, roundUp } from "../../transport/shm/process-memory.js";
import { isAtomic } from "../rma/element.js";
import type { ImageHost } from "../rma/host.js";
import { self } from "../rma/image.js";
import { staysInKernels } from "../rma/quick.js";
import { world } from "../teams/world.js";
import { ownPointer } from "./access.js";
import { ALIAS_UNIT, Aliases, intersection, type PageSharing } from "./aliases.js";
import type { Context } from "./context.js";
import { forgettingPlans, plans, startPlans, type SlotFor } from "./plans.js";
import type { Imports } from "./signatures.js";
import { syncingImages } from "./sync.js";

/** What a platform on which pages can be shared supplies. */
export interface MappedAccess extends PageSharing {
  readonly module: WebAssembly.Module;
}

/** The ports may take this share of the addresses that there are for aliases. */
const PORTS_SHARE = 1 / 4;

export function aliasTableBytes(images: number): number {
  return roundUp(AliasTable.Rows + images * AliasRow.Bytes, PAGE);
}

/** Lets the other images alias this one's memory, from `first` on. Nothing may have been written there. */
export function shareMemory({ processMemory, image }: ImageHost, first: number, sharing: PageSharing): boolean {
  const { slots, memories, geometry, peers } = processMemory;
  // Between processes it is shared already.
  if (peers !== undefined || slots.filter(Boolean).length === 1) return false;
  const { memory, base } = slots[image]!;
  const start = first - (first % ALIAS_UNIT);
  return sharing.share(new Uint8Array(memories[memory].memory.buffer, start, base + geometry.slotBytes - start));
}

/** Present for a guest where pages can be shared. */
export let directMemory: DirectMemory | undefined;

/** The table and the aliases by which Wasm code reaches other images without calling JavaScript. */
export class DirectMemory {
  readonly aliases: Aliases;
  /** Whether there are addresses for the pages of every image. */
  readonly sharesAll: boolean;
  /** Where the ports of all the images lie in this memory, or 0. */
  readonly ports: number;
  readonly table: number;
  private readonly near = world.images.filter((image) => self.process.has(image));

  /** `extraBytes` end the guest's memory, and hold the table and the aliases. */
  constructor(
    private readonly context: Context,
    sharing: PageSharing,
    extraBytes: number,
  ) {
    const { pointers } = context;
    const { memory, process, images } = self;
    const end = memory.bytes.length;
    this.table = end - extraBytes;
    let start = Math.min(end, roundUp(this.table + aliasTableBytes(images), ALIAS_UNIT));
    const portsFit = staysInKernels() && images * Port.Bytes <= PORTS_SHARE * (end - start);
    this.ports = portsFit && mapPorts(start, sharing) ? start : 0;
    if (this.ports !== 0) start += images * Port.Bytes;
    this.aliases = new Aliases({ start, end: Math.max(start, end - (end % ALIAS_UNIT)) }, sharing);
    this.sharesAll = this.near.length === images && start < end;
    this.aliases.onEvict = () => (this.forget(), plans?.forget());
    pointers.onChange = (freed) => {
      this.forget();
      if (!freed) return;
      this.aliases.blockFreed();
      plans?.forget();
    };
    pointers.aliased = () => this.aliases.pinnedRange;
    for (const image of world.images) memory.words[this.rowOf(image) + AliasRow.Far / 4] = Number(!process.has(image));
    SIZE.forEach((_, type) => {
      for (let op = 0; op <= AtomicOp.CompareExchange; op++) {
        memory.bytes[this.table + AliasTable.Atomics + 8 * type + op] = Number(isAtomic(op, type));
      }
    });
  }

  /** For a module that builds on assembly/guest-memory.ts. `imports` are its others. */
  instantiate(module: WebAssembly.Module, imports: WebAssembly.Imports): WebAssembly.Exports {
    const { ports } = this;
    const { pointers } = this.context;
    const { memory, process, endpoint, system, image, images } = self;
    const { geometry } = process.processMemory;
    const fromLocks = geometry.system - geometry.stripeLocks;
    return new WebAssembly.Instance(module, {
      ...imports,
      env: { memory: memory.wasm },
      locks: {
        owner: process.mutexes.owner,
        sleep: (mutex: number, state: number) => process.mutexes.sleep(...this.original(mutex), state),
        wake: (mutex: number) => process.mutexes.wake(...this.original(mutex)),
      },
      patience: {
        linger: (round: number) => !self.outstanding?.hasWork() && endpoint.linger(round),
        wakeWriters: () => endpoint.wakeWriters(),
      },
      "guest-host": {
        ...imports["guest-host"],
        reduceStep: memory.kernels.reduceStep,
        ports,
        port: ports && ports + image * Port.Bytes,
        pairs: fromLocks + system.pairs,
        consumed: fromLocks + system.consumed,
        admit: this.admit,
        admitLocks: this.admitLocks,
        image,
        images,
        ownStart: pointers.first,
        ownEnd: pointers.gap,
        table: this.table,
        failures: process.failureFlag(image),
        completesAtOnce: Number(this.near.length === images && globalThis.process.arch === "x64"),
      },
    }).exports;
  }

  /** Where some bytes of an image lie in this memory from now on, or 0. */
  pointerTo(image: number, address: number, bytes: number): number {
    const { pointers } = this.context;
    if (image === self.image) return ownPointer(pointers, address, bytes);
    const needed = { start: address, end: address + bytes };
    const allowed = self.process.has(image) && pointers.rangeAround(image, needed.start, needed.end);
    if (!allowed) return 0;
    const alias = this.aliases.pin(image, allowed.start < pointers.gap ? needed : allowed);
    return alias === undefined ? 0 : alias.at + address - alias.start;
  }

  /** Makes the plan for a lock whose state lies at `state` on its image. */
  keepLock(image: number, variable: number, state: number): void {
    if (plans === undefined || !this.admitLocks(image)) return;
    const at = this.reach(image, state, lockBytes(self.images));
    if (at !== 0) plans.set(plans.open([PlanKind.Lock, image, variable]), Plan.Address, at);
  }

  private readonly admit = (image: number, pointer: number, size: number): boolean => {
    const { words } = self.memory;
    this.context.join();
    const needed = { start: pointer >>> 0, end: (pointer >>> 0) + (size >>> 0) };
    const allowed = size === 0 ? null : this.context.pointers.rangeAround(image, needed.start, needed.end);
    // An operand in an alias could overlap the other one.
    if (allowed === null || allowed.start >= this.table) return false;
    const alias = image === self.image ? { ...allowed, at: allowed.start } : this.aliases.cover(image, needed, allowed);
    if (alias === undefined) return false;
    const range = intersection(allowed, alias);
    const first = this.rowOf(image) + AliasRow.Ranges / 4;
    const last = this.rowOf(image) + (AliasRow.Bytes - AliasRange.Bytes) / 4;
    words.copyWithin(first + AliasRange.Bytes / 4, first, last - AliasRange.Bytes / 4);
    words.set([range.start, range.end - range.start, alias.at + range.start - alias.start], first);
    return true;
  };

  /** The system segment follows the stripe locks, and is mapped with them. */
  private readonly admitLocks = (image: number): boolean => {
    const { stripeLocks, heapTree } = self.process.processMemory.geometry;
    const locks = this.reach(image, self.process.stripeLocks(image), heapTree - stripeLocks);
    self.memory.words[this.rowOf(image) + AliasRow.Locks / 4] = locks;
    return locks !== 0;
  };

  /** Where some of the runtime's own bytes of an image lie in this memory, until the table is emptied; or 0. */
  private reach(image: number, address: number, bytes: number): number {
    if (image === self.image) return address;
    const range = { start: address, end: address + bytes };
    const alias = this.aliases.cover(image, range, range);
    return alias === undefined ? 0 : alias.at + address - alias.start;
  }

  private forget(): void {
    for (const row of this.near.map((image) => this.rowOf(image))) {
      self.memory.words.fill(0, row, row + (AliasRow.Ranges + AliasRange.Bytes) / 4);
    }
  }

  /** In words. */
  private rowOf(image: number): number {
    return (this.table + AliasTable.Rows + image * AliasRow.Bytes) / 4;
  }

  /** Threads sleep on an address, and not on a page, so they must all use the original's. */
  private original(word: number): [Int32Array, number] {
    const { common } = self.process;
    const offset = (word >>> 0) - this.ports;
    const inPorts = this.ports !== 0 && offset >= 0 && offset < self.images * Port.Bytes;
    const [home, address] = inPorts ? [common, self.process.slot(0).port + offset] : this.aliases.resolve(word >>> 0);
    return [home.words, address >>> 2];
  }
}

/** Between processes each port is a mapping of its own, and an alias cannot span two. */
function mapPorts(at: number, sharing: PageSharing): boolean {
  const { memory, process, images } = self;
  const bytes = (process.processMemory.peers === undefined ? images : 1) * Port.Bytes;
  const pages = (bytesOf: Uint8Array, start: number): Uint8Array => bytesOf.subarray(start, start + bytes);
  for (let done = 0; done < images * Port.Bytes; done += bytes) {
    if (!sharing.alias(pages(memory.bytes, at + done), pages(process.common.bytes, process.slot(0).port + done)))
      return false;
  }
  return true;
}

/** Gives imports to take the place of some of `slow`, which they call for all but the common cases. */
export function directImports(context: Context, slow: Imports, access: MappedAccess, extraBytes: number) {
  const direct = (directMemory = new DirectMemory(context, access, extraBytes));
  const { sync_images: await_images } = context.fallible({ sync_images: syncingImages(context, true) });
  const exports = direct.instantiate(access.module, { "guest-host": { ...slow, update: slow.atomic, await_images } });
  const { update: atomic, slotFor, ...others } = exports as Record<string, Imports["put"]>;
  if (direct.ports !== 0) startPlans(direct.table, direct.ports - self.process.slot(0).port, slotFor as SlotFor);
  return {
    // An observer must see every transfer.
    ...(self.observer === null && { ...others, atomic }),
    // These change what a team's handle stands for.
    change_team: forgettingPlans(slow.change_team),
    end_team: forgettingPlans(slow.end_team),
    free_team: forgettingPlans(slow.free_team),
    ...context.plain({
      shares_memory: () => Number(direct.sharesAll),
      pointer_to: (image, pointer, size) =>
        direct.pointerTo(world.member(image), pointer >>> 0, Math.max(1, size >>> 0)),
    }),
  };
}
