// The latest transfers and messages of a traced job, as arrows for its timeline. Times are milliseconds.

import type { TraceEvent } from "../tools/trace/events.js";

const MOST_ARROWS = 150;

export interface Arrow {
  readonly from: number;
  readonly to: number;
  readonly start: number;
  /** Null for a message that has not been received. */
  end: number | null;
  /** The name that a message's send and receive share. A one-sided transfer has none. */
  readonly message?: string;
}

export class Arrows {
  private readonly arrows: Arrow[] = [];
  /** By message, the time of each receive that its image has reported before the sender has reported the send. */
  private readonly early = new Map<string, number>();
  /** The time of the latest transfer or message that has no arrow. */
  private forgotten = -Infinity;
  /** A message that was sent before this time may have had a receive that is not known. */
  private unsure = -Infinity;

  add(image: number, { kind, peer = image, inward, start, end, message }: TraceEvent): void {
    if (kind === "transfer") this.push({ from: inward ? peer : image, to: inward ? image : peer, start, end });
    else if (kind === "send") this.sent({ from: image, to: peer, start, end: null, message });
    else if (kind === "receive") this.received(message!, end);
  }

  /** Some events up to `time` were not recorded. */
  lose(time: number): void {
    this.forgotten = Math.max(this.forgotten, time);
    this.unsure = Math.max(this.unsure, time);
  }

  /** Null if some since `time` are missing, as when there are too many to tell apart. */
  since(time: number): Arrow[] | null {
    if (this.forgotten >= time) return null;
    return this.arrows.filter(({ start, end }) => (end === null ? start > this.unsure : end >= time));
  }

  private sent(arrow: Arrow): void {
    const end = this.early.get(arrow.message!);
    this.early.delete(arrow.message!);
    if (end !== undefined) finish(arrow, end);
    this.push(arrow);
  }

  private received(message: string, time: number): void {
    const arrow = this.arrows.find((sent) => sent.message === message);
    if (arrow !== undefined) return finish(arrow, time);
    if (this.early.set(message, time).size <= MOST_ARROWS) return;
    const [[oldest, when]] = this.early;
    this.early.delete(oldest);
    this.lose(when);
  }

  private push(arrow: Arrow): void {
    if (this.arrows.push(arrow) <= MOST_ARROWS) return;
    const { start, end } = this.arrows.shift()!;
    this.forgotten = Math.max(this.forgotten, end ?? start);
  }
}

/** The clocks of two workers can differ by more than a message takes. */
function finish(arrow: Arrow, time: number): void {
  arrow.end = Math.max(arrow.start, time);
}
