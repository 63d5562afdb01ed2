// The locks of passive-target epochs.

import { LockOutcome, LockVerb } from "../../transport/shm/lock-state.js";
import { checkChoice } from "../base/arguments.js";
import { self } from "../rma/image.js";
import { acquireLock, releaseLock, type LockSite } from "../sync/locking.js";
import type { LockMode } from "./options.js";

export function checkMode(mode: LockMode | undefined): LockVerb {
  return checkChoice(mode, "the mode", ["exclusive", "shared"]) === "shared" ? LockVerb.Shared : LockVerb.Exclusive;
}

/** Returns true if the last holder failed. The caller opens its epoch all the same, and then calls `failInherited`. */
export function takeLock(site: LockSite, verb: LockVerb): boolean {
  return acquireLock(site, verb) === LockOutcome.Inherited;
}

/**
 * Lets go even if an earlier put turns out to have failed. The release follows the puts on their connection, so only
 * where the target may have refused one (`confirm`) is it worth waiting for them first.
 */
export function leaveLock(site: LockSite, confirm: boolean): void {
  try {
    if (confirm) self.endpoint.quiet(site.segment.image);
    self.endpoint.fence(site.segment.image);
  } finally {
    releaseLock(site);
  }
}
