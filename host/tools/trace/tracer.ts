import { describeCall } from "../../base/call.js";
import { self } from "../../rma/image.js";
import type { Observer } from "../../rma/observer.js";
import type { PeerTraffic, TraceEvent, TraceReport } from "./events.js";

const BATCH_MS = 30;
/** An image may record this many events at once, and so many more in each millisecond. Others are only counted. */
const BURST = 100_000;
const EVENTS_PER_MS = 20;

/** Records the transfers and waits of one image. */
export class Tracer implements Observer {
  private start = now();
  private events: TraceEvent[] = [];
  private traffic = new Map<number, PeerTraffic>();
  private dropped = 0;
  private communicating = 0;
  private waiting = 0;
  private allowance = BURST;
  /** What happens inside a transfer or a wait is part of it. */
  private busy = false;
  private unreportedWait: number | null = null;
  private readonly pace: Int32Array | null;

  constructor(
    private readonly report: (report: TraceReport) => void,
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
      const end = now();
      const traffic = this.traffic.get(peer) ?? { peer, operations: 0, written: 0, read: 0 };
      this.traffic.set(peer, traffic);
      traffic.operations++;
      traffic[inward ? "read" : "written"] += bytes;
      this.communicating += end - start;
      this.record(end, () => ({ kind: "transfer", name: describeCall(), start, end, peer, bytes, inward }));
    }
  }

  wait(wait: () => void): void {
    if (this.busy) return wait();
    const start = (this.unreportedWait = now());
    this.busy = true;
    try {
      wait();
    } finally {
      const end = now();
      this.unreportedWait = null;
      this.waiting += end - start;
      this.record(end, () => ({ kind: "wait", name: describeCall(), start, end }));
    }
  }

  flush(ending: boolean): void {
    if (ending || this.unreportedWait !== null) this.send(now());
  }

  private record(time: number, event: () => TraceEvent): void {
    this.busy = false;
    if (this.allowance >= 1) {
      this.allowance--;
      this.events.push(event());
    } else {
      this.dropped++;
    }
    if (time - this.start >= BATCH_MS) this.send(time);
  }

  private send(end: number): void {
    const { start, events, dropped, communicating, waiting, unreportedWait } = this;
    const sleeping = unreportedWait === null ? undefined : { name: describeCall(), start: unreportedWait };
    const traffic = [...this.traffic.values()];
    this.report({ kind: "trace", batch: { start, end, events, dropped, communicating, waiting, traffic, sleeping } });
    this.allowance = Math.min(BURST, this.allowance + (end - start) * EVENTS_PER_MS);
    this.start = end;
    this.events = [];
    this.traffic = new Map();
    this.dropped = this.communicating = this.waiting = 0;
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
