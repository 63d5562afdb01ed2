import { imageName } from "../../transport/memory/image-names.js";
import { Status } from "../../transport/shm/control.js";
import { lockBytes, LockVerb } from "../../transport/shm/lock-state.js";
import { Signature } from "../collectives/signature.js";
import { nameImages } from "../base/phrases.js";
import { fail, hasCode } from "../base/call.js";
import { checkMayWait } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { ALL_IMAGES, quiet } from "../rma/order.js";
import { PairCounters } from "../rma/signal.js";
import { QueueLock } from "../sync/queue-lock.js";
import { TeamObject, type NameOptions } from "../sync/team-object.js";
import type { Group, Owned } from "../teams/group.js";
import { failNesting, failUnopened, AccessEpoch, unlockEpoch } from "./access-epoch.js";
import { Pass, type Mirror } from "./mirror.js";
import { checkAsserts, checkMode, HANDS_OFF, type Asserts, type LockMode, type Passes } from "./options.js";

/**
 * The epochs of a window that a team has made. An image has one access epoch at a time: from a fence, `start` or
 * `lockAll`, or a lock on each of several targets. A fence's epoch ends when one of another kind opens.
 */
export abstract class TeamWindow extends TeamObject {
  /** @internal */
  protected readonly epoch = new AccessEpoch("fence, start, lock or lockAll");
  /** @internal */
  protected readonly mirrors = new Set<Mirror>();
  /** @internal What is freed with the window. */
  protected readonly owned: Owned[];
  private readonly group: Group;
  private readonly fenceSignature: Signature;
  private readonly posts: PairCounters;
  private readonly completions: PairCounters;

  private fencePasses = HANDS_OFF;
  /** World images. */
  private started: readonly number[] | null = null;
  private posted: readonly number[] | null = null;
  /** By index. */
  private readonly locked = new Map<number, QueueLock>();
  private lockedAll = false;
  /** Of the epoch that `post`, `lockAll` or a lock of this image opened; those exclude one another. */
  private ownPasses = HANDS_OFF;

  /** @internal Collective. `block` holds each image's lock and counters. `detachable` says that a put may be refused. */
  constructor(
    group: Group,
    call: string,
    options: NameOptions | undefined,
    private readonly detachable: boolean,
  ) {
    const lock = lockBytes(self.images);
    const counters = PairCounters.bytes();
    super(group, "window", lock + 2 * counters, options, call);
    this.group = group;
    this.block.onClose = () => this.epoch.free();
    this.owned = [this.block];
    this.fenceSignature = new Signature(`fence of the window at offset ${this.block.offset}`);
    const targetOn = (image: number) => this.block.target(group.indexOf(image));
    this.posts = new PairCounters(targetOn, lock, " to post");
    this.completions = new PairCounters(targetOn, lock + counters, " to complete");
    this.block.onAbort = () => this.endActiveEpochs();
  }

  /** Collective. Completes every image's transfers, and opens an epoch on all images. */
  fence(asserts?: Asserts): void {
    this.begin("fence of");
    this.group.markCollective();
    const passes = checkAsserts(asserts);
    this.checkIdle();
    this.reconcile((this.fencePasses.closing | passes.opening) & Pass.Publish);
    this.group.syncThen(this.fenceSignature, () => {
      this.fencePasses = passes;
      this.epoch.setAll(true);
      this.reconcile(passes.opening & Pass.Refresh);
    });
  }

  /** Exposes this image's part to these origins, until `wait`. */
  post(origins: readonly number[], asserts?: Asserts): void {
    this.begin("post of");
    const images = this.group.members(origins);
    const passes = checkAsserts(asserts);
    this.checkUnexposed();
    if (this.locked.has(this.group.index)) {
      failNesting("this image has locked its own part", this.lockedAll ? "unlockAll" : "unlock");
    }
    this.openOwn(passes);
    this.posts.post(images);
    this.epoch.setAll(false);
    this.posted = images;
  }

  /** Waits until each target has posted to this image, and opens an epoch on them. */
  start(targets: readonly number[]): void {
    this.begin("start of", arguments[1]);
    const images = this.group.members(targets);
    this.checkNoAccess();
    checkMayWait();
    this.posts.wait(images, this.group.images);
    this.posts.consume(images);
    this.epoch.setAll(false);
    for (const image of images) this.epoch.set(this.group.indexOf(image), true);
    this.started = images;
  }

  /** Ends the epoch that `start` opened. */
  complete(): void {
    this.begin("complete of", arguments[0]);
    const images = this.started ?? failUnopened("start");
    this.started = null;
    for (const image of images) this.epoch.set(this.group.indexOf(image), false);
    try {
      if (this.detachable || images.length !== 1) quiet(ALL_IMAGES);
    } finally {
      this.completions.post(images);
    }
  }

  /** Waits until each origin has completed, and ends the epoch that `post` opened. */
  wait(): void {
    this.begin("wait of", arguments[0]);
    checkMayWait();
    this.endExposure(this.posted ?? failUnopened("post"));
  }

