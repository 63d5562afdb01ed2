// An image's accesses since its last event. Their order makes no difference, so they are gathered by site.

import type { Layout } from "../../../transport/copy/layout.js";
import type { Access } from "../../rma/observer.js";
import { addElements, forEachRun, highOf, joinRuns, lowOf, runOf, type BoxRuns } from "./boxes.js";
import type { AccessRun } from "./access-run.js";
import type { Accesses } from "./events.js";
import type { FreedBlocks } from "./freed.js";
import { Regions } from "./regions.js";

export type AccessEvent = Accesses & { readonly kind: "access"; readonly boxes: number[] };

export class AccessLog {
  readonly regions = new Regions();
  private readonly open: AccessRun[] = [];
  /** The numbers that it holds. */
  size = 0;
  /** Set for a compiled program. */
  freed: FreedBlocks | undefined;
  /** By site, kind of access, and whether the boxes are runs. */
  private readonly events = new Map<number, AccessEvent[]>();

  private turns = 0;

  /** `grown` is called after the first access and then now and again, and may `take`. */
  constructor(readonly grown: () => void) {}

  /** A run has left its stride, or `opened` has begun. */
  turned(opened?: AccessRun): void {
    const first = opened !== undefined && this.open.push(opened) === 1;
    if (first || (++this.turns & 0xff) === 0) this.grown();
  }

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
    forEachRun(boxes, (run) => this.addRuns(site, access, { ...run, rows: 1, rowStride: 0 }));
  }

  addBytes(site: number, access: Access, offset: number, bytes: number): void {
    this.addRuns(site, access, { offset, bytes, count: 1, stride: 0, rows: 1, rowStride: 0 });
  }

  /** Runs in this image's memory. What lies in no segment is out of other images' reach. */
  addRuns(site: number, access: Access, runs: BoxRuns): void {
    const { offset, bytes, count, stride, rows, rowStride } = runs;
    const low = lowOf(runs);
    const high = highOf(runs);
    const hasRows = rows > 1 && rowStride !== 0;
    const hasPieces = count > 1 && stride !== 0;
    const suspect = this.freed?.overlaps(low, high);
    if (suspect && !hasRows) this.freed!.check(site, runOf(offset, bytes, count, stride));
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
