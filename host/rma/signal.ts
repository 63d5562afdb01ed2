// Counters that other images raise. Events, notify, pairwise syncs and window epochs are all made of them.

import { Status } from "../../transport/shm/control.js";
import type { LockAnswer, LockVerb } from "../../transport/shm/lock-state.js";
import type { Spin } from "../../transport/shm/waiter.js";
import { protect } from "../base/call.js";
import { nameImages } from "../base/phrases.js";
import { checkAborted, checkMayWait } from "./abort.js";
import { failEnded, self } from "./image.js";
import { ObservedSegment } from "./observed-segment.js";
import { Pairing } from "./observer.js";
import { ALL_IMAGES, fence } from "./order.js";
import { systemTarget, type Target } from "./target.js";
import { takeIn, waitUnless, type Watch } from "./wait.js";

/** An aligned 32-bit count of signals. Any image posts to it; only its own reads it. */
export class Counter {
  constructor(
    private readonly target: Target,
    private readonly offset: number,
  ) {}

  /** An ordering call. */
  post(): void {
    this.target.access(this.offset, this.offset + 4);
    fence(this.target.image);
    signal(this.target, this.offset);
  }

  /** The posts that no wait has consumed. */
  count(): number {
    checkAborted();
    takeIn();
    const count = read(this.target, this.offset) >>> 0;
    observe(this.target, this.offset, count, Pairing.Peek);
    return count;
  }

  /** Waits for `count` posts, at least 1, and consumes them. */
  consume(count: number, watch: Watch): void {
    checkMayWait();
    const wanted = Math.max(1, count);
    if (this.take(wanted, self.endpoint.waiter.turns)) return;
    this.wait(wanted, watch);
    this.take(wanted, 0);
  }

  /** For the counter's own image, while no post is on its way: adds posts, or takes them away. */
  adjust(change: number): void {
    if (change < 0) this.take(-change, 0);
    for (let k = 0; k < change; k++) signal(this.target, this.offset);
  }

  private wait(wanted: number, watch: Watch): void {
    const { target, offset } = this;
    let seen = 0;
    watch.until(
      () => (seen = read(target, offset)) >>> 0 >= wanted,
      () => `has ${seen >>> 0} of ${wanted} posts`,
      (turns) => read(target, offset, seen, turns),
    );
  }

  /** Returns false, after a spin of at most `turns`, if there are fewer posts. */
  private take(count: number, turns: number): boolean {
    const { target, offset } = this;
    if (count >= 2 ** 32 || !self.memory.kernels.consumePosts(target.segment.address + offset, count, turns))
      return false;
    if (self.observer !== null) observe(target, offset, count, Pairing.Queue);
    return true;
  }
}

/** On every image, a count of the signals from each other image, so that calls are matched pair by pair. */
export class PairCounters {
  private readonly own: Target;

  /** The counters lie from `offset` on in each image's target. `deed` reads as " to post". */
  constructor(
    private readonly targetOn: (image: number) => Target,
    private readonly offset: number,
    private readonly deed = "",
    /** By image: how many of its signals this one has taken. */
    private readonly consumed: Int32Array = new Int32Array(self.images),
  ) {
    this.own = targetOn(self.image);
  }

  static bytes(): number {
    return 4 * self.images;
  }

  /** An ordering call. */
  post(peers: readonly number[]): void {
    fence(peers.length === 1 ? peers[0] : ALL_IMAGES);
    for (const peer of peers) {
      if (self.control.status[peer] !== Status.Failed) signal(this.targetOn(peer), this.offset + 4 * self.image);
    }
  }

  /** Whether `wait` would return, or throw, without waiting for a running image. */
  ready(peers: readonly number[]): boolean {
    checkAborted();
    takeIn();
    return peers.every((peer) => !this.missing(peer) || self.control.statusOf(peer) !== Status.Running);
  }

  /** Waits for a signal from each peer, and consumes none. An error numbers the images as `team` lists them. */
  wait(peers: readonly number[], team: readonly number[]): void {
    if (!this.spin(peers, self.endpoint.waiter.turns)) this.waitLong(peers, team);
  }

  /** Whether each peer's signal has come, after a spin of at most `turns` for each. */
  private spin(peers: readonly number[], turns: number): boolean {
    for (let k = 0; k < peers.length; k++) {
      const consumed = this.consumed[peers[k]];
      if (((read(this.own, this.offset + 4 * peers[k], consumed, turns) - consumed) | 0) <= 0) return false;
    }
    return true;
  }

  private waitLong(peers: readonly number[], team: readonly number[]): void {
    const { missing } = this;
    const { control } = self;
    const spin: Spin = (turns) => void this.spin(peers, turns);
    // A stopped peer ends the wait at once, and a failed one when the survivors have come.
    const absent = (status: Status): number =>
      peers.find((peer) => control.statusOf(peer) === status && missing(peer)) ?? -1;
    const stopped = waitUnless(
      () => peers.every((peer) => control.status[peer] === Status.Failed || !missing(peer)),
      () => absent(Status.Stopped),
      () => `for ${nameImages(peers.filter(missing))}${this.deed}`,
      spin,
    );
    const culprit = stopped >= 0 || control.failures === 0 ? stopped : absent(Status.Failed);
    if (culprit >= 0) failEnded(culprit, team.indexOf(culprit));
  }

  /** Takes one signal from each peer; one that has not come is owed. */
  consume(peers: readonly number[]): void {
    for (const peer of peers) {
      if (self.observer !== null && !this.missing(peer)) observe(this.own, this.offset + 4 * peer, 1, Pairing.Queue);
      this.consumed[peer]++;
    }
  }

  /** Forgets the signals that have come, and those that are owed. None may be on its way. */
  reset(): void {
    this.consumed.forEach((consumed, peer) => {
      const count = read(this.own, this.offset + 4 * peer);
      const unseen = (count - consumed) | 0;
      if (unseen > 0) observe(this.own, this.offset + 4 * peer, unseen, Pairing.Queue);
      this.consumed[peer] = count;
    });
  }

  private readonly missing = (peer: number): boolean =>
    ((read(this.own, this.offset + 4 * peer) - this.consumed[peer]) | 0) <= 0;
}

/** One step of the lock whose state lies at `offset`, for image `actor`. Nudges those to whom it gave the lock. */
export function stepLock(target: Target, offset: number, verb: LockVerb, actor: number): LockAnswer {
  return protect(() => {
    const answer = target.segment.lock(offset, verb, actor);
    for (const image of answer.granted) signal(systemTarget(image), self.system.nudges);
    return answer;
  });
}

/** Changes whenever a lock that this image waits for may have become its own. */
export function nudges(): number {
  return read(systemTarget(self.image), self.system.nudges);
}

function signal({ segment }: Target, offset: number): void {
  protect(() => segment.signal(offset));
}

/** A counter of this image, after a spin of at most `turns` while it is `seen`. */
function read({ segment }: Target, offset: number, seen = 0, turns = 0): number {
  return self.memory.kernels.watch(segment.address + offset, seen, turns);
}

function observe({ segment }: Target, offset: number, count: number, pairing: Pairing): void {
  if (segment instanceof ObservedSegment) segment.sawSignals(offset, count, pairing);
}
