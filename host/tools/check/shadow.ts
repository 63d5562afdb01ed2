// Which accesses to one segment conflict, and which of those are ordered.

import { Access } from "../../rma/observer.js";
import { forEachRun } from "./boxes.js";
import type { Clock, CopyClock } from "./clocks.js";
import { OwnOrder } from "./events.js";
import { AccessHistory } from "./history.js";

/** One image's access, as another's finds it. */
export interface Earlier {
  readonly image: number;
  readonly access: Access;
  readonly site: number;
  /** Set if it goes to the private copy of a separate window. */
  readonly copy?: CopyClock;
}

/** How an access that may outlast its call comes to be complete. */
export interface PendingAccess {
  readonly lane: number;
  readonly peer: number;
  readonly order: OwnOrder;
}

/** No clock completes this lane. Its marks count the requests that have each unit, in the place of times. */
export const LENT: PendingAccess = { lane: -1, peer: -1, order: OwnOrder.Nothing };

export interface Later extends Earlier {
  readonly pending?: PendingAccess;
  readonly atomicity?: string;
  /** The lane whose fence holds this access back, and the image's last stretch before that fence. */
  readonly fenced?: { readonly lane: number; readonly time: number };
}

/** One image's accesses of one kind. */
interface Track extends Omit<Later, "site" | "fenced"> {
  readonly history: AccessHistory;
}

/** A track that conflicts with an access, which is sure to follow it up to the time `known`. */
interface Rival {
  readonly history: AccessHistory;
  readonly known: number;
  readonly found: (site: number, offset: number) => void;
}

/** The history of accesses to one segment. */
export class Shadow {
  private readonly tracks: Track[] = [];

  /** Notes an access to `boxes`, and reports the earlier accesses that conflict and are not ordered before it. */
  access(
    later: Later,
    clock: Clock,
    boxes: readonly number[],
    onRace: (earlier: Earlier, offset: number) => void,
  ): void {
    const own = this.historyOf(later);
    const time = clock.of(later.image);
    const rivals: Rival[] = [];
    for (const track of this.tracks) {
      const { image, access, copy, history } = track;
      if (!conflict(access, later.access, track.atomicity === later.atomicity)) continue;
      const known = orderedUpTo(track, later, clock);
      // The boxes of one line's transfers can race with each other.
      if ((history === own ? time : history.latest) > known)
        rivals.push({ history, known, found: (site, offset) => onRace({ image, access, site, copy }, offset) });
    }
    forEachRun(boxes, (run) => {
      for (const { history, known, found } of rivals) history.search(run, known, found);
      if (later.pending === LENT) own.count(run, 1, later.site);
      else own.mark(run, time, later.site);
    });
  }

  /** Ends an access in the lane `LENT`. */
  giveBack(lent: Later, boxes: readonly number[]): void {
    const history = this.historyOf(lent);
    forEachRun(boxes, (run) => history.count(run, -1, lent.site));
  }

  /** `reader` has seen what these few bytes hold, so the puts and updates of them that it knows of have arrived. */
  settle(reader: number, clock: Clock, offset: number, bytes: number): void {
    for (const { image, access, pending, history } of this.tracks) {
      if (pending === undefined || pending === LENT) continue;
      // The reader's own atomic has yet to give what it has seen.
      if (pending.order !== OwnOrder.Nothing || (access >= Access.AtomicWrite && image !== reader))
        history.erase(offset, bytes, clock.of(image));
    }
  }

  /** Whether `reader` has read one of these bytes in the stretch `time` or since. */
  wasRead(reader: number, boxes: readonly number[], time: number): boolean {
    let found = false;
    for (const { image, access, pending, history } of this.tracks) {
      if (image !== reader || access !== Access.Read) continue;
      forEachRun(boxes, (run) => history.search(run, pending === LENT ? 0 : time - 1, () => (found = true)));
    }
    return found;
  }

  private historyOf({ image, access, pending, atomicity, copy }: Later): AccessHistory {
    for (const it of this.tracks) {
      if (it.image !== image || it.access !== access || it.atomicity !== atomicity || it.copy !== copy) continue;
      const own = it.pending;
      if (own?.lane === pending?.lane && own?.peer === pending?.peer && own?.order === pending?.order)
        return it.history;
    }
    const history = new AccessHistory();
    this.tracks.push({ image, access, pending, atomicity, copy, history });
    return history;
  }
}

/** The last time at which an access of `track` is sure to come before `later`. */
function orderedUpTo(track: Track, later: Later, clock: Clock): number {
  const { copy } = track;
  if (copy === later.copy || !writes(track.access)) return completeUpTo(track, later, clock);
  // A write to one copy of a separate window reaches the other only by a refresh, or by a publish.
  if (copy === undefined) return completeUpTo(track, later, later.copy!.refreshed);
  return Math.min(completeUpTo(track, later, clock), copy.publishedBy(clock.of(track.image)));
}

function completeUpTo({ image, pending }: Track, later: Later, clock: Clock): number {
  if (pending === undefined) return clock.of(image);
  if (pending === LENT) return 0;
  const complete = clock.ofTransfers(image, pending.lane, pending.peer);
  if (image !== later.image || pending.order === OwnOrder.Nothing) return complete;
  if (pending.order === OwnOrder.Always) return Infinity;
  return later.fenced?.lane === pending.lane ? Math.max(complete, later.fenced.time) : complete;
}

function writes(access: Access): boolean {
  return access !== Access.Read && access !== Access.AtomicRead;
}

/** Two atomics of one type never do. */
function conflict(a: Access, b: Access, oneType: boolean): boolean {
  return (writes(a) || writes(b)) && (!oneType || a < Access.AtomicRead || b < Access.AtomicRead);
}
