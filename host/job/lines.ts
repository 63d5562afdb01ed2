import { concatenate } from "./control-channel.js";
import type { Chunk, Stream } from "./messages.js";

const NEWLINE = 10;
/** A longer line is passed on in pieces, so that output without newlines cannot fill the memory. */
const LONGEST_LINE = 2 ** 24;

interface Unfinished {
  readonly image: number;
  readonly stream: Stream;
  parts: Uint8Array[];
  length: number;
  old?: boolean;
}

/** Holds back each image's unfinished line, so that what it passes on is whole lines. */
export class Lines {
  private readonly unfinished = new Map<string, Unfinished>();

  constructor(private readonly emit: (chunk: Chunk) => void) {}

  add({ image, stream, bytes }: Chunk): void {
    const key = `${image} ${stream}`;
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    const held = this.unfinished.get(key) ?? { image, stream, parts: [], length: 0 };
    if (end > 0) {
      hold(held, bytes.subarray(0, end));
      this.release(held);
    }
    if (end < bytes.length) hold(held, bytes.subarray(end));
    if (held.length >= LONGEST_LINE) this.release(held);
    if (held.length > 0) this.unfinished.set(key, held);
    else this.unfinished.delete(key);
  }

  /** Passes on the unfinished lines too. */
  flush(): void {
    for (const held of this.unfinished.values()) this.release(held);
    this.unfinished.clear();
  }

  /** Passes on the unfinished lines that were here at the last call too. Returns whether any others are left. */
  flushOld(): boolean {
    for (const [key, held] of this.unfinished) {
      if (held.old && this.unfinished.delete(key)) this.release(held);
      held.old = true;
    }
    return this.unfinished.size > 0;
  }

  private release(held: Unfinished): void {
    held.old = false;
    const { image, stream, parts } = held;
    held.parts = [];
    held.length = 0;
    this.emit({ image, stream, bytes: concatenate(parts) });
  }
}

/** Calls `onLine` with each line as text, without its newline. */
export function textLines(onLine: (image: number, line: string, stream: Stream) => void): Lines {
  const decoder = new TextDecoder();
  return new Lines(({ image, stream, bytes }) => {
    for (const line of decoder
      .decode(bytes)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/))
      onLine(image, line, stream);
  });
}

function hold(held: Unfinished, bytes: Uint8Array): void {
  held.parts.push(bytes);
  held.length += bytes.length;
}
