import { checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { sawSignals, self } from "../rma/image.js";
import { Pairing } from "../rma/observer.js";
import type { Target } from "../rma/target.js";
import type { Group } from "../teams/group.js";
import { TeamObject, type NameOptions } from "./team-object.js";
import { Watch } from "../rma/wait.js";

/** A counter of posts on each image of a team. */
export class CoEvent extends TeamObject {
  private readonly watch: Watch;
  private readonly word: number;

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "event", 4, options);
    this.watch = new Watch(group);
    this.word = this.block.segment.address / 4;
  }

  /** The posts on this image that no wait has consumed. */
  get count(): number {
    begin("count of", this);
    this.block.checkLive();
    const count = countPosts(this.word);
    if (self.observer !== null) sawSignals(this.block.segment, 0, count, Pairing.Peek);
    return count;
  }

  /** Takes effect after this image's earlier puts. */
  post(image: number): void {
    begin("post of", this);
    const target = this.block.target(image);
    target.check();
    postTo(target);
  }

  /** Waits until this image has `count` posts, and consumes them. A count below 1 means 1. */
  wait(count = 1): void {
    begin("wait on", this);
    this.block.checkLive();
    consumePosts(this.watch, this.word, checkInteger(count, "the count"));
    if (self.observer !== null) sawSignals(this.block.segment, 0, Math.max(1, count));
  }

  /** @internal The counter that a `notify` for data on world image `image` goes to. */
  counterOn(image: number): Target {
    if (!this.block.live) fail("USE_AFTER_FREE", `the ${this.describe()} to notify has been freed`);
    const index = this.block.group.indexOf(image);
    if (index < 0) {
      fail(
        "INVALID_IMAGE",
        `image ${image} of the world is not in the team of the ${this.describe()} to notify`,
        image,
      );
    }
    return this.block.target(index);
  }
}

/** `word` is the index of a counter among the 32-bit words of this image's memory. */
export function countPosts(word: number): number {
  return Atomics.load(self.endpoint.memory.words, word) >>> 0;
}

export function consumePosts(watch: Watch, word: number, count: number): void {
  const wanted = Math.max(1, count);
  if (countPosts(word) < wanted) {
    watch.until(
      () => countPosts(word) >= wanted,
      () => `has ${countPosts(word)} of ${wanted} posts`,
    );
  }
  Atomics.sub(self.endpoint.memory.words, word, wanted);
}

export function postTo({ image, segment }: Target): void {
  self.endpoint.fence(image);
  segment.signal(0);
}
