// A lock's state grows with the number of images, and a guest's lock variable cannot. So the variable's address is
// only a key, in a hash table on its image that holds the states.

import { lockBytes, LockVerb } from "../../transport/shm/lock-state.js";
import { GRANULE, roundUp } from "../../transport/shm/process-memory.js";
import { AtomicOp, TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import { atomic } from "../rma/element.js";
import type { Target } from "../rma/target.js";
import { criticalLock } from "../sync/lock.js";
import { QueueLock } from "../sync/queue-lock.js";
import { world } from "../teams/world.js";
import type { Context } from "./context.js";
import { LOCK_TABLE_BYTES, OPERAND_BYTES } from "./memory-map.js";

/** An entry is its key, which is 0 until some image claims it, and then the state. */
const KEY_BYTES = 4;

export function lockImports(context: Context) {
  const { pointers } = context;
  const table = pointers.gap + OPERAND_BYTES;
  const entryBytes = roundUp(KEY_BYTES + lockBytes(self.images), GRANULE);
  const entries = 1 << Math.log2(LOCK_TABLE_BYTES / entryBytes);
  const locks = new Map<number, QueueLock>();

  function claim(target: Target, address: number): number {
    // An odd step visits every entry. Neighbouring variables start at neighbouring entries, to touch few pages.
    const step = (Math.imul(address, 0x9e3779b1) >>> 12) | 1;
    for (let tried = 0, entry = address >>> 2; tried < entries; tried++, entry += step) {
      entry &= entries - 1;
      const at = table + entry * entryBytes;
      const key = atomic(target, AtomicOp.CompareExchange, TypeCode.U32, at, address, 0);
      if (key === 0 || key === address) return at + KEY_BYTES;
    }
    return fail("OUT_OF_MEMORY", `image ${target.image} has locks at ${entries} addresses, and no room for more`);
  }

  function find(image: number, variable: number): QueueLock {
    const target = context.target(image);
    const address = pointers.remote(image, variable, 1, "the lock variable");
    const key = image * 2 ** 32 + address;
    if (!locks.has(key)) locks.set(key, new QueueLock(target, claim(target, address), world));
    return locks.get(key)!;
  }

  return context.fallible({
    lock: (image, variable) => void find(image, variable).acquire(LockVerb.Exclusive),
    try_lock: (image, variable) => Number(find(image, variable).acquire(LockVerb.TryExclusive)),
    unlock: (image, variable) => find(image, variable).release(),
    critical: (team) => void criticalLock(context.team("critical in", team)).acquire(LockVerb.Exclusive),
    end_critical(team) {
      const lock = criticalLock(context.team("end_critical in", team));
      if (!lock.held) fail("UNLOCKED", "this image is not inside a critical block of this team");
      lock.release();
    },
  });
}
