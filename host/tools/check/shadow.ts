import { Access } from "../../rma/observer.js";
import type { Clock } from "./clocks.js";
import { OwnOrder } from "./events.js";

const PAGE_BITS = 14;
const PAGE = 2 ** PAGE_BITS;
const NONE = new Int32Array(0);

/** One image's access, as another's finds it. */
export interface Earlier {
  readonly image: number;
  readonly access: Access;
  readonly site: number;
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

/** A mark that has not been written to its units. */
interface LongAccess {
  readonly low: number;
  readonly high: number;
  time: number;
  site: number;
}

/** In bytes, the shortest access that is kept as a stretch; and how many stretches one page may have. */
const [LONG, MOST_STRETCHES] = [128, 128];

/**
 * When, and from where, one image last made one kind of access to each unit of a page. Its earlier ones need not be
 * kept: whatever follows the last follows those too.
 */
class Marks {
  /** Units have 2^shift bytes, and get smaller when an access cuts one. */
  shift = PAGE_BITS;
  times = NONE;
  sites = NONE;
  latest = 0;
  /** By their bounds. A loop comes back to the same rows, and their units are seldom looked at. */
  private stretches: Map<number, LongAccess> | undefined;

  constructor(
    readonly image: number,
    readonly access: Access,
    readonly pending: PendingAccess | undefined,
    readonly atomicity: string | undefined,
  ) {}

  isFor({ image, access, pending, atomicity }: Later): boolean {
    if (this.image !== image || this.access !== access || this.atomicity !== atomicity) return false;
    const own = this.pending;
    return own?.lane === pending?.lane && own?.peer === pending?.peer && own?.order === pending?.order;
  }

  /** No `time` is earlier than the last. */
  mark(low: number, high: number, time: number, site: number): void {
    this.latest = time;
    if (high - low < LONG) return this.write(low, high, time, site);
    const stretches = (this.stretches ??= new Map<number, LongAccess>());
    const key = low * 2 * PAGE + high;
    const known = stretches.get(key);
    if (known !== undefined) return void ((known.time = time), (known.site = site));
    if (stretches.size === MOST_STRETCHES) this.writeStretches();
    stretches.set(key, { low, high, time, site });
  }

  /** Must come before `times` or `sites` is read. */
  writeStretches(): void {
    this.stretches?.forEach(({ low, high, time, site }) => this.write(low, high, time, site));
    this.stretches?.clear();
  }

  erase(low: number, high: number): void {
    const stop = this.fit(low, high);
    this.times.fill(0, low >> this.shift, stop);
  }

  /** For the lane `LENT`. */
  count(low: number, high: number, change: 1 | -1, site: number): void {
    const stop = this.fit(low, high);
    for (let unit = low >> this.shift; unit < stop; unit++) this.times[unit] += change;
    if (change > 0) this.sites.fill(site, low >> this.shift, stop);
    this.latest += change;
  }

  private write(low: number, high: number, time: number, site: number): void {
    const stop = this.fit(low, high);
    const { times, sites } = this;
    for (let unit = low >> this.shift; unit < stop; unit++) {
      if (times[unit] > time) continue;
      times[unit] = time;
      sites[unit] = site;
    }
  }

  /** Makes whole units of these bytes, and gives the unit after them. */
  private fit(low: number, high: number): number {
    const cut = low | high | PAGE;
    const shift = 31 - Math.clz32(cut & -cut);
    if (shift < this.shift) this.refine(shift);
    const stop = high >> this.shift;
    if (stop > this.times.length) this.extend(stop);
    return stop;
  }

  /** The arrays end with the last unit that was marked, or soon after: most segments are far smaller than a page. */
  private extend(units: number): void {
    const longer = (short: Int32Array): Int32Array<ArrayBuffer> => {
      const long = new Int32Array(Math.min(Math.max(units, 2 * short.length), PAGE >> this.shift));
      long.set(short);
      return long;
    };
    this.times = longer(this.times);
    this.sites = longer(this.sites);
  }

  private refine(shift: number): void {
    const spread = (coarse: Int32Array): Int32Array<ArrayBuffer> => {
      const each = 1 << (this.shift - shift);
      const fine = new Int32Array(coarse.length * each);
      coarse.forEach((value, unit) => value !== 0 && fine.fill(value, unit * each, (unit + 1) * each));
      return fine;
    };
    this.times = spread(this.times);
    this.sites = spread(this.sites);
    this.shift = shift;
  }
}

/** What an access finds in the page at `base`: its own marks, and those that it is not known to follow. */
interface Conflict {
  readonly later: Later;
  readonly base: number;
  readonly own: Marks;
  readonly rivals: readonly { marks: Marks; known: number }[];
}

/** The history of accesses to one segment. */
export class Shadow {
  private readonly pages = new Map<number, Marks[]>();
  /** What `meet` last found. The rows of one access mostly share their pages. */
  private met: Conflict | undefined;

