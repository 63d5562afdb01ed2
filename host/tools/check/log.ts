// An image's accesses since its last event. Their order makes no difference, so they are gathered by site.

import type { Layout } from "../../../transport/copy/layout.js";
import type { Access } from "../../rma/observer.js";
import { addElements, forEachRow, joinRun } from "./boxes.js";
import type { Accesses } from "./events.js";
import type { FreedBlocks } from "./freed.js";
import { Regions } from "./regions.js";

export type AccessEvent = Accesses & { readonly kind: "access"; readonly boxes: number[] };

/** The latest accesses of one instruction or expression, for as long as they keep one stride. */
export class Run {
  private start = 0;
  protected next = -1;
  protected stride = 0;
  private count = 0;
  private bytes = 0;
  private place = -1;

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
    const { start, bytes, count, stride, access } = this;
    this.count = 0;
    this.next = -1;
    if (count > 0) this.log.addRun(this.siteOf(this.place), access, start, bytes, count, stride);
  }

  private turn(address: number, bytes: number, place: number): void {
    if (this.count === 1 && bytes === this.bytes && place === this.place) {
      this.stride = address - this.start;
      this.next = address + this.stride;
      this.count = 2;
      return;
    }
    if (this.count === 0) this.log.open.push(this);
    this.close();
    // The next row of a loop most likely has the stride of the last.
    this.start = address;
    this.next = address + this.stride;
    this.count = 1;
    this.bytes = bytes;
    this.place = place;
    this.log.grown();
  }
}

export class AccessLog {
  readonly regions = new Regions();
  readonly open: Run[] = [];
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
    forEachRow(boxes, (start, end) => this.addRun(site, access, start, end - start, 1, 0));
  }

  /** The same for a run. What lies in no segment is out of other images' reach. */
  addRun(site: number, access: Access, start: number, bytes: number, count: number, stride: number): void {
    const last = start + (count - 1) * stride;
    const [low, high] = stride < 0 ? [last, start + bytes] : [start, last + bytes];
    this.freed?.check(site, low, bytes, count, Math.abs(stride));
    let whole = false;
    for (const region of this.regions.near(low)) {
      if (low < region.low || low >= region.high || (high > region.high && count > 1)) continue;
      const boxes = this.boxesOf(site, access, region.segment, true);
      this.size -= boxes.length;
      joinRun(boxes, start - region.origin, Math.min(bytes, region.high - low), count, stride);
      this.size += boxes.length;
      whole = true;
    }
    for (let k = 0; k < count && count > 1 && stride !== 0 && !whole; k++)
      this.addRun(site, access, start + k * stride, bytes, 1, 0);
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
