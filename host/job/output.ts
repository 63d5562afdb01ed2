// Output on its way from the images of one process to the coordinator. Each write is stamped by a shared logical
// clock, and is passed on in that order, so lines that a sync orders stay in order. The stamps may have gaps: an image
// holds nothing while it writes, so a stack overflow in the middle of a write cannot hold up later ones.

import { forEachFragment } from "../../transport/shm/fragments.js";
import type { Chunk, Stream, Write } from "./messages.js";

// The shared words: the clock, and for each image how many of its writes were posted, and how many are written.
const CLOCK = 0;
const postedWord = (index: number): number => 1 + 2 * index;
const writtenWord = (index: number): number => 2 + 2 * index;
/** The counters wrap round. */
const since = (a: number, b: number): number => (a - b) | 0;

/** Writes that an image may have in flight before it waits for a slow reader. */
const WINDOW = 256;
const LONGEST_WRITE = 2 ** 14;

/** An image's end. `index` is its place among the images of its process. */
export class OutputWriter {
  private readonly encoder = new TextEncoder();
  private posted = 0;

  /** Processes have no common clock, so with `acknowledged` a write waits until it is out. */
  constructor(
    private readonly words: Int32Array,
    private readonly index: number,
    private readonly acknowledged: boolean,
    private readonly post: (write: Omit<Write, "image">) => void,
  ) {}

  write(stream: Stream, data: string | Uint8Array): void {
    if (data.length === 0) return;
    const all = typeof data === "string" ? this.encoder.encode(data) : data;
    forEachFragment(all.length, LONGEST_WRITE, (start, end) => {
      // A copy: posting a view would send its whole buffer, or share it.
      const bytes = new Uint8Array(all.subarray(start, end));
      this.post({ kind: "write", stream, bytes, time: Atomics.add(this.words, CLOCK, 1) });
      this.posted++;
      Atomics.store(this.words, postedWord(this.index), this.posted);
      this.awaitWritten(this.posted - WINDOW);
    });
    if (this.acknowledged) this.awaitWritten(this.posted);
  }

  private awaitWritten(count: number): void {
    const word = writtenWord(this.index);
    for (let written; since(count, (written = Atomics.load(this.words, word))) > 0;) {
      Atomics.wait(this.words, word, written);
    }
  }
}

/** The progress thread's end. One batch is in flight at a time. */
export class OutputRelay {
  readonly words: Int32Array;
  private readonly received: Int32Array;
  private waiting: Write[] = [];
  private inFlight: Write[] = [];
  /** The next batch is what was stamped before `time`. It is complete once all that was posted by then has come. */
  private cut: { time: number; posted: number[] } | undefined;

  constructor(
    private readonly images: readonly number[],
    private readonly send: (chunks: readonly Chunk[]) => void,
  ) {
    this.words = new Int32Array(new SharedArrayBuffer(4 * postedWord(images.length)));
    this.received = new Int32Array(images.length);
  }

  accept(write: Write): void {
    this.waiting.push(write);
    this.received[write.image - this.images[0]]++;
    this.sendBatch();
  }

  written(): void {
    const words = this.inFlight.splice(0).map(({ image }) => writtenWord(image - this.images[0]));
    for (const word of words) Atomics.add(this.words, word, 1);
    for (const word of new Set(words)) Atomics.notify(this.words, word);
    this.sendBatch();
  }

  /** Sends all that is left, once the images are gone. */
  flush(): void {
    if (this.waiting.length > 0) this.send(inOrder(this.waiting.splice(0)));
  }

  private sendBatch(): void {
    if (this.inFlight.length > 0 || this.waiting.length === 0) return;
    const { time, posted } = (this.cut ??= {
      time: Atomics.load(this.words, CLOCK),
      posted: this.images.map((_, index) => Atomics.load(this.words, postedWord(index))),
    });
    if (posted.some((count, index) => since(count, this.received[index]) > 0)) return;
    this.cut = undefined;
    this.inFlight = this.waiting.filter((write) => since(time, write.time) > 0);
    this.waiting = this.waiting.filter((write) => since(time, write.time) <= 0);
    this.send(inOrder(this.inFlight));
  }
}

function inOrder(writes: Write[]): Chunk[] {
  return writes.sort((a, b) => since(a.time, b.time)).map(({ image, stream, bytes }) => ({ image, stream, bytes }));
}
