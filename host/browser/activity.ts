// The last seconds of a traced job, summarised in a fixed size however many events there are.

import type { TraceBatch, TraceEvent } from "../tools/trace/events.js";
import { Arrows, type Arrow } from "./arrows.js";

export const BIN_MS = 4;
export const BINS = 1000;
/** A timeline spans at least this many bins, however short its job. */
export const LEAST_BINS = 25;
/** A job with more events and batches than this gets no close-up. */
const MOST_REMEMBERED = 5000;
const LEAST_CLOSE_UP_MS = 1;
/** A close-up is this many times as long as its messages take. */
const CLOSE_UP_ROOM = 1.2;

export interface Lane {
  /** For each bin, the share of it that went into transfers, and into waits, out of 255. */
  readonly moving: Uint8ClampedArray;
  readonly waiting: Uint8ClampedArray;
  /** When the image began and was last seen running, in bins. */
  readonly start: number;
  readonly end: number;
}

export interface ActivityView {
  /** The time of the first bin, in milliseconds since the job began. */
  readonly offset: number;
  readonly binMs: number;
  readonly isCloseUp?: boolean;
  /** Whether the job has ended with every event reported, so that a message without a receive was never received. */
  readonly isComplete?: boolean;
  readonly lanes: readonly Lane[];
  /** With times in bins. Null where there are too many transfers to tell apart. */
  readonly arrows: readonly Arrow[] | null;
  /** Bytes since the job began, at `from * images + to`. */
  readonly traffic: Float64Array;
  /** Events that the images counted but did not record. */
  readonly dropped: number;
}

/** Milliseconds for each bin, in rings that end at bin `head`. */
interface TimelineRow {
  moving: Float32Array;
  waiting: Float32Array;
  start: number;
  end: number;
  asleep: number | null;
}

export class Activity {
  /** When the first image began. The start of its worker would fill most of a short job's timeline. */
  private origin: number | undefined;
  private readonly tracks: TimelineRow[];
  private readonly traffic: Float64Array;
  private readonly arrows = new Arrows();
  private readonly binMs: number;
  /** Every batch so far, while they are few. */
  private history: [image: number, batch: TraceBatch][] | null = [];
  private remembered = 0;
  private head = 0;
  private dropped = 0;

  /** With `fixed`, the bins begin at its `start`, and do not move on with the job. */
  constructor(
    images: number,
    private readonly fixed?: { readonly start: number; readonly binMs: number },
  ) {
    this.origin = fixed?.start;
    this.binMs = fixed?.binMs ?? BIN_MS;
    this.traffic = new Float64Array(images * images);
    this.tracks = Array.from({ length: images }, () => ({
      moving: new Float32Array(BINS),
      waiting: new Float32Array(BINS),
      start: Infinity,
      end: 0,
      asleep: null,
    }));
  }

  add(image: number, batch: TraceBatch): void {
    this.origin ??= batch.start;
    this.remember(image, batch);
    const track = this.tracks[image];
    const images = this.tracks.length;
    const [start, end] = [batch.start, batch.end].map((time) => this.binOf(time));
    this.advance(end);
    track.start = Math.min(track.start, start);
    track.end = end;
    track.asleep = batch.sleeping === undefined ? null : this.binOf(batch.sleeping.start);
    for (const { peer, written, read } of batch.traffic) {
      this.traffic[image * images + peer] += written;
      this.traffic[peer * images + image] += read;
    }
    if (batch.dropped === 0) return batch.events.forEach((event) => this.addEvent(image, event));
    this.dropped += batch.dropped;
    this.arrows.lose(batch.end);
    this.spread(track.moving, start, end, batch.communicating / (batch.end - batch.start || 1));
    this.spread(track.waiting, start, end, batch.waiting / (batch.end - batch.start || 1));
  }

