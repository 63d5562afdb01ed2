// The last seconds of a traced job, summarised in a fixed size however many events there are.

import type { TraceBatch, TraceEvent } from "../tools/trace/events.js";

export const BIN_MS = 4;
export const BINS = 1000;
const MOST_ARROWS = 150;

export interface Lane {
  /** For each bin, the share of it that went into transfers, and into waits, out of 255. */
  readonly moving: Uint8ClampedArray;
  readonly waiting: Uint8ClampedArray;
  /** When the image began and was last seen running, in bins. */
  readonly start: number;
  readonly end: number;
}

export interface Arrow {
  readonly from: number;
  readonly to: number;
  /** In bins. */
  readonly start: number;
  readonly end: number;
}

export interface ActivityView {
  /** The time of the first bin, in milliseconds since the job began. */
  readonly offset: number;
  readonly lanes: readonly Lane[];
  /** Null where there are too many transfers to tell apart. */
  readonly arrows: readonly Arrow[] | null;
  /** Bytes since the job began, at `from * images + to`. */
  readonly traffic: Float64Array;
  /** Events that the images counted but did not record. */
  readonly dropped: number;
}

/** Milliseconds for each bin, in rings that end at bin `head`. */
interface Track {
  moving: Float32Array;
  waiting: Float32Array;
  start: number;
  end: number;
  asleep: number | null;
}

export class Activity {
  /** When the first image began. The start of its worker would fill most of a short job's timeline. */
  private origin: number | undefined;
  private readonly tracks: Track[];
  private readonly traffic: Float64Array;
  private readonly arrows: Arrow[] = [];
  /** The time of the latest transfer that has no arrow. */
  private forgotten = -Infinity;
  private head = 0;
  private dropped = 0;

  constructor(images: number) {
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
    this.forgotten = end;
    this.spread(track.moving, start, end, batch.communicating / (batch.end - batch.start || 1));
    this.spread(track.waiting, start, end, batch.waiting / (batch.end - batch.start || 1));
  }

  /** An image that `isRunning` is assumed to be still doing what its last batch ended with. */
  view(isRunning: (image: number) => boolean): ActivityView {
    const present = this.binOf(now());
    if (this.tracks.some((_, image) => isRunning(image))) this.advance(present);
    const first = Math.max(0, this.head + 1 - BINS);
    const unroll = (ring: Float32Array): Uint8ClampedArray => {
      const shares = new Uint8ClampedArray(BINS);
      for (let k = 0; k < BINS; k++) shares[k] = 255 * ring[(first + k) % BINS];
      return shares;
    };
    const lanes = this.tracks.map(({ moving, waiting, start, end, asleep }, image) => {
      const last = isRunning(image) ? present : end;
      const lane = { moving: unroll(moving), waiting: unroll(waiting), start: start - first, end: last - first };
      if (asleep !== null) lane.waiting.fill(255, ...[asleep, last].map((bin) => Math.max(0, Math.ceil(bin - first))));
      return lane;
    });
    const shift = (arrow: Arrow): Arrow => ({ ...arrow, start: arrow.start - first, end: arrow.end - first });
    const arrows = this.forgotten >= first ? null : this.arrows.map(shift);
    return { offset: first * BIN_MS, lanes, arrows, traffic: this.traffic, dropped: this.dropped };
  }

  private addEvent(image: number, { kind, peer = image, inward, ...times }: TraceEvent): void {
    const [start, end] = [times.start, times.end].map((time) => this.binOf(time));
    this.spread(this.tracks[image][kind === "wait" ? "waiting" : "moving"], start, end, 1);
    if (kind === "wait") return;
    this.arrows.push({ from: inward ? peer : image, to: inward ? image : peer, start, end });
    if (this.arrows.length > MOST_ARROWS) this.forgotten = Math.max(this.forgotten, this.arrows.shift()!.end);
  }

  private spread(ring: Float32Array, start: number, end: number, share: number): void {
    for (let bin = Math.max(Math.floor(start), this.head + 1 - BINS, 0); bin < end && bin <= this.head; bin++) {
      ring[bin % BINS] += share * (Math.min(end, bin + 1) - Math.max(start, bin));
    }
  }

  private advance(to: number): void {
    for (let bin = Math.max(this.head, Math.floor(to) - BINS) + 1; bin <= to; bin++) {
      for (const { moving, waiting } of this.tracks) moving[bin % BINS] = waiting[bin % BINS] = 0;
    }
    this.head = Math.max(this.head, Math.floor(to));
  }

  private binOf(time: number): number {
    return (time - (this.origin ?? time)) / BIN_MS;
  }
}

function now(): number {
  return performance.timeOrigin + performance.now();
}
