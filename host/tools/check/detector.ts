import { Access, endOf, Pairing, type SegmentLabel } from "../../rma/observer.js";
import { Clocks, CopyClock } from "./clocks.js";
import { OwnOrder, PRIVATE, type Accesses, type CheckEvent, type Delivery } from "./events.js";
import { FenceEpochs } from "./fence-epochs.js";
import { Postings } from "./ready-sends.js";
import { LENT, Shadow, type Earlier, type Later, type PendingAccess } from "./shadow.js";
import { Wildcards, type Delivered } from "./wildcards.js";

export interface Accessor {
  readonly image: number;
  readonly call: string;
  readonly stack: string;
}

export interface Race {
  readonly kind: "race";
  /** Whose memory it is in, and how that reads as an array. */
  readonly image: number;
  readonly label: SegmentLabel | undefined;
  readonly offset: number;
  /** Whether the two go to different copies of a separate window. */
  readonly acrossCopies: boolean;
  /** In order of image. */
  readonly parties: readonly [Accessor, Accessor];
}

/** An index that a view of `local` does not have. */
export interface Stray {
  readonly kind: "stray";
  readonly name: string;
  readonly index: number;
  readonly length: number;
  readonly parties: readonly [Accessor];
}

/** An access through a view of an array that has been freed. */
export interface Stale {
  readonly kind: "stale";
  readonly name: string;
  readonly parties: readonly [Accessor];
}

/** A compiled program's access to a block that it has freed. The second party is the call that freed it. */
export interface Dangling {
  readonly kind: "dangling";
  readonly label: SegmentLabel;
  readonly offset: number;
  readonly parties: readonly [Accessor, Accessor];
}

/** A misuse of MPI, by one call or by two together. */
export interface Mistake {
  readonly kind: "mistake";
  readonly what: string;
  readonly parties: readonly [Accessor, ...Accessor[]];
}

/** A receive from any rank has got the message of `taken`, and could have taken the one that the second party `needs`. */
export interface MessageRace {
  readonly kind: "wildcard";
  readonly taken: number;
  readonly needs: number;
  readonly parties: readonly [Accessor, Accessor];
}

export type Finding = Race | Stray | Stale | Dangling | Mistake | MessageRace;

interface CheckedSegment {
  readonly image: number;
  readonly shadow: Shadow;
  label?: SegmentLabel;
  /** Only a separate window has this. */
  copy?: CopyClock;
  /** A compiled program's variables and blocks, by start, the latest last. */
  readonly parts: Map<number, SegmentLabel>;
}

type EventQueue = { events: CheckEvent[]; head: number; readonly sites: Extract<CheckEvent, { kind: "site" }>[] };

/** One for each pair of images and of calls. */
const MOST_RACES = 1000;

/** Replays the records of all images with vector clocks, and finds conflicting accesses that nothing orders. */
export class RaceDetector {
  /** The parts of the program that no image could record. */
  readonly unseen = new Set<string>();
  /** Why the rest of the job went unchecked, if it did. */
  blindness: string | undefined;
  /** Not yet handed out. A race waits here for its segment's label, which only the owner sends. */
  private pending: { readonly segment?: CheckedSegment; readonly finding: Finding }[] = [];
  private readonly clocks: Clocks;
  private readonly streams: EventQueue[];
  /** By image. */
  private readonly wildcards: Wildcards[] = [];
  private readonly postings: Postings[];
  /** By message: the ready sends that have not been received. */
  private readonly readySends = new Map<string, Accessor>();
  private readonly fenceEpochs = new FenceEpochs<Accessor>();
  private readonly segments = new Map<string, CheckedSegment>();
  private readonly known = new Set<string>();
  private nextTicket = 0;
  /** By ticket: the images whose streams wait for its turn. */
  private readonly blocked = new Map<number, number[]>();

  constructor(images: number) {
    this.clocks = new Clocks(images);
    this.streams = Array.from({ length: images }, () => ({ events: [], head: 0, sites: [] }));
    this.postings = Array.from({ length: images }, (_, image) => new Postings(image));
  }

  take(image: number, events: readonly CheckEvent[]): void {
    if (this.blindness !== undefined) return;
    const stream = this.streams[image];
    const waits = stream.head < stream.events.length;
    for (const event of events) stream.events.push(event);
    if (!waits) this.replay([image]);
  }

  /** For a job that is over: an image that was ended with a ticket in hand never did what it drew that for. */
  finish(): void {
    while (this.blindness === undefined && this.blocked.size > 0) {
      this.nextTicket = Math.min(...this.blocked.keys());
      this.replay(this.unblock());
    }
  }

