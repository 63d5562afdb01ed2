import { lockBytes, LockOutcome, LockVerb } from "../../transport/lock-state.js";
import { begin, fail } from "../image/call.js";
import { self } from "../image/image.js";
import type { Group } from "../teams/group.js";
import { acquireLock, releaseLock, type LockSite } from "./locking.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** A lock on each image of a team. Waiters get it in the order in which they asked. */
export class CoLock extends TeamObject {
  private readonly held = new Set<number>();

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "lock", lockBytes(self.images), options);
  }

  /** If the last holder failed, this takes the lock and then throws UNLOCKED_FAILED_IMAGE. */
  acquire(image: number): void {
    begin("acquire of", this);
    this.take(image, LockVerb.Exclusive);
  }

  /** Returns false, at once, if another image has the lock. */
  tryAcquire(image: number): boolean {
    begin("tryAcquire of", this);
    return this.take(image, LockVerb.TryExclusive);
  }

  /** Takes effect after this image's earlier puts. */
  release(image: number): void {
    begin("release of", this);
    const site = this.site(image);
    const { outcome, holder } = releaseLock(site);
    this.held.delete(image);
    if (outcome === LockOutcome.Released) return;
    if (holder < 0) fail("UNLOCKED", `nobody holds the lock on image ${image}`);
    fail("LOCKED_OTHER_IMAGE", `image ${site.indexOf(holder)} holds the lock on image ${image}`, site.indexOf(holder));
  }

  private take(image: number, verb: LockVerb): boolean {
    const site = this.site(image);
    if (this.held.has(image)) fail("LOCKED", `this image already holds the lock on image ${image}`);
    const outcome = acquireLock(site, verb);
    if (outcome === LockOutcome.Waiting) return false;
    this.held.add(image);
    if (outcome === LockOutcome.Inherited) {
      fail("UNLOCKED_FAILED_IMAGE", `the holder of the lock on image ${image} has failed; this image holds it now`);
    }
    return true;
  }

  private site(image: number): LockSite {
    const target = this.block.target(image);
    target.check();
    return { place: target.place, offset: 0, indexOf: (member) => this.block.group.indexOf(member) };
  }
}
