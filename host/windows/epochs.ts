// MPI-3's epochs on a window that a team has made, for any front end. The caller has checked each argument by itself.

import { imageName, naming } from "../../transport/memory/image-names.js";
import { Status } from "../../transport/shm/control.js";
import { lockBytes, LockVerb } from "../../transport/shm/lock-state.js";
import { fail, protect } from "../base/call.js";
import { nameImages } from "../base/phrases.js";
import { Signature } from "../collectives/signature.js";
import { checkMayWait } from "../rma/abort.js";
import { failEnded, hidingFailure, self } from "../rma/image.js";
import { ALL_IMAGES, quiet } from "../rma/order.js";
import { PairCounters } from "../rma/signal.js";
import { QueueLock } from "../sync/queue-lock.js";
import type { Group, Owned } from "../teams/group.js";
import type { Symmetric } from "../teams/symmetric.js";
import { AccessEpoch, failNesting, failUnopened, unlockEpoch } from "./access-epoch.js";
import { HANDS_OFF, Pass, type WindowMirror, type Passes } from "./mirror.js";

/** What a front end calls each operation, for errors. */
export type EpochCalls = Readonly<
  Record<"fence" | "post" | "wait" | "start" | "complete" | "lock" | "unlock" | "lockAll" | "unlockAll", string>
>;

/**
 * An image has one access epoch at a time: from a fence, `start` or `lockAll`, or a lock on each of several targets. A
 * fence's epoch ends when one of another kind opens. An `index` is a number in the team, and an `image` one in the world.
 */
export class Epochs {
  /** Gives the guards that make a target usable during an epoch alone. */
  readonly access: AccessEpoch;
  /** This image's parts in the separate model. */
  readonly mirrors = new Set<WindowMirror>();
  /** What is freed with the window. */
  readonly owned: Owned[];
  readonly group: Group;
  private readonly fenceSignature: Signature;
  private readonly posts: PairCounters;
  private readonly completions: PairCounters;

  private fencePasses = HANDS_OFF;
  /** World images. */
  private started: readonly number[] | null = null;
  private posted: readonly number[] | null = null;
  /** By index. Null stands for an epoch whose lock the program has promised not to need. */
  private readonly locked = new Map<number, QueueLock | null>();
  private readonly locks: (QueueLock | undefined)[] = [];
  private lockedAll = false;
  /** Of the epoch that `post`, `lockAll` or a lock of this image opened; those exclude one another. */
  private ownPasses = HANDS_OFF;

  /** `block` is new, and has `Epochs.bytes()`. `detachable` says that a target may refuse a put. */
  constructor(
    readonly block: Symmetric,
    private readonly calls: EpochCalls,
    private readonly detachable: boolean,
  ) {
    const group = (this.group = block.group);
    const counters = lockBytes(self.images);
    const targetOn = (image: number) => block.target(group.indexOf(image));
    this.access = new AccessEpoch(`${calls.fence}, ${calls.start}, ${calls.lock} or ${calls.lockAll}`);
    this.owned = [block];
    this.fenceSignature = new Signature(`${calls.fence} of the window at offset ${block.offset}`);
    this.posts = new PairCounters(targetOn, counters, " to post");
    this.completions = new PairCounters(targetOn, counters + PairCounters.bytes(), " to complete");
    block.onClose = () => this.access.revoke();
  }

  /** Each image has a lock, and counts the posts and the completions of every other. */
  static bytes(): number {
    return lockBytes(self.images) + 2 * PairCounters.bytes();
  }

  /** Whether an epoch of `lock` or `lockAll` is open. */
  get passive(): boolean {
    return this.locked.size > 0;
  }

  /** Whether an access can only be in the epoch of a fence. */
  get fenced(): boolean {
    return !this.passive && this.started === null;
  }

  /** Whether no epoch of any kind is open. */
  get idle(): boolean {
    return !this.access.anyOpen && this.started === null && this.posted === null;
  }

