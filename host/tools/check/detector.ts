import type { SegmentLabel } from "../../rma/observer.js";
import { Clocks } from "./clocks.js";
import type { CheckEvent } from "./events.js";
import { Shadow, type Earlier } from "./shadow.js";

export interface Party {
  readonly image: number;
  readonly call: string;
  readonly stack: string;
}

export interface Race {
  /** Its label may come after the race was found. */
  readonly segment: { readonly image: number; label?: SegmentLabel };
  readonly offset: number;
  /** In order of image. */
  readonly parties: readonly [Party, Party];
}

type Segment = Race["segment"] & { readonly shadow: Shadow };
type Stream = { events: CheckEvent[]; head: number; readonly sites: Omit<Party, "image">[] };

/** One for each pair of images and of calls. */
const MOST_RACES = 1000;

/** Replays the records of all images with vector clocks, and finds conflicting accesses that nothing orders. */
export class RaceDetector {
  readonly races: Race[] = [];
  /** Why the rest of the job went unchecked, if it did. */
  blindness: string | undefined;
  private readonly clocks: Clocks;
  private readonly streams: Stream[];
  private readonly segments = new Map<string, Segment>();
  private readonly known = new Set<string>();
  private nextTicket = 0;
  /** By ticket: the image whose stream has come to it. */
  private readonly blocked = new Map<number, number>();

  constructor(images: number) {
    this.clocks = new Clocks(images);
    this.streams = Array.from({ length: images }, () => ({ events: [], head: 0, sites: [] }));
  }

  take(image: number, events: readonly CheckEvent[]): void {
    if (this.blindness !== undefined) return;
    const stream = this.streams[image];
    for (const event of events) stream.events.push(event);
    this.replay(image);
  }

  /** For a job that is over: an image that was ended with a ticket in hand never did what it drew that for. */
  finish(): void {
    while (this.blindness === undefined && this.blocked.size > 0) {
      this.nextTicket = Math.min(...this.blocked.keys());
      this.replay(this.blocked.get(this.nextTicket) as number);
    }
  }

  /** With synchronisations missing from the record, every further report could be false. */
  giveUp(cause: string): void {
    this.blindness ??= cause;
  }

  private replay(first: number): void {
    for (let image: number | undefined = first; image !== undefined; image = this.blocked.get(this.nextTicket)) {
      const stream = this.streams[image];
      for (; stream.head < stream.events.length; stream.head++) {
        if (this.blindness !== undefined) return;
        const event = stream.events[stream.head];
        if ("ticket" in event && event.ticket !== this.nextTicket) {
          this.blocked.set(event.ticket, image);
          break;
        }
        if ("ticket" in event) this.blocked.delete(this.nextTicket++);
        this.apply(image, event);
      }
      if (stream.head * 2 < stream.events.length) continue;
      stream.events = stream.events.slice(stream.head);
      stream.head = 0;
    }
  }

  private apply(image: number, event: CheckEvent): void {
    switch (event.kind) {
      case "site":
        return void (this.streams[image].sites[event.site] = { call: event.call, stack: event.stack });
      case "release":
        return this.clocks.release(image, event.key, event.pairing);
      case "acquire":
        return this.clocks.acquire(image, event.key, event.pairing, event.count);
      case "named":
        return void (this.segment(event.segment).label = event.label);
      case "freed":
        return void this.segments.delete(event.segment);
      case "blind":
        return this.giveUp(event.cause);
      case "access": {
        const { access, site, ranges } = event;
        const segment = this.segment(event.segment);
        const onRace = (earlier: Earlier, offset: number): void =>
          this.note(segment, offset, earlier, { image, access, site });
        for (let k = 0; k < ranges.length; k += 2) {
          segment.shadow.access(image, access, site, this.clocks.of[image], ranges[k], ranges[k + 1], onRace);
        }
      }
    }
  }

  private segment(key: string): Segment {
    let segment = this.segments.get(key);
    if (segment === undefined) this.segments.set(key, (segment = { image: parseInt(key), shadow: new Shadow() }));
    return segment;
  }

  private note(segment: Segment, offset: number, a: Earlier, b: Earlier): void {
    if (a.image > b.image) [a, b] = [b, a];
    const key = `${a.image} ${a.site} ${b.image} ${b.site}`;
    if (this.races.length === MOST_RACES || this.known.has(key)) return;
    this.known.add(key);
    const party = ({ image, site }: Earlier): Party => ({ image, ...this.streams[image].sites[site] });
    this.races.push({ segment, offset, parties: [party(a), party(b)] });
  }
}