  /** As `wait` if that would not have to wait; otherwise returns false. */
  test(): boolean {
    this.begin("test of", arguments[0]);
    const images = this.posted ?? failUnopened("post");
    const ready = this.completions.ready(images);
    if (ready) this.endExposure(images);
    return ready;
  }

  /** Waits its turn, and opens an epoch on one image, which takes no part in it. The default mode is exclusive. */
  lock(image: number, mode?: LockMode, asserts?: Asserts): void {
    this.begin("lock of");
    const lock = this.lockOn(image);
    const verb = checkMode(mode);
    const passes = checkAsserts(asserts);
    if (this.started !== null || this.lockedAll) this.checkNoAccess();
    if (this.locked.has(image)) fail("LOCKED", `this image already has a lock epoch open on ${imageName(image)}`);
    if (image === this.group.index) this.checkUnexposed();
    lock.take(verb, () => this.leave(image));
    this.locked.set(image, lock);
    this.epoch.setAll(false);
    this.epoch.set(image, true);
    if (image === this.group.index) this.openOwn(passes);
    lock.reportOrphan();
  }

  /** Completes the transfers to `image`, and ends the epoch on it. */
  unlock(image: number): void {
    this.begin("unlock of", arguments[1]);
    this.group.member(image);
    if (this.lockedAll) failNesting("the epoch is lockAll's", "unlockAll");
    if (!this.locked.has(image)) failUnopened(`lock of ${imageName(image)}`);
    this.leave(image);
  }

  /** Takes a shared lock on every image that has not failed. Not collective. */
  lockAll(asserts?: Asserts): void {
    this.begin("lockAll of");
    const passes = checkAsserts(asserts);
    this.checkNoAccess();
    this.checkUnexposed();
    this.ownPasses = HANDS_OFF;
    try {
      // In order of index, so that two images that want several locks cannot each hold what the other needs.
      for (let index = 0; index < this.group.size; index++) {
        this.unlessFailed(index, () => {
          const lock = this.lockOn(index);
          lock.take(LockVerb.Shared, () => this.lockedAll && this.unlockAll());
          this.locked.set(index, lock);
        });
      }
    } catch (error) {
      this.leaveAll();
      throw error;
    }
    this.lockedAll = true;
    this.epoch.setAll(true);
    this.openOwn(passes);
    for (const lock of this.locked.values()) lock.reportOrphan();
  }

  unlockAll(): void {
    this.begin("unlockAll of", arguments[0]);
    if (!this.lockedAll) failUnopened("lockAll");
    this.epoch.setAll(false);
    this.leaveAll();
  }

  /** Waits until this image's transfers, to one image or to all, have arrived. The epoch stays open. */
  flush(image?: number): void {
    this.begin("flush of", arguments[1]);
    const target = image === undefined ? ALL_IMAGES : this.group.member(image);
    this.epoch.check(image);
    quiet(target);
  }

  /** Reconciles this image's private and public copies; in the unified model, orders its loads and stores. */
  sync(): void {
    this.begin("sync of", arguments[0]);
    self.memory.fence();
    this.reconcile(Pass.Both);
  }

  /** Collective. No epoch but a fence's may be open. */
  override free(): void {
    this.begin("free of", arguments[0]);
    this.group.markCollective();
    this.checkIdle();
    this.group.syncThen(new Signature(`free of the window at offset ${this.block.offset}`), () => this.discard());
  }

  /** An error may have left an epoch open, and other images waiting for its end. */
  override [Symbol.dispose](): void {
    if (!this.block.live) return;
    this.begin("free of");
    this.leaveAll();
    if (this.started !== null) this.complete();
    this.posted = null;
    this.free();
  }

  /** @internal */
  protected discard(): void {
    for (const item of this.owned) this.group.dispose(item);
  }

  /** Those of `post` and `start`. */
  private endActiveEpochs(): void {
    for (const image of this.started ?? []) this.epoch.set(this.group.indexOf(image), false);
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
    return new QueueLock(this.block.target(index), 0, this.group);
  }

  private leave(index: number): void {
    const lock = this.locked.get(index)!;
    this.locked.delete(index);
    this.epoch.set(index, false);
    try {
      if (index === this.group.index) this.reconcile(this.ownPasses.closing);
    } finally {
      unlockEpoch(lock, this.detachable);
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
    try {
      action();
    } catch (error) {
      const failed = self.control.statusOf(this.group.images[index]) === Status.Failed;
      if (!failed || !hasCode(error, "FAILED_IMAGE")) throw error;
    }
  }

  private checkNoAccess(): void {
    if (this.started !== null) failNesting("the epoch of an earlier start is open", "complete");
    if (this.lockedAll) failNesting("the epoch of an earlier lockAll is open", "unlockAll");
    if (this.locked.size > 0) {
      failNesting(`a lock epoch is open on ${nameImages([...this.locked.keys()].sort((a, b) => a - b))}`, "unlock");
    }
  }

  private checkUnexposed(): void {
    if (this.posted !== null) failNesting("the epoch of an earlier post is open", "wait");
  }

  private checkIdle(): void {
    this.checkNoAccess();
    this.checkUnexposed();
  }
}