  /** Collective. Completes every image's transfers, and with `opens` opens an epoch on all images. */
  fence(passes: Passes, opens = true): void {
    this.checkIdle();
    this.reconcile((this.fencePasses.closing | passes.opening) & Pass.Publish);
    this.group.syncThen(this.fenceSignature, () => {
      this.fencePasses = passes;
      this.access.setAll(opens);
      this.reconcile(passes.opening & Pass.Refresh);
    });
  }

  /** Exposes this image's part to these origins, until `wait`. */
  post(images: readonly number[], passes: Passes): void {
    this.checkUnexposed();
    if (this.locked.has(this.group.index)) {
      failNesting(
        `this ${naming.noun} has locked its own part`,
        this.lockedAll ? this.calls.unlockAll : this.calls.unlock,
      );
    }
    this.openOwn(passes);
    this.posts.post(images);
    this.access.setAll(false);
    this.posted = images;
  }

  /** Waits until each target has posted to this image, and opens an epoch on them. */
  start(images: readonly number[]): void {
    this.checkNoAccess();
    checkMayWait();
    this.posts.wait(images, this.group.images);
    this.posts.consume(images);
    this.access.setAll(false);
    for (const image of images) this.access.set(this.group.indexOf(image), true);
    this.started = images;
  }

  /** Ends the epoch that `start` opened. Its started gets have their data when this returns. */
  complete(): void {
    const images = this.started ?? failUnopened(this.calls.start);
    this.started = null;
    for (const image of images) this.access.set(this.group.indexOf(image), false);
    try {
      if (this.detachable || images.length !== 1) quiet(ALL_IMAGES);
    } finally {
      this.completions.post(images);
    }
    protect(() => self.endpoint.awaitGets());
  }

  /** Waits until each origin has completed, and ends the epoch that `post` opened. */
  wait(): void {
    checkMayWait();
    this.endExposure(this.posted ?? failUnopened(this.calls.post));
  }

  /** Does what `wait` does if that would not have to wait; otherwise returns false. */
  test(): boolean {
    const images = this.posted ?? failUnopened(this.calls.post);
    const ready = this.completions.ready(images);
    if (ready) this.endExposure(images);
    return ready;
  }

  /** Waits its turn, and opens an epoch on one image, which takes no part in it. With no `verb`, it takes no lock. */
  lock(index: number, verb: LockVerb | null, passes: Passes): void {
    if (this.started !== null || this.lockedAll) this.checkNoAccess();
    if (this.locked.has(index))
      fail("LOCKED", `this ${naming.noun} already has a lock epoch open on ${imageName(index)}`);
    if (index === this.group.index) this.checkUnexposed();
    const lock = this.enter(index, verb, () => this.leave(index));
    this.access.setAll(false);
    this.access.set(index, true);
    if (index === this.group.index) this.openOwn(passes);
    lock?.reportOrphan();
  }

  /** For a `lock` that a quicker path has made while the window was `idle`. It may have needed no lock. */
  adoptLock(index: number, holds: boolean): void {
    const lock = holds ? this.lockOn(index) : null;
    if (lock !== null) lock.held = true;
    this.locked.set(index, lock);
    this.access.set(index, true);
  }

  /** Completes the transfers to one image, and ends the epoch on it. */
  unlock(index: number): void {
    if (this.lockedAll) failNesting(`the epoch is ${this.calls.lockAll}'s`, this.calls.unlockAll);
    if (!this.locked.has(index)) failUnopened(`${this.calls.lock} of ${imageName(index)}`);
    this.leave(index);
  }

  /** Takes a shared lock on every image that has not failed, or with no `verb` none. Not collective. */
  lockAll(passes: Passes, verb: LockVerb.Shared | null = LockVerb.Shared): void {
    this.checkNoAccess();
    this.checkUnexposed();
    this.ownPasses = HANDS_OFF;
    try {
      // In order of index, so that two images that want several locks cannot each hold what the other needs.
      for (let index = 0; index < this.group.size; index++) {
        this.unlessFailed(index, () => this.enter(index, verb, () => this.lockedAll && this.unlockAll()));
      }
    } catch (error) {
      this.leaveAll();
      throw error;
    }
    this.lockedAll = true;
    this.access.setAll(true);
    this.openOwn(passes);
    for (const lock of this.locked.values()) lock?.reportOrphan();
  }

