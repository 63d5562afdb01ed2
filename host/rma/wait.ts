// Waits that depend on other images, and so must end when those do.

import { Status } from "../../transport/shm/control.js";
import type { Message } from "../../transport/shm/mailbox.js";
import type { Reason } from "../../transport/shm/waiter.js";
import { failEnded, self } from "./image.js";
import { nameImages } from "../base/phrases.js";
import type { Members } from "../collectives/exchange.js";

/**
 * Waits for `ready`, and returns -1; or returns the ended image that `obstacle` names, once all that it sent is in.
 * `obstacle` is asked whenever an image has ended, and gives -1 if none is in the way.
 */
export function waitUnless(ready: () => boolean, obstacle: () => number, reason: Reason, poll = false): number {
  const { control, mailbox, waiter } = self.endpoint;
  let endings = 0;
  let culprit = -1;
  let met = false;
  waiter.until(
    () => {
      if (control.endings !== endings) {
        endings = control.endings;
        culprit = obstacle();
      }
      const hopeless = culprit >= 0 && mailbox.settled;
      return (met = ready()) || hopeless;
    },
    reason,
    poll,
  );
  return met ? -1 : culprit;
}

/** Waits for something that only `image` can bring about; `index` is its number in the team of the call. */
export function waitOn(image: number, index: number, ready: () => boolean, reason: Reason): void {
  const obstacle = (): number => (self.control.statusOf(image) === Status.Running ? -1 : image);
  if (waitUnless(ready, obstacle, reason) >= 0) failEnded(image, index);
}

/** Waits until none of `peers`, which are world images, is `missing`. `deed` reads as " to post". */
export function waitForAll(
  team: Members,
  peers: readonly number[],
  missing: (peer: number) => boolean,
  deed = "",
): void {
  if (!peers.some(missing)) return;
  const { control } = self;
  // A stopped partner ends the wait at once, and a failed one when the survivors have come.
  const absent = (status: Status): number =>
    peers.find((peer) => control.statusOf(peer) === status && missing(peer)) ?? -1;
  const stopped = waitUnless(
    () => peers.every((peer) => control.status[peer] === Status.Failed || !missing(peer)),
    () => absent(Status.Stopped),
    () => `for ${nameImages(peers.filter(missing))}${deed}`,
  );
  const culprit = stopped >= 0 || control.failures === 0 ? stopped : absent(Status.Failed);
  if (culprit >= 0) failEnded(culprit, team.images.indexOf(culprit));
}

/** Waits for a message that is sure to come. */
export function receive(tag: number, reason: Reason, from?: number): Message {
  const { mailbox, waiter } = self.endpoint;
  let message: Message | undefined;
  waiter.until(() => (message = mailbox.take(tag, from)) !== undefined, reason);
  return message as Message;
}

/** Waits for something that any image of a team can bring about. Each failure ends one wait. */
export class Watch {
  private reported: Set<number> | undefined;

  constructor(private readonly team: Members) {}

  /** `poll` is for a condition that comes true without a wake. */
  until(ready: () => boolean, reason: Reason, poll = false): void {
    const culprit = waitUnless(ready, this.obstacle, reason, poll);
    if (culprit < 0) return;
    if (self.control.statusOf(culprit) === Status.Failed) (this.reported ??= new Set()).add(culprit);
    failEnded(culprit, this.team.images.indexOf(culprit));
  }

  private readonly obstacle = (): number => {
    const withStatus = (status: Status): number[] =>
      this.team.images.filter((image) => image !== self.image && self.control.statusOf(image) === status);
    const stopped = withStatus(Status.Running).length === 0 ? withStatus(Status.Stopped)[0] : undefined;
    return stopped ?? withStatus(Status.Failed).find((image) => !this.reported?.has(image)) ?? -1;
  };
}
