// The Chrome trace-event format, which Perfetto opens: a lane for each image, and flow arrows for transfers and messages.

import type { TraceBatch, TraceEvent } from "./events.js";

/** Of our use of the format: the names, categories and arguments. */
const VERSION = 1;
/** More would make a file that no viewer opens. */
const MOST_EVENTS = 500_000;

/** Turns batches into the pieces of one JSON text, and keeps none of them. */
export class ChromeTrace {
  dropped = 0;
  private kept = 0;
  private readonly origin = performance.timeOrigin + performance.now();
  /** By image: a wait that has not ended. A job that deadlocks leaves these. */
  private readonly sleeping = new Map<number, NonNullable<TraceBatch["sleeping"]>>();
  private arrows = 0;

  constructor(
    private readonly images: number,
    private readonly program: string,
  ) {}

  begin(): string {
    const entries: object[] = [{ ph: "M", pid: 1, name: "process_name", args: { name: this.program } }];
    for (let image = 0; image < this.images; image++) {
      entries.push({ ph: "M", ...lane(image), name: "thread_name", args: { name: `image ${image}` } });
      entries.push({ ph: "M", ...lane(image), name: "thread_sort_index", args: { sort_index: image } });
    }
    return `{"traceEvents":[\n${entries.map((entry) => JSON.stringify(entry)).join(",\n")}`;
  }

  add(image: number, { events, dropped, sleeping, end }: TraceBatch): string {
    if (sleeping === undefined) this.sleeping.delete(image);
    else this.sleeping.set(image, sleeping);
    const room = MOST_EVENTS - this.kept;
    const kept = events.slice(0, room);
    const lost = dropped + events.length - kept.length;
    this.kept += kept.length;
    this.dropped += lost;
    const entries = kept.flatMap((event) => this.entries(image, event));
    if (lost > 0 && room > 0) {
      entries.push({ ph: "i", s: "t", ...lane(image), ts: this.time(end), name: `${lost} events dropped` });
    }
    return join(entries);
  }

  end(): string {
    const end = performance.timeOrigin + performance.now();
    const unended = [...this.sleeping].flatMap(([image, wait]) => this.entries(image, { kind: "wait", ...wait, end }));
    const otherData = { generator: "coarray", version: VERSION, images: this.images, droppedEvents: this.dropped };
    return `${join(unended)}\n],"displayTimeUnit":"ns","otherData":${JSON.stringify(otherData)}}\n`;
  }

  private entries(image: number, { kind, name, start, end, peer, bytes, inward, message }: TraceEvent): object[] {
    const ts = this.time(start);
    const dur = Math.round((end - start) * 1e6) / 1e3;
    if (peer === undefined) return [{ ph: "X", ...lane(image), cat: kind, name, ts, dur }];
    if (message !== undefined) {
      const arrow = kind === "send" ? { ph: "s" } : { ph: "f", bp: "e" };
      return [
        { ph: "X", ...lane(image), cat: kind, name, ts, dur, args: { peer, bytes } },
        { ...arrow, ...lane(image), ts, cat: "message", name: "message", id: message },
      ];
    }
    // An arrow needs a slice at each end, so the passive image gets one without duration.
    const passive = { ...lane(peer), ts: inward ? ts : this.time(end) };
    const [from, to] = inward ? [passive, { ...lane(image), ts }] : [{ ...lane(image), ts }, passive];
    const flow = { cat: "transfer", name: "transfer", id: ++this.arrows };
    return [
      { ph: "X", ...lane(image), cat: kind, name, ts, dur, args: { peer, bytes } },
      { ph: "X", ...passive, cat: "remote", name: `image ${image}: ${name}`, dur: 0 },
      { ph: "s", ...from, ...flow },
      { ph: "f", bp: "e", ...to, ...flow },
    ];
  }

  /** Microseconds from the start of the job. */
  private time(milliseconds: number): number {
    return Math.max(0, Math.round((milliseconds - this.origin) * 1e6) / 1e3);
  }
}

function lane(image: number): { pid: number; tid: number } {
  return { pid: 1, tid: image + 1 };
}

function join(entries: readonly object[]): string {
  return entries.map((entry) => `,\n${JSON.stringify(entry)}`).join("");
}
