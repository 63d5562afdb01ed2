import { LockOutcome, LockVerb } from "../../transport/lock-state.js";
import { checkBody, checkBodyResult } from "../image/arguments.js";
import { begin, fail } from "../image/call.js";
import type { Group } from "../teams/group.js";
import { acquireLock, releaseLock } from "./locking.js";

const inside = new Set<Group>();

export function critical<V>(group: Group, body: () => V): V {
  checkBody(body);
  if (inside.has(group)) fail("LOCKED", "this image is inside a critical block of this team already");
  const site = group.criticalLock();
  const outcome = acquireLock(site, LockVerb.Exclusive);
  inside.add(group);
  let result: V;
  try {
    if (outcome === LockOutcome.Inherited) {
      fail("UNLOCKED_FAILED_IMAGE", "an image failed inside the block, and may have left its work half done");
    }
    result = body();
  } finally {
    inside.delete(group);
    begin("critical in", group);
    releaseLock(site);
  }
  checkBodyResult(result);
  return result;
}
