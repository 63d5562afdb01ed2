import { describeCall } from "../../base/call.js";
import { self } from "../../rma/image.js";
import type { Observer } from "../../rma/observer.js";
import type { MessageListener } from "./messages.js";
import type { PeerTraffic, TraceEvent, TraceReport } from "./events.js";

const BATCH_MS = 30;
/** An image may record this many events at once, and so many more in each millisecond. Others are only counted. */
const BURST = 100_000;
const EVENTS_PER_MS = 20;

/** Records the transfers, messages and waits of one image. */
export class Tracer implements Observer, MessageListener {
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
      this.busy = false;
      this.count(peer, bytes, inward);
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
      this.busy = false;
      this.unreportedWait = null;
      this.waiting += end - start;
      this.record(end, () => ({ kind: "wait", name: describeCall(), start, end }));
    }
  }

  sent(message: string, peer: number, bytes: number): void {
    if (peer === self.image) return;
    const time = now();
    this.count(peer, bytes, false);
    this.record(time, () => ({ kind: "send", name: describeCall(), start: time, end: time, peer, bytes, message }));
    this.pause();
  }

  arrived(message: string, leaves: boolean, peer: number): void {
    if (leaves || peer === self.image) return;
    const time = now();
    this.record(time, () => ({ kind: "receive", name: describeCall(), start: time, end: time, peer, message }));
  }

  flush(ending: boolean): void {
    if (ending || this.unreportedWait !== null) this.send(now());
  }

  private count(peer: number, bytes: number, inward: boolean): void {
    const traffic = this.traffic.get(peer) ?? { peer, operations: 0, written: 0, read: 0 };
    this.traffic.set(peer, traffic);
    traffic.operations++;
    traffic[inward ? "read" : "written"] += bytes;
  }

  private record(time: number, event: () => TraceEvent): void {
    if (this.allowance >= 1) {
      this.allowance--;
      this.events.push(event());
    } else {
      this.dropped++;
    }
    if (time - this.start >= BATCH_MS && !this.busy) this.send(time);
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
