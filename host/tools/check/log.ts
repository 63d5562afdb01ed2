// An image's accesses since its last event. Their order makes no difference, so they are gathered by site.

import type { Layout } from "../../../transport/copy/layout.js";
import type { Access } from "../../rma/observer.js";
import { addElements, boundsOf, forEachRow, joinRuns, type BoxRuns } from "./boxes.js";
import type { Accesses } from "./events.js";
import type { FreedBlocks } from "./freed.js";
import { Regions } from "./regions.js";

export type AccessEvent = Accesses & { readonly kind: "access"; readonly boxes: number[] };

/** The latest accesses of one instruction or expression, for as long as they keep one stride. */
export class AccessRun {
  private start = 0;
  protected next = -1;
  protected stride = 0;
  private count = 0;
  private bytes = 0;
  private place = -1;
  /** The runs before this one, for as long as they are alike and evenly spaced, as the rows of a loop nest are. */
  private readonly earlier: BoxRuns = { offset: 0, bytes: 0, count: 0, stride: 0, rows: 0, rowStride: 0 };

  /** `siteOf` gives the site of a place. */
  constructor(
    private readonly log: AccessLog,
    private readonly access: Access,
    private readonly siteOf: (place: number) => number,
  ) {}

  add(address: number, bytes: number, place: number): void {
    if (address !== this.next || bytes !== this.bytes || place !== this.place) return this.turn(address, bytes, place);
    this.next += this.stride;
    // A loop that spins on one element must be heard too.
    if ((++this.count & 0xffff) === 0) this.log.grown();
  }

  /** For a subclass whose callers follow the stride by themselves: takes in the `steps` that they have made. */
  protected advance(steps: number): void {
    this.count += steps;
    this.next += steps * this.stride;
  }

  close(): void {
    if (this.count > 0) this.endRow();
    this.emit();
    this.count = 0;
    this.next = -1;
  }

  private turn(address: number, bytes: number, place: number): void {
    if (this.count === 1 && bytes === this.bytes && place === this.place) {
      this.stride = address - this.start;
      this.next = address + this.stride;
      this.count = 2;
      return;
    }
    const opens = this.count === 0;
    if (opens) this.log.open.push(this);
    else this.endRow();
    if (place !== this.place) this.emit();
    // The next row of a loop most likely has the stride of the last.
    this.start = address;
    this.next = address + this.stride;
    this.count = 1;
    this.bytes = bytes;
    this.place = place;
    if (opens || (this.earlier.rows & 0xff) <= 1) this.log.grown();
  }

  private endRow(): void {
    const { earlier, start, bytes, count, stride } = this;
    const alike = earlier.rows > 0 && bytes === earlier.bytes && count === earlier.count && stride === earlier.stride;
    if (alike && earlier.rows === 1) earlier.rowStride = start - earlier.offset;
    if (alike && start === earlier.offset + earlier.rows * earlier.rowStride) return void earlier.rows++;
    this.emit();
    earlier.offset = start;
    earlier.bytes = bytes;
    earlier.count = count;
    earlier.stride = stride;
    earlier.rows = 1;
  }

  private emit(): void {
    if (this.earlier.rows > 0) this.log.addRuns(this.siteOf(this.place), this.access, this.earlier);
    this.earlier.rows = 0;
  }
}

export class AccessLog {
  readonly regions = new Regions();
  readonly open: AccessRun[] = [];
  /** The numbers that it holds. */
  size = 0;
  /** Set for a compiled program. */
  freed: FreedBlocks | undefined;
  /** By site, kind of access, and whether the boxes are runs. */
  private readonly events = new Map<number, AccessEvent[]>();

  /** `grown` is called whenever a run begins, and may `take`. */
  constructor(readonly grown: () => void) {}

  add(site: number, access: Access, segment: string, layout: Layout, first: number, count: number, shift = 0): void {
    const boxes = this.boxesOf(site, access, segment, false);
    this.size -= boxes.length;
    addElements(boxes, layout, first, count, shift);
    this.size += boxes.length;
  }

  /** Elements that count from `base` in this image's memory. */
  addOwn(site: number, access: Access, base: number, layout: Layout): void {
    const [low, high] = [base + layout.low, base + layout.high];
    let whole = false;
    for (const region of this.freed?.overlaps(low, high) ? [] : this.regions.near(low)) {
      if (low < region.low || high > region.high) continue;
      this.add(site, access, region.segment, layout, 0, layout.length, base - region.origin);
      whole = true;
    }
    if (whole) return;
    const boxes: number[] = [];
    addElements(boxes, layout, 0, layout.length, base);
    forEachRow(boxes, (start, end) => this.addBytes(site, access, start, end - start));
  }

  addBytes(site: number, access: Access, offset: number, bytes: number): void {
    this.addRuns(site, access, { offset, bytes, count: 1, stride: 0, rows: 1, rowStride: 0 });
  }

  /** Runs in this image's memory. What lies in no segment is out of other images' reach. */
  addRuns(site: number, access: Access, runs: BoxRuns): void {
    const { offset, bytes, count, stride, rows, rowStride } = runs;
    const [low, high] = boundsOf(runs);
    const [hasRows, hasPieces] = [rows > 1 && rowStride !== 0, count > 1 && stride !== 0];
    const suspect = this.freed?.overlaps(low, high);
    if (suspect && !hasRows) this.freed!.check(site, low, bytes, count, Math.abs(stride));
    let whole = false;
    for (const region of suspect && hasRows ? [] : this.regions.near(low)) {
      if (low < region.low || low >= region.high || (high > region.high && (hasRows || hasPieces))) continue;
      const boxes = this.boxesOf(site, access, region.segment, true);
      this.size -= boxes.length;
      joinRuns(boxes, high > region.high ? { ...runs, bytes: region.high - low } : runs, -region.origin);
      this.size += boxes.length;
      whole = true;
    }
    if (whole) return;
    if (hasRows)
      for (let k = 0; k < rows; k++) this.addRuns(site, access, { ...runs, offset: offset + k * rowStride, rows: 1 });
    else if (hasPieces) for (let k = 0; k < count; k++) this.addBytes(site, access, offset + k * stride, bytes);
  }

  close(): void {
    for (const run of this.open.splice(0)) run.close();
  }

  /** Moves all that it holds to `events`. */
  take(events: { push(event: AccessEvent): unknown }): void {
    this.close();
    for (const list of this.events.values()) for (const event of list) events.push(event);
    this.events.clear();
    this.size = 0;
  }

  private boxesOf(site: number, access: Access, segment: string, ofRuns: boolean): number[] {
    const key = 16 * site + 2 * access + Number(ofRuns);
    const list = this.events.get(key) ?? this.events.set(key, []).get(key)!;
    // A site seldom goes back and forth between many segments.
    for (let k = list.length - 1; k >= 0 && k >= list.length - 8; k--)
      if (list[k].segment === segment) return list[k].boxes;
    list.push({ kind: "access", segment, access, site, boxes: [] });
    return list[list.length - 1].boxes;
  }
}
