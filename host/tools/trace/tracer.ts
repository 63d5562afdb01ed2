import { describeCall } from "../../base/call.js";
import { self } from "../../rma/image.js";
import type { Observer } from "../../rma/observer.js";
import { BatchSums, type TraceEvent, type TraceReport } from "./events.js";
import type { SpoolWriter } from "./spool.js";
import type { MessageListener } from "./messages.js";

const BATCH_MS = 30;
/** An image may record this many events at once, and so many more in each millisecond. Others are only counted. */
const BURST = 100_000;
const EVENTS_PER_MS = 20;

/** Records the transfers, messages and waits of one image. */
export class Tracer implements Observer, MessageListener {
  private start = now();
  private events: TraceEvent[] = [];
  private sums = new BatchSums();
  private dropped = 0;
  private allowance = BURST;
  /** What happens inside a transfer or a wait is part of it. */
  private busy = false;
  private unreportedWait: number | null = null;
  private readonly pace: Int32Array | null;

  constructor(
    private readonly report: (report: TraceReport) => void,
    private readonly spool: SpoolWriter,
    pace?: SharedArrayBuffer,
  ) {
    this.pace = pace === undefined ? null : new Int32Array(pace);
    // Whoever sets the pace is watching, and an image alone may have no event to report until it ends.
    if (pace !== undefined) this.send(this.start);
  }

  transfer<Result>(peer: number, bytes: number, inward: boolean, operate: () => Result): Result {
    if (this.busy || peer === self.image) return operate();
    const start = now();
    this.busy = true;
    try {
      return operate();
    } finally {
      this.pause();
      this.busy = false;
      this.record({ kind: "transfer", start, end: now(), peer, bytes, inward });
    }
  }

  wait(wait: () => void): void {
    if (this.busy) return wait();
    const start = (this.unreportedWait = now());
    this.busy = true;
    try {
      wait();
    } finally {
      this.busy = false;
      this.unreportedWait = null;
      this.record({ kind: "wait", start, end: now() });
    }
  }

  sent(message: string, peer: number, bytes: number): void {
    if (peer === self.image) return;
    const time = now();
    this.record({ kind: "send", start: time, end: time, peer, bytes, message });
    this.pause();
  }

  arrived(message: string, leaves: boolean, peer: number): void {
    if (leaves || peer === self.image) return;
    const time = now();
    this.record({ kind: "receive", start: time, end: time, peer, message });
  }

  flush(ending: boolean): void {
    if (ending || this.unreportedWait !== null) this.send(now());
  }

  /** Describing the call takes long, so only an event that is kept gets its name. */
  private record(unnamed: Omit<TraceEvent, "name">): void {
    let full = false;
    this.sums.add(unnamed);
    if (this.allowance >= 1) {
      const event = Object.assign(unnamed, { name: describeCall() });
      this.allowance--;
      this.events.push(event);
      full = !this.spool.append(event);
    } else {
      this.dropped++;
    }
    if (full || (unnamed.end - this.start >= BATCH_MS && !this.busy)) this.send(unnamed.end);
  }

  private send(end: number): void {
    const { start, events, dropped, sums, unreportedWait } = this;
    const sleeping = unreportedWait === null ? undefined : { name: describeCall(), start: unreportedWait };
    this.report({ kind: "trace", batch: { start, end, events, dropped, ...sums.all, sleeping } });
    this.spool.clear();
    this.allowance = Math.min(BURST, this.allowance + (end - start) * EVENTS_PER_MS);
    this.start = end;
    this.events = [];
    this.sums = new BatchSums();
    this.dropped = 0;
    this.unreportedWait = null;
  }

  /** Whoever changes the pace can notify its word, to end a pause early. */
  private pause(): void {
    const microseconds = this.pace === null ? 0 : Atomics.load(this.pace, 0);
    if (microseconds > 0) Atomics.wait(this.pace as Int32Array, 0, microseconds, microseconds / 1000);
  }
}

function now(): number {
  return performance.timeOrigin + performance.now();
}
