import { imageName } from "../../transport/memory/image-names.js";
import { fail } from "../base/call.js";
import { fence, quiet } from "../rma/order.js";
import type { QueueLock } from "../sync/queue-lock.js";
import { refuseFreed, type Guard } from "../rma/target.js";

/** The targets that this image's epochs let it reach. Sections look at a word for their target, so they can be kept. */
export class AccessEpoch {
  private everyTarget = false;
  private readonly opened = new Set<number>();
  private readonly guards = new Map<number, Guard>();
  /** Throws the error that says why no epoch can give access any more. */
  private revoked: (() => never) | null = null;

  /** `openers` names the calls that open an epoch. */
  constructor(private readonly openers: string) {}

  /** The first call for a target may say where its word lies, so that Wasm code can read it. */
  guard(index: number, word?: Int32Array): Guard {
    let guard = this.guards.get(index);
    if (guard === undefined) {
      guard = { words: word ?? new Int32Array(1), at: 0, value: 1, refuse: () => this.refuse(index) };
      guard.words[0] = Number(this.allows(index));
      this.guards.set(index, guard);
    }
    return guard;
  }

  get anyOpen(): boolean {
    return this.everyTarget || this.opened.size > 0;
  }

  /** With no index, throws unless some target is open. */
  check(index?: number): void {
    if (index === undefined ? !this.anyOpen : !this.allows(index)) this.refuse(index);
  }

  set(index: number, open: boolean): void {
    if (open) this.opened.add(index);
    else this.opened.delete(index);
    const guard = this.guards.get(index);
    if (guard !== undefined) guard.words[0] = Number(this.allows(index));
  }

  setAll(open: boolean): void {
    if (open === this.everyTarget) return;
    this.everyTarget = open;
    for (const [index, { words }] of this.guards) words[0] = Number(this.allows(index));
  }

  /** Refuses every access from now on. */
  revoke(refuse = refuseFreed): void {
    this.revoked = refuse;
    for (const { words } of this.guards.values()) words[0] = 0;
  }

  private allows(index: number): boolean {
    return this.revoked === null && (this.everyTarget || this.opened.has(index));
  }

  private refuse(index: number | undefined): never {
    this.revoked?.();
    const where = index === undefined ? "" : ` on ${imageName(index)}`;
    return fail("NO_EPOCH", `no access epoch is open${where}: open one with ${this.openers}`);
  }
}

/**
 * Ends a passive-target epoch, even if an earlier put turns out to have failed. The release follows the puts on their
 * connection, so only where the target may have refused one (`confirm`) is it worth waiting for them first.
 */
export function unlockEpoch(lock: QueueLock, confirm: boolean): void {
  try {
    if (confirm) quiet(lock.target.image);
    fence(lock.target.image);
  } finally {
    lock.release();
  }
}

export function failNesting(state: string, closer: string): never {
  return fail("NO_EPOCH", `these epochs do not nest: ${state}; end it with ${closer}`);
}

export function failUnopened(opener: string): never {
  return fail("NO_EPOCH", `there is no epoch to end: it needs an earlier ${opener}`);
}
