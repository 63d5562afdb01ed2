import { TeamObject, type NameOptions } from "../sync/team-object.js";
import type { Group } from "../teams/group.js";
import { Epochs, type EpochCalls } from "./epochs.js";
import { checkAsserts, checkMode, type Asserts, type LockMode } from "./options.js";

const CALLS: EpochCalls = {
  fence: "fence",
  post: "post",
  wait: "wait",
  start: "start",
  complete: "complete",
  lock: "lock",
  unlock: "unlock",
  lockAll: "lockAll",
  unlockAll: "unlockAll",
};

/**
 * The epochs of a window that a team has made. An image has one access epoch at a time: from a fence, `start` or
 * `lockAll`, or a lock on each of several targets. A fence's epoch ends when one of another kind opens.
 */
export abstract class TeamWindow extends TeamObject {
  /** @internal */
  protected readonly epochs: Epochs;

  /** @internal Collective. `detachable` says that a put may be refused. */
  constructor(group: Group, call: string, options: NameOptions | undefined, detachable: boolean) {
    super(group, "window", Epochs.bytes(), options, call);
    this.epochs = new Epochs(this.block, CALLS, detachable);
  }

  /** Collective. Completes every image's transfers, and opens an epoch on all images. */
  fence(asserts?: Asserts): void {
    this.beginCollective("fence of");
    this.epochs.fence(checkAsserts(asserts));
  }

  /** Exposes this image's part to these origins, until `wait`. */
  post(origins: readonly number[], asserts?: Asserts): void {
    this.begin("post of");
    this.epochs.post(this.block.group.members(origins), checkAsserts(asserts));
  }

  /** Waits until each target has posted to this image, and opens an epoch on them. */
  start(targets: readonly number[]): void {
    this.begin("start of", arguments[1]);
    this.epochs.start(this.block.group.members(targets));
  }

  /** Ends the epoch that `start` opened. */
  complete(): void {
    this.begin("complete of", arguments[0]);
    this.epochs.complete();
  }

  /** Waits until each origin has completed, and ends the epoch that `post` opened. */
  wait(): void {
    this.begin("wait of", arguments[0]);
    this.epochs.wait();
  }

  /** Does what `wait` does if that would not have to wait; otherwise returns false. */
  test(): boolean {
    this.begin("test of", arguments[0]);
    return this.epochs.test();
  }

  /** Waits its turn, and opens an epoch on one image, which takes no part in it. The default mode is exclusive. */
  lock(image: number, mode?: LockMode, asserts?: Asserts): void {
    this.begin("lock of");
    this.block.group.member(image);
    this.epochs.lock(image, checkMode(mode), checkAsserts(asserts));
  }

  /** Completes the transfers to `image`, and ends the epoch on it. */
  unlock(image: number): void {
    this.begin("unlock of", arguments[1]);
    this.block.group.member(image);
    this.epochs.unlock(image);
  }

  /** Takes a shared lock on every image that has not failed. Not collective. */
  lockAll(asserts?: Asserts): void {
    this.begin("lockAll of");
    this.epochs.lockAll(checkAsserts(asserts));
  }

  unlockAll(): void {
    this.begin("unlockAll of", arguments[0]);
    this.epochs.unlockAll();
  }

  /** Waits until this image's transfers, to one image or to all, have arrived. The epoch stays open. */
  flush(image?: number): void {
    this.begin("flush of", arguments[1]);
    if (image !== undefined) this.block.group.member(image);
    this.epochs.flush(image);
  }

  /** Reconciles this image's private and public copies; in the unified model, orders its loads and stores. */
  sync(): void {
    this.begin("sync of", arguments[0]);
    this.epochs.sync();
  }

  /** Collective. No epoch but a fence's may be open. */
  override free(): void {
    this.beginCollective("free of", arguments[0]);
    this.epochs.free();
  }

  override [Symbol.dispose](): void {
    if (!this.block.live) return;
    this.begin("free of");
    this.epochs.endAll();
    this.free();
  }

  /** @internal */
  protected reset(): void {
    this.epochs.reset();
  }
}
