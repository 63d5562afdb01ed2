import { Pairing } from "../../rma/observer.js";
import type { After } from "./events.js";

/** How the key begins on which all images meet after an aborted call. */
const RECOVERY = "recovery ";

/** An image's transfers complete by lanes. Each context has one for its puts, and one for its accesses that last. */
const laneOf = (context: number, lasting: boolean): number => 2 * context + Number(lasting);

/**
 * For each image, the last stretch of it that happened before some moment. A transfer may still be on its way after its
 * call, so transfers have times of their own.
 */
export class Clock {
  /** For each image its other accesses, and then for each the transfers of its lane 0. */
  private readonly times: Int32Array;
  /** By `keyOf`: the other lanes, and where the transfers to one target are further. */
  private partial: Map<number, number> | undefined;

  constructor(private readonly images: number) {
    this.times = new Int32Array(2 * images);
  }

  of(image: number): number {
    return this.times[image];
  }

  ofTransfers(image: number, lane: number, target: number): number {
    const { partial } = this;
    const toAll = lane === 0 ? this.times[this.images + image] : (partial?.get(this.keyOf(image, lane, -1)) ?? 0);
    return Math.max(toAll, partial?.get(this.keyOf(image, lane, target)) ?? 0);
  }

  tick(image: number): void {
    this.times[image]++;
  }

  /** `target` may be -1, for all. */
  complete(image: number, lane: number, target: number, time: number): void {
    if (time <= this.ofTransfers(image, lane, target)) return;
    if (lane === 0 && target < 0) this.times[this.images + image] = time;
    else (this.partial ??= new Map()).set(this.keyOf(image, lane, target), time);
  }

  join(other: Clock): this {
    const { times, images } = this;
    for (let k = 0; k < times.length; k++) if (other.times[k] > times[k]) times[k] = other.times[k];
    other.partial?.forEach(
      (time, key) => time > (this.partial?.get(key) ?? 0) && (this.partial ??= new Map()).set(key, time),
    );
    this.partial?.forEach((time, key) => {
      const target = (key % (images + 1)) - 1;
      const row = Math.floor(key / (images + 1));
      if (target >= 0 && time <= this.ofTransfers(row % images, Math.floor(row / images), -1))
        this.partial!.delete(key);
    });
    return this;
  }

  copy(): Clock {
    return new Clock(this.images).join(this);
  }

  private keyOf(image: number, lane: number, target: number): number {
    return (lane * this.images + image) * (this.images + 1) + target + 1;
  }
}

/** A private copy remembers at least this many of its latest publishes. */
const KEPT_PUBLISHES = 1024;

/** When the private copy of a separate window was brought in step with the public one. */
export class CopyClock {
  /** What its image had followed at the latest refresh. */
  refreshed: Clock;
  /** The stretches of its image that a publish has ended, in rising order. */
  private readonly publishes = [0];

  constructor(
    private readonly image: number,
    private readonly clock: Clock,
  ) {
    this.refreshed = clock.copy();
  }

  reconcile(publishes: boolean, refreshes: boolean): void {
    if (publishes && this.publishes.push(this.clock.of(this.image)) > 2 * KEPT_PUBLISHES)
      this.publishes.splice(0, KEPT_PUBLISHES);
    if (refreshes) this.refreshed = this.clock.copy();
    this.clock.tick(this.image);
  }

  /** The last stretch whose stores had been published by the end of the stretch `time`. */
  publishedBy(time: number): number {
    return this.publishes.findLast((publish) => publish <= time) ?? time;
  }
}

/** What has been released on one key, and not consumed. */
interface Releases {
  clocks: Clock[];
  /** The first that has not been consumed, and the first that has not been seen. */
  head: number;
  seen: number;
  acquires: number;
  readonly queued: boolean;
}

/** The vector clocks of a job. */
export class Clocks {
  /** By image. */
  readonly of: Clock[];
  /** By image: the context that its events are about. */
  readonly context: number[];
  /** By image and context: the last stretch before the latest fence. */
  private readonly fenced: number[][];
  /** By image and context: whether it has had an access that lasts. Without one, clocks need no room for that lane. */
  private readonly lasted: boolean[][];
  /** By segment, or "" for keys that have none; and then by key. */
  private readonly released = new Map<string, Map<string, Releases>>();

