import { concatenate, Lines, NEWLINE, type Printer, type Text } from "../job/lines.js";
import type { Chunk, Stream } from "../job/messages.js";

/** How long a terminal waits for the rest of a line: it may be a prompt or a progress bar. */
const PROMPT_MS = 100;
/** At most this many pieces of output are copied together for one write. */
const MOST_PARTS = 1024;

export type WriteStream = (stream: Stream, bytes: Uint8Array) => Promise<void>;

const writeStandard: WriteStream = (stream, bytes) =>
  new Promise((resolve, reject) =>
    process[stream].write(bytes, (error) => {
      if (!error) return resolve();
      // The stream emits the error too, just after this.
      process[stream].once("error", () => undefined);
      reject(error);
    }),
  );

/** Writes a job's output to this process's streams: whole lines, in order across both streams. */
export class StreamPrinter implements Printer {
  private readonly lines = new Lines((text) => this.append(text));
  private readonly queue: { stream: Stream; parts: Uint8Array[] }[] = [];
  /** By stream: the image whose line is out without its end, and all that have written. */
  private readonly open: Partial<Record<Stream, number>> = {};
  private readonly writers = { stdout: new Set<number>(), stderr: new Set<number>() };
  private readonly broken = new Set<Stream>();
  private writing = Promise.resolve();
  private prompt: NodeJS.Timeout | undefined;

  /** `onBroken` hears that a stream takes no more. */
  constructor(
    private readonly images: number,
    private readonly tag: boolean,
    private readonly onBroken: (error: NodeJS.ErrnoException) => void,
    private readonly writeStream = writeStandard,
  ) {}

  print(chunks: readonly Chunk[]): Promise<void> {
    for (const chunk of chunks) this.lines.add(chunk);
    if (this.images === 1) this.lines.flush();
    else if (process.stdout.isTTY) this.prompt ??= setTimeout(() => this.showPrompts(), PROMPT_MS).unref();
    return this.write();
  }

  say(text: string): Promise<void> {
    this.closeLine("stderr");
    if (process.stdout.isTTY) this.closeLine("stdout");
    this.enqueue("stderr", Buffer.from(`${text}\n`));
    return this.write();
  }

  /** What one image alone has sent to a file or a pipe may not be text, and gets no last newline. */
  end(cutShort = false): Promise<void> {
    clearTimeout(this.prompt);
    // A job that restarts goes on printing.
    this.prompt = undefined;
    this.lines.flush();
    for (const stream of this.images === 1 ? [] : (["stdout", "stderr"] as const)) {
      const isText = this.tag || this.writers[stream].size > 1 || (cutShort && stream === "stderr");
      if (this.open[stream] !== undefined && (isText || process[stream].isTTY)) this.closeLine(stream);
    }
    return this.write();
  }

  private showPrompts(): void {
    if (this.lines.flush(true)) this.prompt?.refresh();
    else this.prompt = undefined;
    void this.write();
  }

  private append({ image, stream, parts }: Text): void {
    this.writers[stream].add(image);
    if (this.open[stream] !== image) this.closeLine(stream);
    for (const bytes of parts) {
      for (let from = 0, to; from < bytes.length; from = to) {
        to = (this.tag && bytes.indexOf(NEWLINE, from) + 1) || bytes.length;
        if (this.tag && this.open[stream] === undefined) this.enqueue(stream, Buffer.from(`[${image}] `));
        this.enqueue(stream, bytes.subarray(from, to));
        this.open[stream] = bytes[to - 1] === NEWLINE ? undefined : image;
      }
    }
  }

  private closeLine(stream: Stream): void {
    if (this.open[stream] !== undefined) this.enqueue(stream, Uint8Array.of(NEWLINE));
    this.open[stream] = undefined;
  }

  private enqueue(stream: Stream, bytes: Uint8Array): void {
    const last = this.queue.at(-1);
    if (last?.stream === stream && last.parts.length < MOST_PARTS) last.parts.push(bytes);
    else this.queue.push({ stream, parts: [bytes] });
  }

  // One write at a time, since both streams may end in one pipe.
  private write(): Promise<void> {
    for (const { stream, parts } of this.queue.splice(0)) {
      this.writing = this.writing
        .then(() => (this.broken.has(stream) ? undefined : this.writeStream(stream, concatenate(parts))))
        .catch((error) => {
          this.broken.add(stream);
          this.onBroken(error);
        });
    }
    return this.writing;
  }
}
