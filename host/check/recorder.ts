import { Status } from "../../transport/control.js";
import type { Layout } from "../../transport/layout.js";
import type { Place } from "../../transport/place.js";
import { FixedSlot } from "../../transport/regions.js";
import type { Span } from "../../transport/span.js";
import { AtomicOp, TypeCode } from "../../transport/types.js";
import { describeCall, firstInCall } from "../image/call.js";
import { CoarrayError } from "../image/errors.js";
import { self } from "../image/image.js";
import { Access, type Observer, type Pairing, type RegionLabel, type RegionName } from "../image/observer.js";
import { VERDICT_TAG } from "../image/protocol.js";
import { receive } from "../sync/wait.js";
import type { CheckEvent } from "./events.js";
import { addElements } from "./ranges.js";
import { Sites } from "./sites.js";
import { forgetStores, Watched } from "./stores.js";

type Own = Omit<RegionName, "image">;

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
  /** Taken before places are observed. Null once it is out of reach. */
  private tickets: Place | null = self.endpoint.place(0, FixedSlot.System, 1);

  constructor(clean: (stack: string) => string) {
    this.sites = new Sites(clean, (event) => this.events.push(event));
  }

  access(name: RegionName, access: Access, layout: Layout, first: number, count: number): void {
    if (this.tickets === null) return;
    const region = keyOf(name.image, name);
    const site = this.sites.here(describeCall());
    const last = this.events.at(-1);
    const same = last?.kind === "access" && last.region === region && last.site === site && last.access === access;
    const ranges = same ? (last.ranges as number[]) : [];
    const before = ranges.length;
    addElements(ranges, layout, first, count);
    if (!same) this.events.push({ kind: "access", region, access, site, ranges });
    this.weight += 1 + ranges.length - before;
    if (this.weight >= BATCH) this.send(true);
  }

  release(key: string, pairing: Pairing): void {
    this.synchronise((ticket) => ({ kind: "release", ticket, key, pairing }));
  }

  acquire(key: string, pairing: Pairing, count: number): void {
    this.synchronise((ticket) => ({ kind: "acquire", ticket, key, pairing, count }));
  }

  named(region: Own, label: RegionLabel): void {
    this.events.push({ kind: "named", region: keyOf(self.image, region), label });
  }

  freed(own: Own): void {
    const region = keyOf(self.image, own);
    const view = this.views.get(region);
    if (view !== undefined) this.recordStores(region, view);
    this.views.delete(region);
    this.events.push({ kind: "freed", region });
  }

  viewed(own: Own, start: number, bytes: number, size: number): void {
    const region = keyOf(self.image, own);
    let view = this.views.get(region);
    if (view === undefined) {
      view = { watched: new Watched(self.heap.table.address(own.slot) + start, start, bytes, size), site: 0, uses: 0 };
      this.views.set(region, view);
    } else if (view.uses >= SITES_PER_SEGMENT) {
      return;
    } else if (bytes <= SMALL_BYTES) {
      this.recordStores(region, view);
    }
    view.uses++;
    view.site = this.sites.here("store through local");
  }

  overwritten(data: Span): void {
    forgetStores(data);
  }

  flush(ending: boolean): void {
    if (ending) this.recordAllStores();
    if (this.events.length > 0) this.send(false);
  }

  private synchronise(event: (ticket: number) => CheckEvent): void {
    if (this.tickets === null) return;
    if (firstInCall()) this.recordAllStores();
    try {
      if (self.control.statusOf(0) === Status.Failed) throw new CoarrayError("FAILED_IMAGE", "");
      // Drawing it may wait, and a wait sends the events so far.
      const ticket = Number(this.tickets.atomic(AtomicOp.Add, TypeCode.I64, self.system.tickets, 1n, 0n));
      this.events.push(event(ticket));
    } catch (error) {
      if (!(error instanceof CoarrayError) || error.code !== "FAILED_IMAGE") throw error;
      this.tickets = null;
      this.events.push({ kind: "blind", cause: "image 0, which orders the record, has failed" });
    }
    // The job can analyse nothing past a ticket that it has not seen.
    this.send(true);
  }

  private recordAllStores(): void {
    for (const [region, view] of this.views) {
      this.recordStores(region, view);
      view.uses = 0;
    }
  }

  private recordStores(region: string, { watched, site }: View): void {
    const ranges = Uint32Array.from(watched.takeStores());
    if (ranges.length > 0) this.events.push({ kind: "access", region, access: Access.Write, site, ranges });
    this.weight += ranges.length;
  }

  private send(mayWait: boolean): void {
    this.unconfirmed += this.weight + REPORT_COST;
    const confirm = mayWait && this.unconfirmed >= AHEAD;
    self.host.report({ kind: "check", events: this.events, confirm });
    this.events = [];
    this.weight = 0;
    if (!confirm) return;
    this.unconfirmed = 0;
    receive(VERDICT_TAG, () => "for the race checker");
  }
}

function keyOf(image: number, { slot, generation }: Own): string {
  return `${image} ${slot} ${generation}`;
}
