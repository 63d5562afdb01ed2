import { imageName } from "../../transport/memory/image-names.js";
import { checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import { Counter } from "../rma/signal.js";
import { Watch } from "../rma/wait.js";
import type { Group } from "../teams/group.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** A counter of posts on each image of a team. */
export class CoEvent extends TeamObject {
  private readonly watch: Watch;
  private readonly own: Counter;

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "event", 4, options);
    this.watch = new Watch(group.images);
    this.own = new Counter(this.block.target(group.index), 0);
  }

  /** The posts on this image that no wait has consumed. */
  get count(): number {
    this.begin("count of");
    return this.own.count();
  }

  /** Takes effect after this image's earlier puts. */
  post(image: number): void {
    begin("post of", this, arguments[1]);
    new Counter(this.block.target(image), 0).post();
  }

  /** Waits until this image has `count` posts, and consumes them. A count below 1 means 1. */
  wait(count = 1): void {
    this.begin("wait on", arguments[1]);
    this.own.consume(checkInteger(count, "the count"), this.watch);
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
  return new Counter(block.target(index), 0);
}