  /** An image that `isRunning` is assumed to be still doing what its last batch ended with. */
  view(isRunning: (image: number) => boolean): ActivityView {
    const present = this.binOf(now());
    if (this.tracks.some((_, image) => isRunning(image))) this.advance(present);
    const first = this.firstBin;
    const unroll = (ring: Float32Array): Uint8ClampedArray => {
      const shares = new Uint8ClampedArray(BINS);
      for (let k = 0; k < BINS; k++) shares[k] = 255 * ring[(first + k) % BINS];
      return shares;
    };
    const lanes = this.tracks.map(({ moving, waiting, start, end, asleep }, image) => {
      // A wait that never ended, as in a deadlock, runs to the end.
      const last = isRunning(image) ? present : asleep === null ? end : this.fixed ? BINS : this.head + 1;
      const lane = { moving: unroll(moving), waiting: unroll(waiting), start: start - first, end: last - first };
      if (asleep !== null) lane.waiting.fill(255, ...[asleep, last].map((bin) => Math.max(0, Math.ceil(bin - first))));
      return lane;
    });
    const inBins = (time: number): number => this.binOf(time) - first;
    const arrows = this.arrows
      .since(this.timeOf(first))
      ?.map((arrow) => ({ ...arrow, start: inBins(arrow.start), end: arrow.end === null ? null : inBins(arrow.end) }));
    const { binMs, traffic, dropped } = this;
    return { offset: first * binMs, binMs, lanes, arrows: arrows ?? null, traffic, dropped };
  }

  /**
   * Of a job that has ended, the stretch from its first message to its last, or to a deadlock. Messages may take a
   * millisecond, in a job whose start takes a hundred. Undefined if the messages are spread out anyway, or there are
   * none, or too many to draw.
   */
  closeUp(): ActivityView | undefined {
    const { history, origin = 0 } = this;
    const events = history?.flatMap(([, batch]) => batch.events) ?? [];
    const times = events.flatMap(({ message, start }) => (message === undefined ? [] : start));
    if (times.length === 0 || this.arrows.since(origin) === null) return undefined;
    const lastSleeps = this.tracks.flatMap(({ asleep }) => (asleep === null ? [] : this.timeOf(asleep)));
    const [first, last] = [Math.min(...times), Math.max(...times, ...lastSleeps)];
    const span = CLOSE_UP_ROOM * Math.max(last - first, LEAST_CLOSE_UP_MS);
    if (span >= Math.min(BINS, Math.max(LEAST_BINS, this.head)) * BIN_MS && first >= this.timeOf(this.firstBin)) {
      return undefined;
    }
    const start = Math.max(origin, (first + last - span) / 2);
    const replay = new Activity(this.tracks.length, { start, binMs: span / BINS });
    for (const [image, batch] of history!) replay.add(image, batch);
    return { ...replay.view(() => false), offset: start - origin, isCloseUp: true };
  }

  private get firstBin(): number {
    return Math.max(0, this.head + 1 - BINS);
  }

  private remember(image: number, batch: TraceBatch): void {
    this.remembered += 1 + batch.events.length;
    if (this.remembered > MOST_REMEMBERED || batch.dropped > 0) this.history = null;
    this.history?.push([image, batch]);
  }

  private addEvent(image: number, event: TraceEvent): void {
    const [start, end] = [event.start, event.end].map((time) => this.binOf(time));
    this.spread(this.tracks[image][event.kind === "wait" ? "waiting" : "moving"], start, end, 1);
    this.arrows.add(image, event);
  }

  private spread(ring: Float32Array, start: number, end: number, share: number): void {
    for (let bin = Math.max(Math.floor(start), this.firstBin); bin < end && bin <= this.head; bin++) {
      ring[bin % BINS] += share * (Math.min(end, bin + 1) - Math.max(start, bin));
    }
  }

  private advance(to: number): void {
    if (this.fixed) to = BINS - 1;
    for (let bin = Math.max(this.head, Math.floor(to) - BINS) + 1; bin <= to; bin++) {
      for (const { moving, waiting } of this.tracks) moving[bin % BINS] = waiting[bin % BINS] = 0;
    }
    this.head = Math.max(this.head, Math.floor(to));
  }

  private binOf(time: number): number {
    return (time - (this.origin ?? time)) / this.binMs;
  }

  private timeOf(bin: number): number {
    return (this.origin ?? 0) + bin * this.binMs;
  }
}

function now(): number {
  return performance.timeOrigin + performance.now();
}