  constructor(images: number) {
    this.of = Array.from({ length: images }, () => new Clock(images));
    this.of.forEach((clock, image) => clock.tick(image));
    this.context = this.of.map(() => 0);
    this.fenced = this.of.map(() => []);
    this.lasted = this.of.map(() => []);
  }

  /** The lane of an access that begins now. */
  begin(image: number, lasting: boolean): number {
    if (lasting) this.lasted[image][this.context[image]] = true;
    return laneOf(this.context[image], lasting);
  }

  complete(image: number, target: number, onlyLasting = false): void {
    const [clock, context] = [this.of[image], this.context[image]];
    if (!onlyLasting) clock.complete(image, laneOf(context, false), target, clock.of(image));
    if (this.lasted[image][context]) clock.complete(image, laneOf(context, true), target, clock.of(image));
    clock.tick(image);
  }

  /** What the image's latest fence holds back its next put or atomic behind. */
  fenceOf(image: number): { lane: number; time: number } {
    const context = this.context[image];
    return { lane: laneOf(context, false), time: this.fenced[image][context] ?? 0 };
  }

  fence(image: number): void {
    this.fenced[image][this.context[image]] = this.of[image].of(image);
    this.of[image].tick(image);
  }

  release(image: number, key: string, pairing: Pairing, after?: After): void {
    const clock = this.of[image];
    const keys = this.keysBeside(key);
    const { clocks } =
      keys.get(key) ??
      keys.set(key, { clocks: [], head: 0, seen: 0, acquires: 0, queued: pairing === Pairing.Queue }).get(key)!;
    if (pairing === Pairing.Queue || clocks.length === 0) clocks.push(clock.copy());
    else clocks[0].join(clock);
    if (after) {
      const { lane, time } = this.fenceOf(image);
      clocks.at(-1)!.complete(image, lane, after.target, after.fenced ? time : clock.of(image));
    }
    clock.tick(image);
  }

  acquire(image: number, key: string, pairing: Pairing, count: number): void {
    const keys = this.keysBeside(key);
    const releases = keys.get(key);
    if (releases === undefined) return;
    const { clocks } = releases;
    if (pairing !== Pairing.Queue && pairing !== Pairing.Peek) {
      if (pairing !== Pairing.Passing) this.of[image].join(clocks[0]);
      if (key.startsWith(RECOVERY) && releases.acquires === 0) this.emptyQueues();
      if (pairing !== Pairing.Latest && ++releases.acquires === count) keys.delete(key);
      return;
    }
    // A queue has one reader, so what it has seen once needs no second look.
    const end = Math.min(releases.head + count, clocks.length);
    while (releases.seen < end) this.of[image].join(clocks[releases.seen++]);
    if (pairing === Pairing.Queue) releases.head = end;
    if (releases.head === clocks.length) keys.delete(key);
    else if (releases.head * 2 > clocks.length) {
      clocks.splice(0, releases.head);
      [releases.seen, releases.head] = [releases.seen - releases.head, 0];
    }
  }

  /** The clock of the oldest release on `key` that has not been consumed. */
  oldest(key: string): Clock | undefined {
    const releases = this.keysBeside(key).get(key);
    return releases?.clocks[releases.head];
  }

  forget(segment: string): void {
    this.released.delete(segment);
  }

  /**
   * The recovery from an aborted call drops signals and messages, so later acquires would pair with the wrong releases.
   * It also follows every release so far, so that none is needed any more.
   */
  private emptyQueues(): void {
    for (const keys of this.released.values()) keys.forEach(({ queued }, key) => queued && keys.delete(key));
  }

  private keysBeside(key: string): Map<string, Releases> {
    const segment = key.slice(0, Math.max(0, key.indexOf("/")));
    return this.released.get(segment) ?? this.released.set(segment, new Map()).get(segment)!;
  }
}
