// Finds a program that works only because a receive from MPI_ANY_SOURCE happened to leave a message for a later receive.

import type { Clock } from "./clocks.js";
import type { Delivery } from "./events.js";

/** How many of a rank's latest receives are compared. */
const RECENT = 32;

export interface Delivered extends Delivery {
  /** What the sender had followed when it sent the message. */
  readonly sent: Clock;
  /** The receiver's stretch in which the receive completed. */
  readonly time: number;
}

/** The receives of one rank. */
export class Wildcards {
  private readonly recent: Delivered[] = [];

  /**
   * Gives a wildcard receive that could have taken the message of a later receive, which cannot take its own. `wasRead`
   * says whether the program has looked at what a receive brought, and so may have chosen the later one to suit.
   */
  add(
    latest: Delivered,
    wasRead: (receive: Delivered) => boolean,
  ): [wildcard: Delivered, later: Delivered] | undefined {
    const { recent } = this;
    if (recent.push(latest) > RECENT) recent.shift();
    for (const other of recent) {
      if (other.order < latest.order && mayStarve(other, latest) && !wasRead(other)) return [other, latest];
      if (latest.order < other.order && mayStarve(latest, other)) return [latest, other];
    }
    return undefined;
  }
}

function mayStarve(first: Delivered, later: Delivered): boolean {
  // One sender's messages do not overtake each other, and a message that the first has caused came too late for it.
  if (first.from === later.from || later.sent.of(first.from) >= first.sent.of(first.from)) return false;
  return accepts(first, later) && !accepts(later, first);
}

/** Whether `receive` would also match the message that `other` has got. */
function accepts(receive: Delivery, other: Delivery): boolean {
  const { context, anySource, from, anyTag, tag } = receive;
  return context === other.context && (anySource || from === other.from) && (anyTag || tag === other.tag);
}
