import { imageName } from "../../transport/memory/image-names.js";
import { checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import { closeContext, ContextKind, contextOf, matcher, NO_EPOCH, sendMessage } from "../p2p/messages.js";
import { pack, unpack } from "../p2p/packed.js";
import { ANY } from "../p2p/request.js";
import { journal } from "../rma/abort.js";
import { Counter } from "../rma/signal.js";
import type { Target } from "../rma/target.js";
import { Watch } from "../rma/wait.js";
import type { Group } from "../teams/group.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** A counter of posts on each image of a team. */
export class CoEvent extends TeamObject {
  private readonly watch: Watch;
  private readonly own: Counter;
  /** By index. */
  private readonly counters: (Counter | undefined)[] = [];
  /** What the served call of this epoch has done to the event: its posts by index, and the posts that it has consumed. */
  private tally = { epoch: NO_EPOCH, posts: new Map<number, number>(), consumed: 0 };

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "event", 4, options);
    this.watch = new Watch(group.images);
    this.own = new Counter(this.block.target(group.index), 0);
    // The recovery from an aborted call may finish a free, after the posts have been reported.
    this.block.onClose = () => journal !== null && closeContext(this.context);
  }

  /** The posts on this image that no wait has consumed. */
  get count(): number {
    this.begin("count of");
    return this.own.count();
  }

  /** Takes effect after this image's earlier puts. */
  post(image: number): void {
    begin("post of", this, arguments[1]);
    this.counterOn(image).post();
  }

  /** Waits until this image has `count` posts, and consumes them. A count below 1 means 1. */
  wait(count = 1): void {
    this.begin("wait on", arguments[1]);
    this.own.consume(checkInteger(count, "the count"), this.watch);
    if (journal !== null) this.currentTally().consumed += Math.max(1, count);
  }

  /** @internal The counter on the team's image `index`, which is checked. */
  counterOn(index: number): Counter {
    const known = typeof index === "number" ? this.counters[index] : undefined;
    if (known !== undefined) return known;
    const target = this.block.target(index);
    return (this.counters[index] = new TalliedCounter(target, () => {
      const { posts } = this.currentTally();
      posts.set(index, (posts.get(index) ?? 0) + 1);
    }));
  }

  /** @internal Returns the count to what it was when the call began. Quicker images may have posted before that here. */
  protected reset(epoch: number): void {
    let change = this.tally.epoch === epoch ? this.tally.consumed : 0;
    for (let message; (message = matcher.find(this.context, ANY, ANY));) {
      change -= unpack(message.tag, message.source, message.at, message.total) as number;
      matcher.remove(message);
    }
    this.own.adjust(change);
  }

  private get context(): number {
    return contextOf(ContextKind.Data, this.block.id);
  }

  private currentTally(): CoEvent["tally"] {
    const { serial: epoch, revocations, made } = journal!;
    if (this.tally.epoch === epoch) return this.tally;
    // An event that the call has made ends with it.
    if (!made.has(this.block)) revocations.set(this, () => this.reportPosts());
    return (this.tally = { epoch, posts: new Map(), consumed: 0 });
  }

  /** Tells each image how many of its posts came from this one's aborted handler. */
  private reportPosts(): void {
    if (!this.block.live) return;
    for (const [index, posts] of this.tally.posts) {
      const packed = pack(posts);
      sendMessage(this.block.group.images[index], this.context, packed.tag, NO_EPOCH, packed);
    }
  }
}

/** Calls `onPost` for each post of a served call. */
class TalliedCounter extends Counter {
  constructor(
    target: Target,
    private readonly onPost: () => void,
  ) {
    super(target, 0);
  }

  override post(): void {
    super.post();
    if (journal !== null) this.onPost();
  }
}

/** @internal The counter to post after a write to world image `image`. Find it first: a bad one must change nothing. */
export function checkNotify(notify: unknown, image: number): Counter | null {
  if (notify === undefined) return null;
  if (!(notify instanceof CoEvent)) fail("INVALID_ARGUMENT", `notify must be an event, not ${show(notify)}`);
  const { block } = notify;
  if (!block.live) fail("USE_AFTER_FREE", `the ${block.name} to notify has been freed`);
  const index = block.group.indexOf(image);
  if (index < 0) {
    fail("INVALID_IMAGE", `${imageName(image)} of the world is not in the team of the ${block.name} to notify`, image);
  }
  return notify.counterOn(index);
}
