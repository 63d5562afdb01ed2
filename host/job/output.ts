// Output on its way from the images of one process to the coordinator. Each write draws a ticket, and the agent
// passes writes on in ticket order, so lines that a sync orders stay in that order.

import type { Chunk, FromImage, Stream } from "./messages.js";

const enum Word {
  Tickets,
  Written,
}

/** Writes that a process may have on their way before an image waits for a slow reader. */
const WINDOW = 512;
const LONGEST_WRITE = 2 ** 14;

/** An image's end. */
export class OutputWriter {
  private readonly words: Int32Array;
  private readonly encoder = new TextEncoder();

  /** Between processes there is no common ticket, so with `acknowledged` a write waits until it is out. */
  constructor(
    buffer: SharedArrayBuffer,
    private readonly acknowledged: boolean,
    private readonly post: (message: FromImage) => void,
  ) {
    this.words = new Int32Array(buffer);
  }

  write(stream: Stream, data: string | Uint8Array): void {
    const bytes = typeof data === "string" ? this.encoder.encode(data) : data;
    for (let at = 0; at < bytes.length; at += LONGEST_WRITE) {
      // A copy: posting a view would send its whole buffer, or share it.
      const piece = new Uint8Array(bytes.subarray(at, at + LONGEST_WRITE));
      const ticket = Atomics.add(this.words, Word.Tickets, 1);
      this.post({ kind: "output", ticket, stream, bytes: piece });
      this.awaitWritten(this.acknowledged && at + LONGEST_WRITE >= bytes.length ? ticket : ticket - WINDOW);
    }
  }

  private awaitWritten(ticket: number): void {
    for (let written; ((ticket - (written = Atomics.load(this.words, Word.Written))) | 0) >= 0;) {
      Atomics.wait(this.words, Word.Written, written);
    }
  }
}

/** The agent's end. One batch is on its way at a time. */
export class OutputRelay {
  readonly buffer = new SharedArrayBuffer(8);
  private readonly words = new Int32Array(this.buffer);
  private readonly waiting = new Map<number, Chunk>();
  private next = 0;
  private sending = false;

  constructor(private readonly send: (chunks: Chunk[]) => void) {}

  accept(ticket: number, chunk: Chunk): void {
    this.waiting.set(ticket, chunk);
    this.sendBatch();
  }

  written(): void {
    Atomics.store(this.words, Word.Written, this.next);
    Atomics.notify(this.words, Word.Written);
    this.sending = false;
    this.sendBatch();
  }

  /** Sends all that is left, even behind the ticket of an image that was ended before it could post. */
  flush(): void {
    const rest = [...this.waiting].sort(([a], [b]) => (a - b) | 0).map(([, chunk]) => chunk);
    this.waiting.clear();
    if (rest.length > 0) this.send(rest);
  }

  private sendBatch(): void {
    if (this.sending) return;
    const batch: Chunk[] = [];
    for (let chunk; (chunk = this.waiting.get(this.next)) !== undefined; this.next = (this.next + 1) | 0) {
      this.waiting.delete(this.next);
      batch.push(chunk);
    }
    this.sending = batch.length > 0;
    if (this.sending) this.send(batch);
  }
}
