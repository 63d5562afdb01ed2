import { lockBytes, LockVerb } from "../../transport/shm/lock-state.js";
import { begin } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";
import { QueueLock } from "./queue-lock.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** A lock on each image of a team. Waiters get it in the order in which they asked. */
export class CoLock extends TeamObject {
  private readonly locks: (QueueLock | undefined)[] = [];

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "lock", lockBytes(self.images), options);
  }

  /** If the last holder failed, this takes the lock and then throws UNLOCKED_FAILED_IMAGE. */
  acquire(image: number): void {
    this.on("acquire of", image, arguments[1]).acquire(LockVerb.Exclusive);
  }

  /** Returns false, at once, if another image has the lock. */
  tryAcquire(image: number): boolean {
    return this.on("tryAcquire of", image, arguments[1]).acquire(LockVerb.TryExclusive);
  }

  /** Takes effect after this image's earlier puts. */
  release(image: number): void {
    this.on("release of", image, arguments[1]).release();
  }

  /** @internal The call's journal has released its locks. */
  protected reset(): void {}

  private on(verb: string, image: number, extra: unknown): QueueLock {
    begin(verb, this, extra);
    const target = this.block.target(image);
    target.check();
    return (this.locks[image] ??= new QueueLock(target, 0, this.block.group));
  }
}

const criticalLocks = new WeakMap<Group, QueueLock>();

/** @internal The one lock that each team has. */
export function criticalLock(group: Group): QueueLock {
  if (!criticalLocks.has(group)) {
    criticalLocks.set(group, new QueueLock(...group.lockSite(), group, "the team's critical block"));
  }
  return criticalLocks.get(group)!;
}
