// The JavaScript half of assembly/guest-access.ts: it fills that module's table with what the memory map allows.

import { AliasRange, AliasRow, AliasTable } from "../../assembly/alias-table.js";
import { AtomicOp, SIZE } from "../../transport/memory/types.js";
import { STRIPE_LOCK_BYTES } from "../../transport/memory/wasm-memory.js";
import { PAGE, roundUp } from "../../transport/shm/process-memory.js";
import { isAtomic } from "../rma/element.js";
import type { ImageHost } from "../rma/host.js";
import { self } from "../rma/image.js";
import { world } from "../teams/world.js";
import { ALIAS_UNIT, Aliases, intersection, type PageSharing } from "./aliases.js";
import type { Context } from "./context.js";
import type { Imports } from "./signatures.js";

/** What a platform on which pages can be shared supplies. */
export interface DirectAccess extends PageSharing {
  readonly module: WebAssembly.Module;
}

/** The imports that the module has. */
type Access = Pick<Imports, "put" | "get" | "start_get" | "put_section" | "get_section" | "atomic" | "flush">;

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

/** For a guest whose accesses no observer watches. `extraBytes` end its memory, and hold the table and the aliases. */
export function directImports(
  context: Context,
  slow: Access,
  { module, ...sharing }: DirectAccess,
  extraBytes: number,
) {
  const { pointers } = context;
  const { memory, process, image: me, images } = self;
  const { words } = memory;
  const end = memory.bytes.length;
  const table = end - extraBytes;
  const start = Math.min(end, roundUp(table + aliasTableBytes(images), ALIAS_UNIT));
  const aliases = new Aliases({ start, end: Math.max(start, end - (end % ALIAS_UNIT)) }, sharing);
  const rowOf = (image: number): number => (table + AliasTable.Rows + image * AliasRow.Bytes) / 4;
  const near = world.images.filter((image) => process.has(image));

  const forget = (): void => {
    for (const image of near) words.fill(0, rowOf(image), rowOf(image) + (AliasRow.Ranges + AliasRange.Bytes) / 4);
  };
  aliases.onEvict = forget;
  pointers.onChange = (freed) => (forget(), freed && aliases.blockFreed());
  pointers.aliased = () => aliases.pinnedRange;
  for (const image of world.images) words[rowOf(image) + AliasRow.Far / 4] = Number(!process.has(image));
  SIZE.forEach((_, type) => {
    for (let op = 0; op <= AtomicOp.CompareExchange; op++) {
      memory.bytes[table + AliasTable.Atomics + 8 * type + op] = Number(isAtomic(op, type));
    }
  });

  function admit(image: number, pointer: number, size: number): boolean {
    context.join();
    const needed = { start: pointer >>> 0, end: (pointer >>> 0) + (size >>> 0) };
    const allowed = size === 0 ? null : pointers.rangeAround(image, needed.start, needed.end);
    // An operand in an alias could overlap the other one.
    if (allowed === null || allowed.start >= table) return false;
    const alias = image === me ? { ...allowed, at: allowed.start } : aliases.cover(image, needed, allowed);
    if (alias === undefined) return false;
    const range = intersection(allowed, alias);
    const first = rowOf(image) + AliasRow.Ranges / 4;
    const last = rowOf(image) + (AliasRow.Bytes - AliasRange.Bytes) / 4;
    words.copyWithin(first + AliasRange.Bytes / 4, first, last - AliasRange.Bytes / 4);
    words.set([range.start, range.end - range.start, alias.at + range.start - alias.start], first);
    return true;
  }

  function admitLocks(image: number): boolean {
    const locks = process.stripeLocks(image);
    const range = { start: locks, end: locks + STRIPE_LOCK_BYTES };
    const alias = image === me ? { ...range, at: locks } : aliases.cover(image, range, range);
    if (alias !== undefined) words[rowOf(image) + AliasRow.Locks / 4] = alias.at + locks - alias.start;
    return alias !== undefined;
  }

  // Threads sleep on an address, and not on a page, so they must all use the original's.
  const original = (mutex: number): [Int32Array, number] => {
    const [home, address] = aliases.resolve(mutex >>> 0);
    return [home.words, address >>> 2];
  };
  const { exports } = new WebAssembly.Instance(module, {
    env: { memory: memory.wasm },
    locks: {
      owner: process.mutexes.owner,
      sleep: (mutex: number, state: number) => process.mutexes.sleep(...original(mutex), state),
      wake: (mutex: number) => process.mutexes.wake(...original(mutex)),
    },
    "guest-host": {
      ...slow,
      update: slow.atomic,
      admit,
      admitLocks,
      image: me,
      images,
      ownStart: pointers.first,
      ownEnd: pointers.gap,
      table,
      failures: process.failureFlag(me),
      completesAtOnce: Number(near.length === images && globalThis.process.arch === "x64"),
    },
  });
  const { update: atomic, ...others } = exports as Record<string, Imports["put"]>;

  const sharesAll = near.length === images && start < end;
  return {
    ...others,
    atomic,
    ...context.plain({
      shares_memory: () => Number(sharesAll),
      pointer_to(image, pointer, size) {
        const address = pointer >>> 0;
        const needed = { start: address, end: address + Math.max(1, size >>> 0) };
        const allowed = process.has(world.member(image)) && pointers.rangeAround(image, needed.start, needed.end);
        if (!allowed || image === me) return allowed ? address : 0;
        const alias = aliases.pin(image, allowed.start < pointers.gap ? needed : allowed);
        return alias === undefined ? 0 : alias.at + address - alias.start;
      },
    }),
  };
}