  /**
   * Notes a row of an access, bytes [low, high), and reports the earlier accesses that conflict and are not ordered before
   * it. `later` is one object for all the rows, and a new one for each access.
   */
  access(
    later: Later,
    clock: Clock,
    low: number,
    high: number,
    onRace: (earlier: Earlier, offset: number) => void,
  ): void {
    for (let base = low - (low % PAGE); base < high; base += PAGE) {
      const from = Math.max(low - base, 0);
      const to = Math.min(high - base, PAGE);
      if (this.met?.later !== later || this.met.base !== base) this.met = this.meet(later, clock, base);
      const { own, rivals } = this.met;
      for (const { marks, known } of rivals) findUnordered(marks, known, from, to, base, onRace);
      if (later.pending === LENT) own.count(from, to, 1, later.site);
      else own.mark(from, to, clock.of(later.image), later.site);
    }
  }

  /** Ends an access in the lane `LENT`. */
  giveBack(lent: Later, low: number, high: number): void {
    for (let base = low - (low % PAGE); base < high; base += PAGE) {
      const marks = this.pages.get(base)?.find((it) => it.isFor(lent));
      marks?.count(Math.max(low - base, 0), Math.min(high - base, PAGE), -1, lent.site);
    }
  }

  /** An image has seen what these few bytes hold, so the puts and updates of them that it knows of have arrived. */
  settle(image: number, clock: Clock, offset: number, bytes: number): void {
    const from = offset % PAGE;
    for (const marks of this.pages.get(offset - from) ?? []) {
      const { pending, access } = marks;
      if (pending === undefined || pending === LENT) continue;
      // The image's own atomic has yet to give what it has seen.
      const shows = pending.order !== OwnOrder.Nothing || (access >= Access.AtomicWrite && marks.image !== image);
      marks.writeStretches();
      const time = marks.times[from >> marks.shift];
      if (shows && time > 0 && time <= clock.of(marks.image)) marks.erase(from, Math.min(from + bytes, PAGE));
    }
  }

  private meet(later: Later, clock: Clock, base: number): Conflict {
    let page = this.pages.get(base);
    if (page === undefined) this.pages.set(base, (page = []));
    let own: Marks | undefined;
    const rivals = [];
    for (const marks of page) {
      if (marks.isFor(later)) own = marks;
      if (!conflict(marks.access, later.access, marks.atomicity === later.atomicity)) continue;
      const known = orderedUpTo(marks, later, clock);
      if (marks.latest <= known) continue;
      marks.writeStretches();
      rivals.push({ marks, known });
    }
    if (own === undefined) page.push((own = new Marks(later.image, later.access, later.pending, later.atomicity)));
    return { later, base, own, rivals };
  }
}

/** The last time at which an access that `marks` has is sure to come before `later`. */
function orderedUpTo({ image, pending }: Marks, later: Later, clock: Clock): number {
  if (pending === undefined) return clock.of(image);
  if (pending === LENT) return 0;
  const complete = clock.ofTransfers(image, pending.lane, pending.peer);
  if (image !== later.image || pending.order === OwnOrder.Nothing) return complete;
  if (pending.order === OwnOrder.Always) return Infinity;
  return later.fenced?.lane === pending.lane ? Math.max(complete, later.fenced.time) : complete;
}

function findUnordered(
  { image, access, times, sites, shift }: Marks,
  known: number,
  from: number,
  to: number,
  base: number,
  onRace: (earlier: Earlier, offset: number) => void,
): void {
  for (let unit = from >> shift, reported = -1; unit << shift < to && unit < times.length; unit++) {
    if (times[unit] <= known || sites[unit] === reported) continue;
    reported = sites[unit];
    onRace({ image, access, site: reported }, base + Math.max(from, unit << shift));
  }
}

/** Two atomics of one type never do. */
function conflict(a: Access, b: Access, oneType: boolean): boolean {
  const writes = (access: Access): boolean => access !== Access.Read && access !== Access.AtomicRead;
  return (writes(a) || writes(b)) && (!oneType || a < Access.AtomicRead || b < Access.AtomicRead);
}