  /** Each finding is given once. */
  news(last = false): Finding[] {
    const { pending } = this;
    this.pending = pending.filter(({ segment }) => !last && segment !== undefined && segment.label === undefined);
    return pending
      .filter((entry) => !this.pending.includes(entry))
      .map(({ segment, finding }) =>
        finding.kind === "race" ? { ...finding, label: finding.label ?? labelAt(segment!, finding.offset) } : finding,
      );
  }

  /** With synchronisations missing from the record, every further report could be false. */
  giveUp(cause: string): void {
    this.blindness ??= cause;
  }

  /** Gives the images whose turn has come. */
  private unblock(): number[] {
    const images = this.blocked.get(this.nextTicket) ?? [];
    this.blocked.delete(this.nextTicket);
    return images;
  }

  private replay(ready: number[]): void {
    for (let image; (image = ready.pop()) !== undefined;) {
      const stream = this.streams[image];
      for (; stream.head < stream.events.length; stream.head++) {
        if (this.blindness !== undefined) return;
        const event = stream.events[stream.head];
        if ("ticket" in event && event.ticket > this.nextTicket) {
          this.blocked.set(event.ticket, [...(this.blocked.get(event.ticket) ?? []), image]);
          break;
        }
        this.apply(image, event);
        if (event.kind !== "release" && (event.kind !== "acquire" || event.unordered)) continue;
        this.nextTicket++;
        ready.push(...this.unblock());
      }
      if (stream.head * 2 < stream.events.length) continue;
      stream.events = stream.events.slice(stream.head);
      stream.head = 0;
    }
  }

  private apply(image: number, event: CheckEvent): void {
    const { clocks } = this;
    switch (event.kind) {
      case "site":
        return void (this.streams[image].sites[event.site] = event);
      case "release":
        return clocks.release(image, event.key, event.pairing, event.after);
      case "acquire": {
        const { keys, pairing, count, flag, receive, delivery } = event;
        if (pairing === Pairing.Queue) this.checkReady(image, keys[0], receive);
        if (delivery !== undefined) this.deliver(image, keys[0], delivery);
        for (const key of keys) clocks.acquire(image, key, pairing, count);
        return flag && this.segment(flag.segment).shadow.settle(image, clocks.of[image], flag.offset, flag.bytes);
      }
      case "posted":
        return this.postings[image].post(event.receive, event.site, event.anySource, clocks.of[image]);
      case "ready":
        return void this.readySends.set(event.message, this.party(image, event.site));
      case "sinceFence": {
        const parties = this.fenceEpochs.add(event, this.party(image, event.site));
        return parties && this.mistake("a window is locked while the epoch of a fence exposes it", parties);
      }
      case "complete":
        return clocks.complete(image, event.target, event.lasting);
      case "context":
        return void (clocks.context[image] = event.context);
      case "fence":
        return clocks.fence(image);
      case "reconciled":
        return (this.segment(event.segment).copy ??= new CopyClock(image, clocks.of[image])).reconcile(
          event.publishes,
          event.refreshes,
        );
      case "named": {
        const [segment, { label }] = [this.segment(event.segment), event];
        if (segment.label === undefined || label.start === segment.label.start) return void (segment.label = label);
        segment.parts.delete(label.start);
        return void segment.parts.set(label.start, label);
      }
      case "unnamed":
        return void this.segment(event.segment).parts.delete(event.start);
      case "freed":
        clocks.forget(event.segment);
        return void this.segments.delete(event.segment);
      case "outside": {
        const { name, index, length } = event;
        return void this.pending.push({
          finding: { kind: "stray", name, index, length, parties: [this.party(image, event.site)] },
        });
      }
      case "stale":
        return void this.pending.push({
          finding: { kind: "stale", name: event.name, parties: [this.party(image, event.site)] },
        });
      case "unseen":
        return void this.unseen.add(event.what);
      case "blind":
        return this.giveUp(event.cause);
      case "dangling": {
        const parties = [this.party(image, event.site), this.party(image, event.freed)] as const;
        return void this.pending.push({
          finding: { kind: "dangling", label: event.label, offset: event.address, parties },
        });
      }
      case "mistake":
        return this.mistake(event.what, [this.party(image, event.site)]);
      case "lasting":
        return this.access(image, event, {
          lane: clocks.begin(image, event.local),
          peer: event.peer,
          order: OwnOrder.Nothing,
        });
      case "lent":
        return this.access(image, event, LENT);
      case "returned": {
        this.segment(event.segment).shadow.giveBack(this.describe(image, event, LENT), event.boxes);
        // Another image must also come after the request's end. Whatever raced with it until now has been found.
        return this.access(image, event, undefined, false);
      }
      case "access": {
        const { order } = this.streams[image].sites[event.site];
        const peer = this.segment(event.segment).image;
        // A put may take effect after its call has returned.
        const writes = event.access === Access.Write || event.access === Access.AtomicWrite;
        const isPut = order !== undefined && peer !== image && writes;
        return this.access(image, event, isPut ? { lane: clocks.begin(image, false), peer, order } : undefined);
      }
    }
  }

