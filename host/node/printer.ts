import { concatenate } from "../job/control-channel.js";
import { Lines } from "../job/lines.js";
import type { Chunk, Stream } from "../job/messages.js";

/** How long a terminal waits for the rest of a line: it may be a prompt or a progress bar. */
const PROMPT_MS = 100;
const NEWLINE = 10;

/** Writes a job's output to this process's streams: whole lines, in order across both streams. */
export class Printer {
  private readonly lines = new Lines((chunk) => this.append(chunk));
  private readonly queue: { stream: Stream; parts: Uint8Array[] }[] = [];
  /** By stream: the image whose line is out without its end. */
  private readonly open: Partial<Record<Stream, number>> = {};
  private readonly broken = new Set<Stream>();
  private writing = Promise.resolve();
  private prompt: NodeJS.Timeout | undefined;

  /** One image's output is passed on as it is. `onBroken` hears that a stream takes no more. */
  constructor(
    private readonly images: number,
    private readonly tag: boolean,
    private readonly onBroken: (error: NodeJS.ErrnoException) => void,
  ) {}

  /** Resolves when the whole lines have been written. */
  print(chunks: readonly Chunk[]): Promise<void> {
    for (const chunk of chunks) this.lines.add(chunk);
    if (this.images === 1) this.lines.flush();
    else if (process.stdout.isTTY) this.prompt ??= setTimeout(() => this.showPrompts(), PROMPT_MS).unref();
    return this.write();
  }

  /** A line of the job's own, on stderr. */
  say(text: string): Promise<void> {
    this.closeLine("stderr");
    if (process.stdout.isTTY) this.closeLine("stdout");
    this.enqueue("stderr", Buffer.from(`${text}\n`));
    return this.write();
  }

  /** Writes the lines that were never finished. */
  end(): Promise<void> {
    clearTimeout(this.prompt);
    this.lines.flush();
    if (this.images > 1) for (const stream of ["stdout", "stderr"] as const) this.closeLine(stream);
    return this.write();
  }

  private showPrompts(): void {
    if (this.lines.flushOld()) this.prompt?.refresh();
    else this.prompt = undefined;
    void this.write();
  }

  private append({ image, stream, bytes }: Chunk): void {
    if (this.open[stream] !== image) this.closeLine(stream);
    for (let from = 0, to; from < bytes.length; from = to) {
      to = (this.tag && bytes.indexOf(NEWLINE, from) + 1) || bytes.length;
      if (this.tag && this.open[stream] === undefined) this.enqueue(stream, Buffer.from(`[${image}] `));
      this.enqueue(stream, bytes.subarray(from, to));
      this.open[stream] = bytes[to - 1] === NEWLINE ? undefined : image;
    }
  }

  private closeLine(stream: Stream): void {
    if (this.open[stream] !== undefined) this.enqueue(stream, Uint8Array.of(NEWLINE));
    this.open[stream] = undefined;
  }

  private enqueue(stream: Stream, bytes: Uint8Array): void {
    const last = this.queue.at(-1);
    if (last?.stream === stream) last.parts.push(bytes);
    else this.queue.push({ stream, parts: [bytes] });
  }

  // One write at a time, since both streams may end in one pipe.
  private write(): Promise<void> {
    for (const { stream, parts } of this.queue.splice(0)) {
      this.writing = this.writing.then(() => this.writeTo(stream, concatenate(parts)));
    }
    return this.writing;
  }

  private async writeTo(stream: Stream, bytes: Uint8Array): Promise<void> {
    if (this.broken.has(stream)) return;
    const error = await new Promise<Error | null | undefined>((resolve) =>
      process[stream].write(bytes, (error) => {
        // The stream emits the error too, just after this.
        if (error) process[stream].once("error", () => undefined);
        resolve(error);
      }),
    );
    if (!error) return;
    this.broken.add(stream);
    this.onBroken(error);
  }
}
