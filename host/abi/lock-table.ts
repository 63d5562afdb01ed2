// A lock's state grows with the number of images, and a guest's lock variable cannot. So the variable's address is
// only a key, in a hash table on its image that holds the states.
//
// An entry is its key, a count of pins, and then the state. An image pins a lock's entry and all that it passed on the
// way. So an entry without pins is free, and no lock lies beyond it.

import { imageName } from "../../transport/memory/image-names.js";
import { isHeldBy, lockBytes } from "../../transport/shm/lock-state.js";
import { GRANULE, roundUp } from "../../transport/shm/process-memory.js";
import { AtomicOp, TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { atomic } from "../rma/element.js";
import { hidingFailure, self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { QueueLock } from "../sync/queue-lock.js";
import { world } from "../teams/world.js";
import { LOCK_TABLE_BYTES } from "./memory-map.js";
import { plans } from "./plans.js";

const HEAD_BYTES = 8;
const PIN = 1n << 32n;

export class LockTable {
  private readonly entryBytes = roundUp(HEAD_BYTES + lockBytes(self.images), GRANULE);
  private readonly entries = 1 << Math.log2(LOCK_TABLE_BYTES / this.entryBytes);
  /** How many free locks this image keeps pinned, so that to take one again costs one message. */
  private readonly spare = Math.ceil(this.entries / self.images / 16);
  private readonly known = new Map<number, { lock: QueueLock; pinned: number[] }>();
  private sweepAt = this.spare;

  /** `start` is the table's address on every image. */
  constructor(private readonly start: number) {}

  find(target: Target, address: number): QueueLock {
    const key = target.image * 2 ** 32 + address;
    if (!this.known.has(key)) {
      if (this.known.size >= this.sweepAt) this.sweep();
      const pinned = this.search(target, address);
      this.known.set(key, { lock: new QueueLock(target, pinned.at(-1)! + HEAD_BYTES, world), pinned });
    }
    return refreshed(this.known.get(key)!.lock);
  }

  private search(target: Target, address: number): number[] {
    // An odd step visits every entry. Neighbouring variables start at neighbouring entries, to touch few pages.
    const step = (Math.imul(address, 0x9e3779b1) >>> 12) | 1;
    const pinned: number[] = [];
    for (let entry = address >>> 2; pinned.length < this.entries; entry += step) {
      entry &= this.entries - 1;
      pinned.push(this.start + entry * this.entryBytes);
      if (pin(target, pinned.at(-1)!, BigInt(address))) return pinned;
    }
    unpin(target, pinned);
    return fail("OUT_OF_MEMORY", `${imageName(target.image)} has ${this.entries} locks in use, and no room for more`);
  }

  private sweep(): void {
    plans?.forget();
    for (const [key, { lock, pinned }] of this.known) {
      if (refreshed(lock).held) continue;
      this.known.delete(key);
      unpin(lock.target, pinned);
    }
    this.sweepAt = this.known.size + Math.max(this.spare, this.known.size >>> 4);
  }
}

/** The program may have taken or released a lock in Wasm, by its plan. */
function refreshed(lock: QueueLock): QueueLock {
  const { memory, address } = lock.target.segment;
  if (plans !== undefined && memory !== null && lock.target.usable) {
    lock.held = isHeldBy(memory.words, address + lock.offset, self.image);
  }
  return lock;
}

/** Returns whether the entry has that key, which a free one is given. */
function pin(target: Target, at: number, key: bigint): boolean {
  for (let seen = 0n; ;) {
    const head = (seen < PIN ? key : seen) + PIN;
    const found = atomic(target, AtomicOp.CompareExchange, TypeCode.U64, at, head, seen) as bigint;
    if (found === seen) return head % PIN === key;
    seen = found;
  }
}

function unpin(target: Target, entries: number[]): void {
  // After a failure the table has gone with its image, and the call under way is about another lock.
  hidingFailure(() => entries.forEach((at) => atomic(target, AtomicOp.Add, TypeCode.I64, at, -PIN, 0n)));
}
