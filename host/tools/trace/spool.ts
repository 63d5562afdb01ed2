// An image that is ended from outside cannot report its last events. So it keeps a copy of them in shared memory, as
// lines of JSON, and its progress thread reads them from there.

import { BatchSums, type TraceBatch, type TraceEvent } from "./events.js";

const enum Header {
  /** How many batches the image has sent. */
  Batches,
  /** Of the lines that have been written since, in UTF-16. */
  Length,
  Words,
}
const HEADER_BYTES = Header.Words * Int32Array.BYTES_PER_ELEMENT;
const SPOOL_BYTES = 2 ** 19;

export class SpoolWriter {
  private readonly header: Int32Array;
  private readonly text: Uint16Array;

  constructor(buffer: SharedArrayBuffer) {
    this.header = new Int32Array(buffer, 0, Header.Words);
    this.text = new Uint16Array(buffer, HEADER_BYTES);
  }

  /** Returns false if there is no room. */
  append(event: TraceEvent): boolean {
    const line = `${JSON.stringify(event)}\n`;
    const at = this.header[Header.Length];
    if (at + line.length > this.text.length) return false;
    // A browser's TextEncoder does not write to shared memory.
    for (let k = 0; k < line.length; k++) this.text[at + k] = line.charCodeAt(k);
    Atomics.store(this.header, Header.Length, at + line.length);
    return true;
  }

  /** Call after sending a batch. */
  clear(): void {
    Atomics.store(this.header, Header.Length, 0);
    Atomics.add(this.header, Header.Batches, 1);
  }
}

export class SpoolReader {
  readonly buffer = new SharedArrayBuffer(SPOOL_BYTES);
  private batches = 0;
  private latest: TraceBatch | undefined;

  heard(batch: TraceBatch): void {
    this.batches++;
    this.latest = batch;
  }

  /** Call when the image's thread has ended, and all that it sent has been heard. */
  unsent(): TraceBatch | undefined {
    const header = new Int32Array(this.buffer, 0, Header.Words);
    // The thread may have ended between sending a batch and clearing its lines.
    if (header[Header.Length] === 0 || header[Header.Batches] !== this.batches) return undefined;
    const text = new Uint16Array(this.buffer, HEADER_BYTES, header[Header.Length]).slice();
    const lines = new TextDecoder("utf-16le").decode(text).trimEnd().split("\n");
    const events = lines.map((line) => JSON.parse(line) as TraceEvent);
    const sums = new BatchSums();
    for (const event of events) sums.add(event);
    const sleeping = events.some(({ kind }) => kind === "wait") ? undefined : this.latest?.sleeping;
    const [start, end] = [this.latest?.end ?? events[0].start, events.at(-1)!.end];
    return { start, end, events, dropped: 0, ...sums.all, sleeping };
  }
}
