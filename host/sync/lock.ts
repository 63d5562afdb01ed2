import { lockBytes, LockOutcome, LockVerb } from "../../transport/shm/lock-state.js";
import { begin, fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";
import { acquireLock, failInherited, nameLock, releaseLock, type LockSite } from "./locking.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** A lock on each image of a team. Waiters get it in the order in which they asked. */
export class CoLock extends TeamObject {
  private readonly held = new HeldLocks();

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "lock", lockBytes(self.images), options);
  }

  /** If the last holder failed, this takes the lock and then throws UNLOCKED_FAILED_IMAGE. */
  acquire(image: number): void {
    begin("acquire of", this);
    this.held.take(image, this.site(image), LockVerb.Exclusive);
  }

  /** Returns false, at once, if another image has the lock. */
  tryAcquire(image: number): boolean {
    begin("tryAcquire of", this);
    return this.held.take(image, this.site(image), LockVerb.TryExclusive);
  }

  /** Takes effect after this image's earlier puts. */
  release(image: number): void {
    begin("release of", this);
    this.held.release(image, this.site(image));
  }

  private site(image: number): LockSite {
    const target = this.block.target(image);
    target.check();
    return { segment: target.segment, offset: 0, indexOf: (member) => this.block.group.indexOf(member) };
  }
}

/** The exclusive locks that this image holds, by any key, and Fortran's errors for their misuse. */
export class HeldLocks {
  private readonly keys = new Set<number>();

  take(key: number, site: LockSite, verb: LockVerb): boolean {
    if (this.keys.has(key)) fail("LOCKED", `this image already holds ${nameLock(site)}`);
    const outcome = acquireLock(site, verb);
    if (outcome === LockOutcome.Waiting) return false;
    this.keys.add(key);
    if (outcome === LockOutcome.Inherited) failInherited(site);
    return true;
  }

  release(key: number, site: LockSite): void {
    const { outcome, holder } = releaseLock(site);
    this.keys.delete(key);
    if (outcome === LockOutcome.Released) return;
    if (holder < 0) fail("UNLOCKED", `nobody holds ${nameLock(site)}`);
    fail("LOCKED_OTHER_IMAGE", `image ${site.indexOf(holder)} holds ${nameLock(site)}`, site.indexOf(holder));
  }
}
