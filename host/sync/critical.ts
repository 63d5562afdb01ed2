import { LockOutcome, LockVerb } from "../../transport/shm/lock-state.js";
import { checkBody, checkBodyResult } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import type { Group } from "../teams/group.js";
import { acquireLock, releaseLock } from "./locking.js";

const inside = new Set<Group>();

export function critical<V>(group: Group, body: () => V): V {
  checkBody(body);
  let result: V;
  const entered = inside.has(group);
  try {
    enterCritical(group);
    result = body();
  } finally {
    begin("critical in", group);
    if (!entered && inside.has(group)) leaveCritical(group);
  }
  checkBodyResult(result);
  return result;
}

/** After UNLOCKED_FAILED_IMAGE this image is inside all the same. */
export function enterCritical(group: Group): void {
  if (inside.has(group)) fail("LOCKED", "this image is inside a critical block of this team already");
  const site = group.criticalLock();
  const outcome = acquireLock(site, LockVerb.Exclusive);
  inside.add(group);
  if (outcome === LockOutcome.Inherited) {
    const failed = site.failedHolder;
    fail(
      "UNLOCKED_FAILED_IMAGE",
      `image ${failed} failed inside the block, and may have left its work half done`,
      failed,
    );
  }
}

export function leaveCritical(group: Group): void {
  if (!inside.delete(group)) fail("UNLOCKED", "this image is not inside a critical block of this team");
  releaseLock(group.criticalLock());
}
