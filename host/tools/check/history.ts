// When, and from which site, the bytes of a segment last had one image's accesses of one kind. Its earlier ones need not
// be kept: whatever follows the last follows those too.

import { firstFrom, firstShared, pieceEnd, type ByteRun } from "./boxes.js";

const PAGE_BITS = 14;
const PAGE = 2 ** PAGE_BITS;
const NONE = new Int32Array(0);

/** In bytes, the least run that is kept whole. */
const LONG = 128;
/** Whole runs are written to their pages once there are this many, or once searches have passed over that many. */
const [MOST_WHOLE, MOST_PASSED] = [2 ** 12, 2 ** 20];

interface WholeRun {
  readonly run: ByteRun;
  /** The byte after its last. */
  readonly high: number;
  time: number;
  site: number;
}

export class AccessHistory {
  /** No mark has a later time. */
  latest = 0;
  /** The same for the marks in `pages`. */
  private latestInPages = 0;
  /** By their first byte. */
  private readonly pages = new Map<number, PageMarks>();
  /** By a hash of their bytes. A loop comes back to the same runs, and so costs nothing for each element. */
  private whole: Map<number, WholeRun> | undefined;
  private passed = 0;

  /** No `time` is earlier than the last. */
  mark(run: ByteRun, time: number, site: number): void {
    const { offset, bytes, count, stride } = run;
    this.latest = time;
    if (bytes * count < LONG) return this.write(run, time, site);
    const whole = (this.whole ??= new Map<number, WholeRun>());
    const key = (offset ^ Math.imul(bytes + 7919 * count + 104729 * stride, 0x9e3779b1)) & 0x3fffffff;
    const known = whole.get(key);
    if (known !== undefined && isSame(known.run, run)) return void ((known.time = time), (known.site = site));
    if (known !== undefined) this.write(known.run, known.time, known.site);
    if (whole.size === MOST_WHOLE) this.writeWhole(0, Infinity);
    whole.set(key, { run, high: offset + (count - 1) * stride + bytes, time, site });
  }

  /** For a history that counts the requests which have each byte, in the place of times. */
  count(run: ByteRun, change: 1 | -1, site: number): void {
    this.latestInPages = this.latest += change;
    this.forEachPiece(run, (page, from, to) => page.count(from, to, change, site));
  }

  /** Gives the marks that `run` meets, and that are later than `known`. */
  search(run: ByteRun, known: number, found: (site: number, offset: number) => void): void {
    if (this.whole !== undefined) {
      const high = run.offset + (run.count - 1) * run.stride + run.bytes;
      for (const earlier of this.whole.values()) {
        if (earlier.time <= known || earlier.high <= run.offset || earlier.run.offset >= high) continue;
        const shared = firstShared(earlier.run, run);
        if (shared < Infinity) found(earlier.site, shared);
      }
      if ((this.passed += this.whole.size) > MOST_PASSED) this.writeWhole(0, Infinity);
    }
    for (let at = run.offset; at < Infinity && this.latestInPages > known;) {
      const base = at - (at % PAGE);
      const page = this.pages.get(base);
      const stop = page === undefined || page.latest <= known ? base + PAGE : Math.min(pieceEnd(run, at), base + PAGE);
      if (page !== undefined && page.latest > known) page.search(at - base, stop - base, known, base, found);
      at = firstFrom(run, stop);
    }
  }

  /** Forgets the mark on a few bytes, unless it is later than `known`. */
  erase(offset: number, bytes: number, known: number): void {
    this.writeWhole(offset, offset + bytes);
    const from = offset % PAGE;
    this.pages.get(offset - from)?.erase(from, Math.min(from + bytes, PAGE), known);
  }

  /** Writes the whole runs that reach into [low, high) to their pages. */
  private writeWhole(low: number, high: number): void {
    this.passed = 0;
    this.whole?.forEach((it, key, whole) => {
      if (it.high > low && it.run.offset < high && whole.delete(key)) this.write(it.run, it.time, it.site);
    });
  }

  private write(run: ByteRun, time: number, site: number): void {
    this.latestInPages = Math.max(this.latestInPages, time);
    this.forEachPiece(run, (page, from, to) => page.write(from, to, time, site));
  }

  private forEachPiece(run: ByteRun, visit: (page: PageMarks, from: number, to: number) => void): void {
    for (let at = run.offset; at < Infinity;) {
      const base = at - (at % PAGE);
      const stop = Math.min(pieceEnd(run, at), base + PAGE);
      visit(this.pages.get(base) ?? this.pages.set(base, new PageMarks()).get(base)!, at - base, stop - base);
      at = firstFrom(run, stop);
    }
  }
}

function isSame(a: ByteRun, b: ByteRun): boolean {
  return a.offset === b.offset && a.bytes === b.bytes && a.count === b.count && a.stride === b.stride;
}

/** A time and a site for each unit of a page. */
class PageMarks {
  /** No unit has a later time. */
  latest = 0;
  /** Units have 2^shift bytes, and get smaller when an access cuts one. */
  private shift = PAGE_BITS;
  private times = NONE;
  private sites = NONE;

  write(low: number, high: number, time: number, site: number): void {
    const stop = this.fit(low, high);
    const { times, sites } = this;
    for (let unit = low >> this.shift; unit < stop; unit++) {
      if (times[unit] > time) continue;
      times[unit] = time;
      sites[unit] = site;
    }
    this.latest = Math.max(this.latest, time);
  }

  count(low: number, high: number, change: 1 | -1, site: number): void {
    const stop = this.fit(low, high);
    for (let unit = low >> this.shift; unit < stop; unit++) this.times[unit] += change;
    if (change > 0) this.sites.fill(site, low >> this.shift, stop);
    this.latest += change;
  }

  erase(low: number, high: number, known: number): void {
    const time = this.times[low >> this.shift];
    if (!(time > 0 && time <= known)) return;
    const stop = this.fit(low, high);
    this.times.fill(0, low >> this.shift, stop);
  }

  search(low: number, high: number, known: number, base: number, found: (site: number, offset: number) => void): void {
    const { times, sites, shift } = this;
    for (let unit = low >> shift, reported = -1; unit << shift < high && unit < times.length; unit++) {
      if (times[unit] <= known || sites[unit] === reported) continue;
      reported = sites[unit];
      found(reported, base + Math.max(low, unit << shift));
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