  private mistake(what: string, parties: Mistake["parties"]): void {
    const key = [what, ...parties.map(({ stack }) => stack)].join("\n");
    if (this.isNew(key)) this.pending.push({ finding: { kind: "mistake", what, parties } });
  }

  /** A message that a matching probe has taken has no `receive` that was posted. */
  private checkReady(image: number, message: string, receive: number | undefined): void {
    const postings = this.postings[image];
    const posting = receive === undefined ? undefined : postings.close(receive);
    const send = this.readySends.get(message);
    if (send === undefined) return;
    this.readySends.delete(message);
    if (posting && postings.precedes(posting, this.clocks.oldest(message)!)) return;
    const parties: Mistake["parties"] = posting ? [send, this.party(image, posting.site)] : [send];
    this.mistake("a ready send may start before its receive is posted", parties);
  }

  private deliver(image: number, message: string, delivery: Delivery): void {
    const sent = this.clocks.oldest(message);
    if (sent === undefined) return;
    const wasRead = ({ brought, time }: Delivered): boolean =>
      this.segment(brought.segment).shadow.wasRead(image, brought.boxes, time);
    const time = this.clocks.of[image].of(image);
    const [first, later] = (this.wildcards[image] ??= new Wildcards()).add({ ...delivery, sent, time }, wasRead) ?? [];
    if (first === undefined || !this.isNew(`${image} ${first.site} ${later!.site}`)) return;
    const parties = [this.party(image, first.site), this.party(image, later!.site)] as const;
    this.pending.push({ finding: { kind: "wildcard", taken: first.from, needs: later!.from, parties } });
  }

  private isNew(race: string): boolean {
    if (this.known.size === MOST_RACES || this.known.has(race)) return false;
    this.known.add(race);
    return true;
  }

  private describe(image: number, { segment, access, site }: Accesses, pending?: PendingAccess): Later {
    const { atomicity, order } = this.streams[image].sites[site];
    const fenced = order === OwnOrder.Fence && access !== Access.Read ? this.clocks.fenceOf(image) : undefined;
    const copy = segment.endsWith(PRIVATE) ? this.segment(segment).copy : undefined;
    return { image, access, site, pending, atomicity, fenced, copy };
  }

  private access(image: number, accesses: Accesses, pending?: PendingAccess, reports = true): void {
    const later = this.describe(image, accesses, pending);
    const [segment, clock] = [this.segment(accesses.segment), this.clocks.of[image]];
    const onRace = (earlier: Earlier, offset: number): void =>
      void (reports && this.note(segment, offset, earlier, later));
    segment.shadow.access(later, clock, accesses.boxes, onRace);
  }

  private segment(key: string): CheckedSegment {
    if (key.endsWith(PRIVATE)) key = key.slice(0, -PRIVATE.length);
    if (!this.segments.has(key))
      this.segments.set(key, { image: parseInt(key), parts: new Map(), shadow: new Shadow() });
    return this.segments.get(key)!;
  }

  private party(image: number, site: number): Accessor {
    const { call, stack } = this.streams[image].sites[site];
    return { image, call, stack };
  }

  private note(segment: CheckedSegment, offset: number, a: Earlier, b: Earlier): void {
    if (a.image > b.image) [a, b] = [b, a];
    if (!this.isNew(`${a.image} ${a.site} ${b.image} ${b.site}`)) return;
    const parties = [this.party(a.image, a.site), this.party(b.image, b.site)] as const;
    const [label, acrossCopies] = [labelAt(segment, offset), a.copy !== b.copy];
    this.pending.push({
      segment,
      finding: { kind: "race", image: segment.image, label, offset, acrossCopies, parties },
    });
  }
}

function labelAt({ label, parts }: CheckedSegment, offset: number): SegmentLabel | undefined {
  return [...parts.values()].findLast((part) => offset >= part.start && offset < endOf(part)) ?? label;
}
