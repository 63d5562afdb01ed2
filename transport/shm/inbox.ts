import { copyBytes } from "../copy/bytes.js";
import { LINE } from "./control.js";

const CAPACITY = 2 ** 21;
const START = 2 * LINE * 4;
const HEADER = 24;

/** Longer messages travel as several fragments, one after the other. */
export const MAX_FRAGMENT = 2 ** 18;

const enum Word {
  Tail,
  Head = LINE,
  Wanted = LINE + 1,
}
const enum Field {
  State,
  From,
  Length,
  Total,
  Tag,
}
const enum State {
  Empty,
  Ready,
  Skip,
}

/** `bytes` is part of a message of `total` bytes, and is valid only during the call. */
export type OnFragment = (from: number, tag: number, total: number, bytes: Uint8Array) => void;

/** One image's ring of incoming fragments. Any thread of its process writes, without a lock; the image reads. */
export class Inbox {
  private readonly words: Int32Array;
  private readonly tags: Float64Array;
  private readonly bytes: Uint8Array;

  constructor(private readonly buffer: SharedArrayBuffer) {
    this.words = new Int32Array(buffer);
    this.tags = new Float64Array(buffer);
    this.bytes = new Uint8Array(buffer);
  }

  static readonly bytes = START + CAPACITY;

  /** Returns false if there is no room; the reader will then say when it has made some. */
  push(from: number, tag: number, total: number, fragment: Uint8Array): boolean {
    const { words } = this;
    const size = recordSize(fragment.length);
    for (;;) {
      const tail = Atomics.load(words, Word.Tail);
      const beforeEnd = CAPACITY - (tail & (CAPACITY - 1));
      const skip = beforeEnd < size ? beforeEnd : 0;
      const next = (tail + skip + size) | 0;
      if (!this.reaches(next)) {
        Atomics.store(words, Word.Wanted, 1);
        if (!this.reaches(next)) return false;
      }
      if (Atomics.compareExchange(words, Word.Tail, tail, next) !== tail) continue;
      if (skip > 0) Atomics.store(words, wordAt(tail), State.Skip);
      const at = wordAt(tail + skip);
      words[at + Field.From] = from;
      words[at + Field.Length] = fragment.length;
      words[at + Field.Total] = total;
      this.tags[(at + Field.Tag) >> 1] = tag;
      copyBytes(this.bytes, at * 4 + HEADER, fragment, 0, fragment.length);
      Atomics.store(words, at, State.Ready);
      return true;
    }
  }

  /** For a writer that must not block: resolves when a `push` that failed is worth another try. */
  async room(): Promise<void> {
    await Atomics.waitAsync(this.words, Word.Wanted, 1).value;
  }

  /** A hint that is cheap enough to spin on. */
  get ready(): boolean {
    return this.words[wordAt(this.words[Word.Head])] !== State.Empty;
  }

  /** False also while a writer is half-way through a fragment. */
  get empty(): boolean {
    return Atomics.load(this.words, Word.Tail) === this.words[Word.Head];
  }

  /** Hands over the fragments that are here. Returns true if a writer was waiting for the room that this made. */
  drain(onFragment: OnFragment): boolean {
    const { words } = this;
    const tail = Atomics.load(words, Word.Tail);
    for (let head = words[Word.Head]; head !== tail;) {
      const at = wordAt(head);
      const state = Atomics.load(words, at);
      if (state === State.Empty) break;
      let size = CAPACITY - (head & (CAPACITY - 1));
      if (state === State.Ready) {
        const length = words[at + Field.Length];
        const fragment = new Uint8Array(this.buffer, at * 4 + HEADER, length);
        onFragment(words[at + Field.From], this.tags[(at + Field.Tag) >> 1], words[at + Field.Total] >>> 0, fragment);
        size = recordSize(length);
      }
      // On the next lap a record can start on any of these lines.
      for (let line = at; line < at + (size >> 2); line += LINE) words[line] = State.Empty;
      head = (head + size) | 0;
      Atomics.store(words, Word.Head, head);
    }
    if (Atomics.load(words, Word.Wanted) === 0) return false;
    Atomics.store(words, Word.Wanted, 0);
    Atomics.notify(words, Word.Wanted);
    return true;
  }

  private reaches(position: number): boolean {
    return ((position - Atomics.load(this.words, Word.Head)) | 0) <= CAPACITY;
  }
}

function recordSize(length: number): number {
  return (HEADER + length + 63) & ~63;
}

function wordAt(position: number): number {
  return (START + (position & (CAPACITY - 1))) >> 2;
}