  unlockAll(): void {
    if (!this.lockedAll) failUnopened(this.calls.lockAll);
    this.access.setAll(false);
    this.leaveAll();
  }

  /** Waits until this image's transfers, to one image or to all, have arrived. The epoch stays open. */
  flush(index?: number): void {
    this.access.check(index);
    quiet(index === undefined ? ALL_IMAGES : this.group.images[index]);
  }

  /** Reconciles this image's private and public copies; in the unified model, orders its loads and stores. */
  sync(): void {
    self.memory.fence();
    this.reconcile(Pass.Both);
  }

  /** Collective. No epoch but a fence's may be open. */
  free(): void {
    this.checkIdle();
    this.group.syncThen(new Signature(`free of the window at offset ${this.block.offset}`), () => this.discard());
  }

  /** Throws if an epoch is open that is not a fence's. */
  checkIdle(): void {
    this.checkNoAccess();
    this.checkUnexposed();
  }

  /** Ends whatever epochs an error has left open, since other images may be waiting for that. */
  endAll(): void {
    this.leaveAll();
    if (this.started !== null) this.complete();
    this.posted = null;
  }

  /** Frees the window on this image, with no word to the others. */
  discard(): void {
    for (const item of this.owned) this.group.dispose(item);
  }

  /** Forgets the epochs of `post` and `start`, which an aborted call has left open. */
  reset(): void {
    for (const image of this.started ?? []) this.access.set(this.group.indexOf(image), false);
    this.started = this.posted = null;
    this.posts.reset();
    this.completions.reset();
  }

  private reconcile(pass: Pass): void {
    if (pass !== Pass.None && this.mirrors.size > 0) for (const mirror of this.mirrors) mirror.run(pass);
  }

  private openOwn(passes: Passes): void {
    this.ownPasses = passes;
    this.reconcile(passes.opening);
  }

  /** The epoch ends even if an origin has. */
  private endExposure(origins: readonly number[]): void {
    try {
      this.completions.wait(origins, this.group.images);
    } finally {
      this.completions.consume(origins);
      this.posted = null;
      this.reconcile(this.ownPasses.closing | Pass.Refresh);
    }
  }

  private lockOn(index: number): QueueLock {
    const known = this.locks[index];
    // A release that has thrown leaves its handle held.
    return known?.held === false ? known : (this.locks[index] = new QueueLock(this.block.target(index), 0, this.group));
  }

  private enter(index: number, verb: LockVerb | null, revoke: () => void): QueueLock | null {
    const lock = verb === null ? null : this.lockOn(index);
    lock?.take(verb!, revoke);
    this.locked.set(index, lock);
    return lock;
  }

  private leave(index: number): void {
    const lock = this.locked.get(index);
    this.locked.delete(index);
    this.access.set(index, false);
    try {
      if (index === this.group.index) this.reconcile(this.ownPasses.closing);
    } finally {
      if (lock) unlockEpoch(lock, this.detachable);
      else quiet(this.group.images[index]);
    }
  }

  /** Leaves every lock, and only then throws the first error. */
  private leaveAll(): void {
    const errors: unknown[] = [];
    this.lockedAll = false;
    for (const index of this.locked.keys()) {
      try {
        this.unlessFailed(index, () => this.leave(index));
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  private unlessFailed(index: number, action: () => void): void {
    const image = this.group.images[index];
    if (!hidingFailure(action) && self.control.statusOf(image) !== Status.Failed)
      failEnded(image, index, Status.Failed);
  }

  private checkNoAccess(): void {
    if (this.started !== null) failNesting(`the epoch of an earlier ${this.calls.start} is open`, this.calls.complete);
    if (this.lockedAll) failNesting(`the epoch of an earlier ${this.calls.lockAll} is open`, this.calls.unlockAll);
    if (this.locked.size > 0) {
      failNesting(
        `a lock epoch is open on ${nameImages([...this.locked.keys()].sort((a, b) => a - b))}`,
        this.calls.unlock,
      );
    }
  }

  private checkUnexposed(): void {
    if (this.posted !== null) failNesting(`the epoch of an earlier ${this.calls.post} is open`, this.calls.wait);
  }
}
