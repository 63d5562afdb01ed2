import { copyBytes } from "../copy/bytes.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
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

/**
 * One image's ring of incoming fragments. Any thread in reach writes, under a mutex, and the image reads. A fragment
 * counts once the tail has passed it, so the next writer overwrites what a dead one left half done.
 */
export class Inbox {
  private readonly words: Int32Array;
  private readonly tags: Float64Array;

  /** The writers' mutex lies at `mutex` in `memory`. */
  constructor(
    private readonly bytes: Uint8Array,
    private readonly memory: WasmMemory,
    private readonly mutex: number,
  ) {
    this.words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
    this.tags = new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);
  }

  static readonly bytes = START + CAPACITY;

  /** Returns false if there is no room; the reader will then say when it has made some. */
  push(from: number, tag: number, total: number, fragment: Uint8Array): boolean {
    const { words, memory, mutex } = this;
    const size = recordSize(fragment.length);
    memory.lockStripe(mutex, 0);
    const tail = words[Word.Tail];
    const beforeEnd = CAPACITY - (tail & (CAPACITY - 1));
    const skip = beforeEnd < size ? beforeEnd : 0;
    const next = (tail + skip + size) | 0;
    const fits = this.hasRoom(next);
    if (fits) {
      const at = wordAt(tail + skip);
      words[at + Field.From] = from;
      words[at + Field.Length] = fragment.length;
      words[at + Field.Total] = total;
      this.tags[(at + Field.Tag) >> 1] = tag;
      copyBytes(this.bytes, at * 4 + HEADER, fragment, 0, fragment.length);
      if (skip > 0) words[wordAt(tail)] = State.Skip;
      words[at] = State.Ready;
      Atomics.store(words, Word.Tail, next);
    }
    memory.unlockStripe(mutex, 0);
    return fits;
  }

  /** For a writer that must not block: resolves when a `push` that failed is worth another try. */
  async room(): Promise<void> {
    await Atomics.waitAsync(this.words, Word.Wanted, 1).value;
  }

  /** A hint that is cheap enough to spin on. */
  get ready(): boolean {
    return this.words[wordAt(this.words[Word.Head])] !== State.Empty;
  }

  get empty(): boolean {
    return Atomics.load(this.words, Word.Tail) === this.words[Word.Head];
  }

  /** Hands over the fragments that are here. Returns true if a writer was waiting for the room that this made. */
  drain(onFragment: OnFragment): boolean {
    const { words } = this;
    const tail = Atomics.load(words, Word.Tail);
    for (let head = words[Word.Head]; head !== tail;) {
      const at = wordAt(head);
      let size = CAPACITY - (head & (CAPACITY - 1));
      if (words[at] === State.Ready) {
        const length = words[at + Field.Length];
        const fragment = this.bytes.subarray(at * 4 + HEADER, at * 4 + HEADER + length);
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

  private hasRoom(position: number): boolean {
    if (this.reaches(position)) return true;
    Atomics.store(this.words, Word.Wanted, 1);
    return this.reaches(position);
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
