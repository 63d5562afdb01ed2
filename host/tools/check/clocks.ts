import { Pairing } from "../../rma/observer.js";
import type { After } from "./events.js";

/**
 * For each image, the last stretch of it that happened before some moment. A put to another image may still be on its way
 * after its call, so puts have times of their own.
 */
export class Clock {
  /** For each image its other accesses, and then for each its puts. */
  private readonly times: Int32Array;
  /** By image and target, where the puts to that one target are further. */
  private partial: Map<number, number> | undefined;

  constructor(private readonly images: number) {
    this.times = new Int32Array(2 * images);
  }

  of(image: number): number {
    return this.times[image];
  }

  ofPuts(image: number, target: number): number {
    return Math.max(this.times[this.images + image], this.partial?.get(image * this.images + target) ?? 0);
  }

  tick(image: number): void {
    this.times[image]++;
  }

  /** `target` may be -1, for all. */
  completePuts(image: number, target: number, time: number): void {
    if (target < 0) this.times[this.images + image] = time;
    else if (time > this.ofPuts(image, target)) (this.partial ??= new Map()).set(image * this.images + target, time);
  }

  join(other: Clock): this {
    const { times, images } = this;
    for (let k = 0; k < times.length; k++) if (other.times[k] > times[k]) times[k] = other.times[k];
    other.partial?.forEach((time, key) => this.completePuts(Math.floor(key / images), key % images, time));
    this.partial?.forEach((time, key) => time <= times[images + Math.floor(key / images)] && this.partial!.delete(key));
    return this;
  }

  copy(): Clock {
    return new Clock(this.images).join(this);
  }
}

/** What has been released on one key, and not consumed. */
interface Releases {
  clocks: Clock[];
  /** The first that has not been consumed, and the first that has not been seen. */
  head: number;
  seen: number;
  acquires: number;
}

/** The vector clocks of a job. */
export class Clocks {
  /** By image. */
  readonly of: Clock[];
  /** By image: the last stretch before its latest fence. */
  private readonly fenced: number[];
  /** By segment, or "" for keys that have none; and then by key. */
  private readonly released = new Map<string, Map<string, Releases>>();

  constructor(images: number) {
    this.of = Array.from({ length: images }, () => new Clock(images));
    this.of.forEach((clock, image) => clock.tick(image));
    this.fenced = this.of.map(() => 0);
  }

  complete(image: number, target: number): void {
    const clock = this.of[image];
    clock.completePuts(image, target, clock.of(image));
    clock.tick(image);
  }

  fence(image: number): void {
    this.fenced[image] = this.of[image].of(image);
    this.of[image].tick(image);
  }

  release(image: number, key: string, pairing: Pairing, after?: After): void {
    const clock = this.of[image];
    const keys = this.keysBeside(key);
    const { clocks } = keys.get(key) ?? keys.set(key, { clocks: [], head: 0, seen: 0, acquires: 0 }).get(key)!;
    if (pairing === Pairing.Queue || clocks.length === 0) clocks.push(clock.copy());
    else clocks[0].join(clock);
    if (after) clocks.at(-1)!.completePuts(image, after.target, after.fenced ? this.fenced[image] : clock.of(image));
    clock.tick(image);
  }

  acquire(image: number, key: string, pairing: Pairing, count: number): void {
    const keys = this.keysBeside(key);
    const releases = keys.get(key);
    if (releases === undefined) return;
    const { clocks } = releases;
    if (pairing === Pairing.Latest || pairing === Pairing.Gathering) {
      this.of[image].join(clocks[0]);
      if (pairing === Pairing.Gathering && ++releases.acquires === count) keys.delete(key);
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

  forget(segment: string): void {
    this.released.delete(segment);
  }

  private keysBeside(key: string): Map<string, Releases> {
    const segment = key.slice(0, Math.max(0, key.indexOf("/")));
    return this.released.get(segment) ?? this.released.set(segment, new Map()).get(segment)!;
  }
}
