import { Status } from "../../../transport/shm/control.js";
import type { Layout } from "../../../transport/copy/layout.js";
import type { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { AtomicOp, TypeCode } from "../../../transport/memory/types.js";
import { describeCall, firstInCall, hasCode } from "../../base/call.js";
import { self, SYSTEM } from "../../rma/image.js";
import {
  Access,
  type Observer,
  type Pairing,
  type SegmentId,
  type SegmentLabel,
  type SegmentName,
} from "../../rma/observer.js";
import { DECISION_TAG } from "../../rma/host.js";
import { receive } from "../../rma/messages.js";
import type { CheckEvent, CheckReport } from "./events.js";
import { addElements } from "./ranges.js";
import { Sites } from "./sites.js";
import { forgetStores, Watched } from "./stores.js";

/** In events and range ends: the size at which a report is sent, and at which the image waits for the job to catch up. */
const BATCH = 2 ** 12;
const AHEAD = 2 ** 16;
const REPORT_COST = 32;
/** Between two synchronisations, stores to a small array are traced to the line that took `local` this many times. */
const SITES_PER_SEGMENT = 8;
const SMALL_BYTES = 2 ** 16;

interface View {
  readonly watched: Watched;
  site: number;
  uses: number;
}

/** Records the accesses and synchronisations of one image, for the job's `RaceDetector`. */
export class Recorder implements Observer {
  private events: CheckEvent[] = [];
  private weight = 0;
  private unconfirmed = 0;
  private readonly sites: Sites;
  private readonly views = new Map<string, View>();
  /** Set once image 0, which hands out the tickets, has failed. */
  private blind = false;

  constructor(
    private readonly report: (report: CheckReport) => void,
    clean: (stack: string) => string,
  ) {
    this.sites = new Sites(clean, (event) => this.events.push(event));
  }

  access(name: SegmentName, access: Access, layout: Layout, first: number, count: number): void {
    if (this.blind) return;
    const segment = keyOf(name.image, name);
    const site = this.sites.here(describeCall());
    const last = this.events.at(-1);
    const same = last?.kind === "access" && last.segment === segment && last.site === site && last.access === access;
    const ranges = same ? (last.ranges as number[]) : [];
    const before = ranges.length;
    addElements(ranges, layout, first, count);
    if (!same) this.events.push({ kind: "access", segment, access, site, ranges });
    this.weight += 1 + ranges.length - before;
    if (this.weight >= BATCH) this.send(true);
  }

  release(key: string, pairing: Pairing): void {
    this.synchronise((ticket) => ({ kind: "release", ticket, key, pairing }));
  }

  acquire(key: string, pairing: Pairing, count: number): void {
    this.synchronise((ticket) => ({ kind: "acquire", ticket, key, pairing, count }));
  }

  named(segment: SegmentId, label: SegmentLabel): void {
    this.events.push({ kind: "named", segment: keyOf(self.image, segment), label });
  }

  freed(own: SegmentId): void {
    const segment = keyOf(self.image, own);
    const view = this.views.get(segment);
    if (view !== undefined) this.recordStores(segment, view);
    this.views.delete(segment);
    this.events.push({ kind: "freed", segment });
  }

  viewed(own: SegmentId, start: number, bytes: number, size: number): void {
    const segment = keyOf(self.image, own);
    let view = this.views.get(segment);
    if (view === undefined) {
      view = { watched: new Watched(self.heap.table.address(own.slot) + start, start, bytes, size), site: 0, uses: 0 };
      this.views.set(segment, view);
    } else if (view.uses >= SITES_PER_SEGMENT) {
      return;
    } else if (bytes <= SMALL_BYTES) {
      this.recordStores(segment, view);
    }
    view.uses++;
    view.site = this.sites.here("store through local");
  }

  overwritten(data: LocalBuffer): void {
    forgetStores(data);
  }

  flush(ending: boolean): void {
    if (ending) this.recordAllStores();
    if (this.events.length > 0) this.send(false);
  }

  private synchronise(event: (ticket: number) => CheckEvent): void {
    if (this.blind) return;
    if (firstInCall()) this.recordAllStores();
    try {
      if (self.control.statusOf(0) === Status.Failed) return this.giveUp();
      // Past the observer. Drawing it may wait, and a wait sends the events so far.
      const ticket = Number(
        self.endpoint
          .segment(0, SYSTEM.slot, SYSTEM.generation)
          .atomic(AtomicOp.Add, TypeCode.I64, self.system.tickets, 1n, 0n),
      );
      this.events.push(event(ticket));
    } catch (error) {
      if (!hasCode(error, "FAILED_IMAGE")) throw error;
      return this.giveUp();
    }
    // The job can analyse nothing past a ticket that it has not seen.
    this.send(true);
  }

  private giveUp(): void {
    this.blind = true;
    this.events.push({ kind: "blind", cause: "image 0, which orders the record, has failed" });
    this.send(true);
  }

  private recordAllStores(): void {
    for (const [segment, view] of this.views) {
      this.recordStores(segment, view);
      view.uses = 0;
    }
  }

  private recordStores(segment: string, { watched, site }: View): void {
    const ranges = Uint32Array.from(watched.takeStores());
    if (ranges.length > 0) this.events.push({ kind: "access", segment, access: Access.Write, site, ranges });
    this.weight += ranges.length;
  }

  private send(mayWait: boolean): void {
    this.unconfirmed += this.weight + REPORT_COST;
    const confirm = mayWait && this.unconfirmed >= AHEAD;
    this.report({ kind: "check", events: this.events, confirm });
    this.events = [];
    this.weight = 0;
    if (!confirm) return;
    this.unconfirmed = 0;
    receive(DECISION_TAG, () => "for the race checker");
  }
}

function keyOf(image: number, { slot, generation }: SegmentId): string {
  return `${image} ${slot} ${generation}`;
}
