import { Access } from "../../rma/observer.js";
import type { Clock } from "./clocks.js";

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
export interface Pending {
  readonly lane: number;
  readonly peer: number;
  /** Whether it is no put. In the image's own memory, its own later accesses can then race with it. */
  readonly lasting: boolean;
}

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

  constructor(
    readonly image: number,
    readonly access: Access,
    readonly pending: Pending | undefined,
    readonly type: number | undefined,
  ) {}

  mark(low: number, high: number, time: number, site: number): void {
    const cut = low | high | PAGE;
    const shift = 31 - Math.clz32(cut & -cut);
    if (shift < this.shift) this.refine(shift);
    const stop = high >> this.shift;
    if (stop > this.times.length) this.extend(stop);
    let unit = low >> this.shift;
    if (stop - unit > 16) {
      this.times.fill(time, unit, stop);
      this.sites.fill(site, unit, stop);
    } else {
      for (; unit < stop; unit++) {
        this.times[unit] = time;
        this.sites[unit] = site;
      }
    }
    this.latest = Math.max(this.latest, time);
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

/** The history of accesses to one segment. */
export class Shadow {
  private readonly pages = new Map<number, Marks[]>();

  constructor(private readonly owner: number) {}

  /** Notes an access to bytes [low, high), and reports the earlier ones that conflict and are not ordered before it. */
  access(
    image: number,
    access: Access,
    site: number,
    clock: Clock,
    low: number,
    high: number,
    onRace: (earlier: Earlier, offset: number) => void,
    pending = this.pendingOf(image, access, 0),
    type?: number,
  ): void {
    for (let base = low - (low % PAGE); base < high; base += PAGE) {
      const from = Math.max(low - base, 0);
      const to = Math.min(high - base, PAGE);
      let page = this.pages.get(base);
      if (page === undefined) this.pages.set(base, (page = []));
      let own: Marks | undefined;
      for (const marks of page) {
        const { pending: earlier } = marks;
        const alike = earlier?.lane === pending?.lane && earlier?.peer === pending?.peer && marks.type === type;
        if (marks.image === image && marks.access === access && alike) own = marks;
        if (
          (marks.image !== image || (earlier?.lasting && image === this.owner)) &&
          conflict(marks.access, access, marks.type === type)
        ) {
          const known = earlier ? clock.ofTransfers(marks.image, earlier.lane, earlier.peer) : clock.of(marks.image);
          if (marks.latest > known) findUnordered(marks, known, from, to, base, onRace);
        }
      }
      if (own === undefined) page.push((own = new Marks(image, access, pending, type)));
      own.mark(from, to, clock.of(image), site);
    }
  }

  /** The owner has seen what these few bytes hold, so the puts to them that it knows of have arrived. */
  settle(clock: Clock, offset: number, bytes: number): void {
    const from = offset % PAGE;
    for (const marks of this.pages.get(offset - from) ?? []) {
      const time = marks.times[from >> marks.shift];
      if (marks.pending?.lasting === false && time > 0 && time <= clock.of(marks.image))
        marks.mark(from, Math.min(from + bytes, PAGE), 0, 0);
    }
  }

  /** A put may take effect after its call has returned. */
  pendingOf(image: number, access: Access, lane: number): Pending | undefined {
    const isPut = image !== this.owner && (access === Access.Write || access === Access.AtomicWrite);
    return isPut ? { lane, peer: this.owner, lasting: false } : undefined;
  }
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
