import { join } from "../base/wasm-binary.js";
import type { Chunk, Stream } from "./messages.js";

/** Where a job's output goes. While a promise of `print` is pending, images that go on printing come to wait. */
export interface Printer {
  print(chunks: readonly Chunk[]): Promise<void> | void;
  /** Lines of the job's own. With `image`, they are about its program: a warning, or the report of an error. */
  say(text: string, image?: number): Promise<void> | void;
  /** Writes the lines that were never finished. */
  end(cutShort?: boolean): Promise<void> | void;
}

export const NEWLINE = 10;
/** A longer line is passed on in pieces, so that output without newlines cannot fill the memory. */
const LONGEST_LINE = 2 ** 28;

/** Output of one image to one stream: some whole lines, or an unfinished one. */
export interface Text {
  readonly image: number;
  readonly stream: Stream;
  readonly parts: Uint8Array[];
  length: number;
  writes: number;
  /** Whether this line was unfinished at the last `flush` too. */
  old?: boolean;
}

/** Holds back each image's unfinished line, so that what it passes on is whole lines. */
export class Lines {
  private readonly unfinished = new Map<string, Text>();

  constructor(private readonly emit: (text: Text) => void) {}

  add({ image, stream, bytes }: Chunk): void {
    const key = `${image} ${stream}`;
    const held = this.unfinished.get(key) ?? { image, stream, parts: [], length: 0, writes: 0 };
    let end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end > 0 || held.length >= LONGEST_LINE) {
      // Not inside a character, which has up to three continuation bytes.
      if (end === 0) while (end < 3 && bytes[end] >> 6 === 2) end++;
      this.unfinished.delete(key);
      held.parts.push(bytes.subarray(0, end));
      this.emit(held);
      if (end < bytes.length) this.add({ image, stream, bytes: bytes.subarray(end) });
    } else {
      held.parts.push(bytes);
      held.length += bytes.length;
      // A short part takes far more memory than its bytes.
      if (++held.writes % 256 === 0) held.parts.push(concatenate(held.parts.splice(-256)));
      this.unfinished.set(key, held);
    }
  }

  /** Passes on the unfinished lines: all, or those that the last call found too. Returns whether any are left. */
  flush(onlyOld = false): boolean {
    for (const [key, held] of this.unfinished) {
      if ((held.old || !onlyOld) && this.unfinished.delete(key)) this.emit(held);
      held.old = true;
    }
    return this.unfinished.size > 0;
  }
}

/** Gives `onLine` each line as text, without its newline. `note` gets the job's remarks that concern no image. */
export function linePrinter(
  onLine: (image: number, line: string, stream: Stream) => void,
  note: Printer["say"],
): Printer {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const split = (image: number, text: string, stream: Stream): void => {
    for (const line of text.replace(/\r?\n$/, "").split(/\r?\n/)) onLine(image, line, stream);
  };
  const lines = new Lines(({ image, stream, parts }) => split(image, decoder.decode(concatenate(parts)), stream));
  return {
    print: (chunks) => chunks.forEach((chunk) => lines.add(chunk)),
    say: (text, image) => (image === undefined ? note(text) : split(image, text, "stderr")),
    end: () => void lines.flush(),
  };
}

/** A single part is not copied. */
export function concatenate(parts: readonly Uint8Array[]): Uint8Array {
  return parts.length === 1 ? parts[0] : join(parts);
}
