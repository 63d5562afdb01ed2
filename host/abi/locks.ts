import { LockVerb } from "../../transport/shm/lock-state.js";
import { fail } from "../base/call.js";
import { criticalLock } from "../sync/lock.js";
import type { Context } from "./context.js";
import { directMemory } from "./direct-access.js";
import { LockTable } from "./lock-table.js";
import { OPERAND_BYTES } from "./memory-map.js";

export function lockImports(context: Context) {
  const { pointers } = context;
  const table = new LockTable(pointers.gap + OPERAND_BYTES);
  const find = (image: number, variable: number) => {
    const lock = table.find(context.target(image), pointers.remote(image, variable, 1, "the lock variable"));
    directMemory?.keepLock(image, variable, lock.offset);
    return lock;
  };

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
