import { Status } from "../../transport/shm/control.js";
import { lockBytes, LockVerb } from "../../transport/shm/lock-state.js";
import { Signature } from "../collectives/signature.js";
import { nameImages, show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { Handle } from "../base/handle.js";
import { self } from "../rma/image.js";
import { Symmetric } from "../teams/symmetric.js";
import { failInherited, type LockSite } from "../sync/locking.js";
import type { Group, Owned } from "../teams/group.js";
import { failNesting, failUnopened, Gates } from "./gates.js";
import { Pass, type Mirror } from "./mirror.js";
import { Notices } from "./notices.js";
import { checkAsserts, HANDS_OFF, type Asserts, type LockMode, type Passes } from "./options.js";
import { checkMode, leaveLock, takeLock } from "./passive.js";

/**
 * The epochs of a window that a team has made. An image has one access epoch at a time: from a fence, `start` or
 * `lockAll`, or a lock on each of several targets. A fence's epoch ends when one of another kind opens.
 */
export abstract class TeamWindow extends Handle {
  /** @internal Each image's lock and notices. */
  protected readonly block: Symmetric;
  /** @internal */
  protected readonly gates = new Gates("fence, start, lock or lockAll");
  /** @internal */
  protected readonly mirrors = new Set<Mirror>();
  /** @internal What is freed with the window. */
  protected readonly owned: Owned[];
  private readonly group: Group;
  private readonly fenceSignature: Signature;
  private readonly posts: Notices;
  private readonly completions: Notices;

  private fencePasses = HANDS_OFF;
  private started: readonly number[] | null = null;
  private posted: readonly number[] | null = null;
  private readonly locked = new Set<number>();
  private lockedAll = false;
  /** Of the epoch that `post`, `lockAll` or a lock of this image opened; those exclude one another. */
  private ownPasses = HANDS_OFF;

  /** @internal Collective. `detachable` says that a target may refuse a put. */
  constructor(
    group: Group,
    signature: Signature,
    name: string | undefined,
    private readonly detachable: boolean,
  ) {
    super();
    const lock = lockBytes(self.images);
    const notices = Notices.bytes(group.size);
    this.group = group;
    const title = name === undefined ? "window" : `window "${name}"`;
    this.block = Symmetric.allocate(group, signature, lock + 2 * notices, "window", title);
    this.block.onClose = () => this.gates.free();
    this.owned = [this.block];
    this.fenceSignature = new Signature(`fence of the window at offset ${this.block.offset}`);
    this.posts = new Notices(this.block, lock, "post");
    this.completions = new Notices(this.block, lock + notices, "complete");
  }

  /** Collective. Completes every image's transfers, and opens an epoch on all images. */
  fence(asserts?: Asserts): void {
    this.begin("fence of");
    const passes = checkAsserts(asserts);
    this.checkIdle();
    this.reconcile((this.fencePasses.closing | passes.opening) & Pass.Publish);
    this.group.syncThen(this.fenceSignature, () => {
      this.fencePasses = passes;
      this.gates.setAll(true);
      this.reconcile(passes.opening & Pass.Refresh);
    });
  }

  /** Exposes this image's part to these origins, until `wait`. */
  post(origins: readonly number[], asserts?: Asserts): void {
    this.begin("post of");
    const indices = this.checkImages(origins);
    const passes = checkAsserts(asserts);
    this.checkUnexposed();
    if (this.locked.has(this.group.index)) {
      failNesting("this image has locked its own part", this.lockedAll ? "unlockAll" : "unlock");
    }
    this.openOwn(passes);
    this.posts.send(indices);
    this.gates.setAll(false);
    this.posted = indices;
  }

  /** Waits until each target has posted to this image, and opens an epoch on them. */
  start(targets: readonly number[]): void {
    this.begin("start of");
    const indices = this.checkImages(targets);
    this.checkNoAccess();
    this.posts.wait(indices);
    this.posts.consume(indices);
    this.gates.setAll(false);
    for (const index of indices) this.gates.set(index, true);
    this.started = indices;
  }

  /** Ends the epoch that `start` opened. */
  complete(): void {
    this.begin("complete of");
    const indices = this.started ?? failUnopened("start");
    this.started = null;
    for (const index of indices) this.gates.set(index, false);
    try {
      if (this.detachable || indices.length !== 1) self.endpoint.quiet(-1);
    } finally {
      this.completions.send(indices);
    }
  }

  /** Waits until each origin has completed, and ends the epoch that `post` opened. */
  wait(): void {
    this.begin("wait of");
    this.endExposure(this.posted ?? failUnopened("post"));
  }

  /** As `wait` if that would not have to wait; otherwise returns false. */
  test(): boolean {
    this.begin("test of");
    const indices = this.posted ?? failUnopened("post");
    const ready = this.completions.ready(indices);
    if (ready) this.endExposure(indices);
    return ready;
  }

  /** Waits its turn, and opens an epoch on one image, which takes no part in it. The default mode is exclusive. */
  lock(image: number, mode?: LockMode, asserts?: Asserts): void {
    this.begin("lock of");
    const site = this.site(image);
    const verb = checkMode(mode);
    const passes = checkAsserts(asserts);
    if (this.started !== null || this.lockedAll) this.checkNoAccess();
    if (this.locked.has(image)) fail("LOCKED", `this image already has a lock epoch open on image ${image}`);
    if (image === this.group.index) this.checkUnexposed();
    const inherited = takeLock(site, verb);
    this.locked.add(image);
    this.gates.setAll(false);
    this.gates.set(image, true);
    if (image === this.group.index) this.openOwn(passes);
    if (inherited) failInherited(site);
  }

  /** Completes the transfers to `image`, and ends the epoch on it. */
  unlock(image: number): void {
    this.begin("unlock of");
    this.group.member(image);
    if (this.lockedAll) failNesting("the epoch is lockAll's", "unlockAll");
    if (!this.locked.has(image)) failUnopened(`lock of image ${image}`);
    this.leave(image);
  }

  /** Takes a shared lock on every image that has not failed. Not collective. */
  lockAll(asserts?: Asserts): void {
    this.begin("lockAll of");
    const passes = checkAsserts(asserts);
    this.checkNoAccess();
    this.checkUnexposed();
    let inherited: LockSite | undefined;
    this.ownPasses = HANDS_OFF;
    try {
      // In order of index, so that two images that want several locks cannot each hold what the other needs.
      for (let index = 0; index < this.group.size; index++) {
        this.unlessFailed(index, () => {
          const site = this.site(index);
          if (takeLock(site, LockVerb.Shared)) inherited = site;
          this.locked.add(index);
        });
      }
    } catch (error) {
      this.leaveAll();
      throw error;
    }
    this.lockedAll = true;
    this.gates.setAll(true);
    this.openOwn(passes);
    if (inherited) failInherited(inherited);
  }

  unlockAll(): void {
    this.begin("unlockAll of");
    if (!this.lockedAll) failUnopened("lockAll");
    this.gates.setAll(false);
    this.leaveAll();
  }

  /** Waits until this image's transfers, to one image or to all, have arrived. The epoch stays open. */
  flush(image?: number): void {
    this.begin("flush of");
    const target = image === undefined ? -1 : this.group.member(image);
    this.gates.check(image);
    self.endpoint.quiet(target);
  }

  /** Reconciles this image's private and public copies; in the unified model, orders its loads and stores. */
  sync(): void {
    this.begin("sync of");
    self.endpoint.memory.fence();
    this.reconcile(Pass.Both);
  }

  /** Collective. No epoch but a fence's may be open. */
  free(): void {
    this.begin("free of");
    this.checkIdle();
    this.group.syncThen(new Signature(`free of the window at offset ${this.block.offset}`), () => this.discard());
  }

  /** An error may have left an epoch open, and other images waiting for its end. */
  [Symbol.dispose](): void {
    if (!this.block.live) return;
    this.begin("free of");
    this.leaveAll();
    if (this.started !== null) this.complete();
    this.posted = null;
    this.free();
  }

  /** @internal */
  describe(): string {
    return this.block.name;
  }

  /** @internal */
  protected begin(verb: string): void {
    begin(verb, this);
    this.block.checkLive();
  }

  /** @internal */
  protected discard(): void {
    for (const item of this.owned) this.group.dispose(item);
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
      this.completions.wait(origins);
    } finally {
      this.completions.consume(origins);
      this.posted = null;
      this.reconcile(this.ownPasses.closing | Pass.Refresh);
    }
  }

  private site(index: number): LockSite {
    return { segment: this.block.target(index).segment, offset: 0, indexOf: (image) => this.group.indexOf(image) };
  }

  private leave(index: number): void {
    this.locked.delete(index);
    this.gates.set(index, false);
    try {
      if (index === this.group.index) this.reconcile(this.ownPasses.closing);
    } finally {
      leaveLock(this.site(index), this.detachable);
    }
  }

  /** Leaves every lock, and only then throws the first error. */
  private leaveAll(): void {
    const errors: unknown[] = [];
    this.lockedAll = false;
    for (const index of this.locked) {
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
      if (!failed || !(error instanceof CoarrayError) || error.code !== "FAILED_IMAGE") throw error;
    }
  }

  private checkImages(images: unknown): number[] {
    if (!Array.isArray(images)) fail("INVALID_ARGUMENT", `expected an array of images, not ${show(images)}`);
    const seen = new Set<number>();
    for (const index of images as number[]) {
      this.group.member(index);
      if (seen.has(index)) fail("INVALID_ARGUMENT", `image ${index} is listed twice`, index);
      seen.add(index);
    }
    return [...seen];
  }

  private checkNoAccess(): void {
    if (this.started !== null) failNesting("the epoch of an earlier start is open", "complete");
    if (this.lockedAll) failNesting("the epoch of an earlier lockAll is open", "unlockAll");
    if (this.locked.size > 0) {
      failNesting(`a lock epoch is open on ${nameImages([...this.locked].sort((a, b) => a - b))}`, "unlock");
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
