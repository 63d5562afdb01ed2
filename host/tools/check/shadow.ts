import { Access } from "../../rma/observer.js";
import type { Clock } from "./clocks.js";

const PAGE_BITS = 14;
const PAGE = 2 ** PAGE_BITS;

/** One image's access, as another's finds it. */
export interface Earlier {
  readonly image: number;
  readonly access: Access;
  readonly site: number;
}

/**
 * When, and from where, one image last made one kind of access to each unit of a page. Its earlier ones need not be
 * kept: whatever follows the last follows those too.
 */
class Marks {
  /** Units have 2^shift bytes, and get smaller when an access cuts one. */
  shift = PAGE_BITS;
  times = new Int32Array(1);
  sites = new Int32Array(1);
  latest = 0;

  constructor(
    readonly image: number,
    readonly access: Access,
  ) {}

  mark(low: number, high: number, time: number, site: number): void {
    const cut = low | high | PAGE;
    const shift = 31 - Math.clz32(cut & -cut);
    if (shift < this.shift) this.refine(shift);
    const stop = high >> this.shift;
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

  private refine(shift: number): void {
    const spread = (coarse: Int32Array): Int32Array<ArrayBuffer> => {
      const fine = new Int32Array(PAGE >> shift);
      const each = 1 << (this.shift - shift);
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
  ): void {
    for (let base = low - (low % PAGE); base < high; base += PAGE) {
      const from = Math.max(low - base, 0);
      const to = Math.min(high - base, PAGE);
      let page = this.pages.get(base);
      if (page === undefined) this.pages.set(base, (page = []));
      let own: Marks | undefined;
      for (const marks of page) {
        if (marks.image === image) {
          if (marks.access === access) own = marks;
        } else if (conflict(marks.access, access)) {
          const known = this.isPut(marks) ? clock.ofPuts(marks.image, this.owner) : clock.of(marks.image);
          if (marks.latest > known) findUnordered(marks, known, from, to, base, onRace);
        }
      }
      if (own === undefined) page.push((own = new Marks(image, access)));
      own.mark(from, to, clock.of(image), site);
    }
  }

  /** The owner has seen what these few bytes hold, so the puts to them that it knows of have arrived. */
  settle(clock: Clock, offset: number, bytes: number): void {
    const from = offset % PAGE;
    for (const marks of this.pages.get(offset - from) ?? []) {
      const time = marks.times[from >> marks.shift];
      if (this.isPut(marks) && time > 0 && time <= clock.of(marks.image))
        marks.mark(from, Math.min(from + bytes, PAGE), 0, 0);
    }
  }

  /** Whether it may take effect after its call has returned. */
  private isPut({ image, access }: Marks): boolean {
    return image !== this.owner && (access === Access.Write || access === Access.AtomicWrite);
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
  for (let unit = from >> shift, reported = -1; unit << shift < to; unit++) {
    if (times[unit] <= known || sites[unit] === reported) continue;
    reported = sites[unit];
    onRace({ image, access, site: reported }, base + Math.max(from, unit << shift));
  }
}

function conflict(a: Access, b: Access): boolean {
  const writes = (access: Access): boolean => access !== Access.Read && access !== Access.AtomicRead;
  return (writes(a) || writes(b)) && (a < Access.AtomicRead || b < Access.AtomicRead);
}
