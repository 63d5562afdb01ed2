import { copyBytes } from "../copy/bytes.js";
import { Views } from "../memory/views.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { LINE } from "./control.js";

const CAPACITY = 2 ** 21;
const LINE_BYTES = LINE * 4;
const START = 2 * LINE_BYTES;
const HEADER = 24;

/** Longer messages travel as several fragments, one after the other. */
export const MAX_FRAGMENT = 2 ** 18;

/** The reader frees the ring in steps of at least this, since that takes two atomics. */
const FREE_STEP = 2 ** 15;

/** The first line is the writers', and the second the reader's. */
const enum Word {
  Tail,
  /** `Freed` as a writer last saw it, so that most writers leave the reader's line alone. */
  KnownFreed,
  Head = LINE,
  Freed = LINE + 1,
  Wanted = LINE + 2,
}
const enum Field {
  State,
  From,
  Length,
  Total,
  Tag,
}
/** `Skip` takes up the rest of the lap. */
const enum State {
  Empty,
  Ready,
  Skip,
}

/** A message that writes its own bytes, so that they need not be gathered first. */
export interface Payload {
  readonly byteLength: number;
  /** Writes `length` of its bytes, from `start` on. `at` and `start` are multiples of 8. */
  writeTo(target: Views, at: number, start: number, length: number): void;
  /** The bytes of a long message as they lie already: all, or all but a header. */
  readonly tail: Uint8Array;
}

export interface InboxReader {
  /** Takes `length` bytes of a message of `total`. They lie at `at`, a multiple of 8, only during the call. */
  accept(from: number, tag: number, total: number, source: Views, at: number, length: number): void;
}

/**
 * One image's ring of incoming fragments. Any thread in reach writes, under a mutex, and the image reads. A record
 * counts once its state is set, which is one store. So when a writer dies, the next one overwrites a record that was
 * half done, and steps over a whole one that the tail has yet to pass.
 *
 * Each writer empties the state that follows its record. The reader thus never stores into the ring, and learns of a
 * record from the line that holds it.
 */
export class Inbox {
  private readonly views: Views;
  private readonly offset: number;
  private readonly words: Int32Array;
  private readonly tags: Float64Array;

  /** The writers' mutex lies at `mutex` in `memory`. */
  constructor(
    bytes: Uint8Array,
    private readonly memory: WasmMemory,
    private readonly mutex: number,
  ) {
    this.views = new Views(bytes.buffer);
    this.offset = bytes.byteOffset;
    this.words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
    this.tags = new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);
  }

  static readonly bytes = START + CAPACITY;

  /**
   * Adds `length` bytes of `content`, from `start` on. Returns false if there is no room; the reader will then say when
   * it has made some.
   */
  push(
    from: number,
    tag: number,
    total: number,
    content: Uint8Array | Payload,
    start = 0,
    length = content.byteLength,
  ): boolean {
    const { words, memory, mutex } = this;
    const size = recordSize(length);
    memory.lockStripe(mutex, 0);
    let tail = words[Word.Tail];
    while (words[wordAt(tail)] !== State.Empty) words[Word.Tail] = tail = this.after(tail);
    const skip = restOfLap(tail) < size ? restOfLap(tail) : 0;
    const next = (tail + skip + size) | 0;
    const fits = this.reaches(next) || this.askForRoom(next);
    if (fits) {
      const at = wordAt(tail + skip);
      const body = this.offset + at * 4 + HEADER;
      words[wordAt(next)] = State.Empty;
      if (content instanceof Uint8Array) copyBytes(this.views.bytes, body, content, start, length);
      else content.writeTo(this.views, body, start, length);
      words[at + Field.From] = from;
      words[at + Field.Length] = length;
      words[at + Field.Total] = total;
      this.tags[(at + Field.Tag) >> 1] = tag;
      if (skip > 0) words[at] = State.Ready;
      Atomics.store(words, wordAt(tail), skip > 0 ? State.Skip : State.Ready);
      words[Word.Tail] = next;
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
    return Atomics.load(this.words, wordAt(this.words[Word.Head])) === State.Empty;
  }

  /** Hands over the fragments that are here. Returns true if a writer was waiting for the room that this made. */
  drain(reader: InboxReader): boolean {
    const { words } = this;
    let wanted = false;
    // At most a lap, however fast the writers are.
    for (let head = words[Word.Head], last = head + CAPACITY; ((last - head) | 0) > 0 && this.ready;) {
      const at = wordAt(head);
      if (Atomics.load(words, at) === State.Ready) {
        const tag = this.tags[(at + Field.Tag) >> 1];
        const body = this.offset + at * 4 + HEADER;
        const total = words[at + Field.Total] >>> 0;
        reader.accept(words[at + Field.From], tag, total, this.views, body, words[at + Field.Length]);
      }
      words[Word.Head] = head = this.after(head);
      if (((head - words[Word.Freed]) | 0) >= FREE_STEP && this.free(head)) wanted = true;
    }
    return wanted;
  }

  private free(position: number): boolean {
    const { words } = this;
    Atomics.store(words, Word.Freed, position);
    if (Atomics.load(words, Word.Wanted) === 0) return false;
    Atomics.store(words, Word.Wanted, 0);
    Atomics.notify(words, Word.Wanted);
    return true;
  }

  /** Where the record at `position` ends. */
  private after(position: number): number {
    const { words } = this;
    const at = wordAt(position);
    return (position + (words[at] === State.Skip ? restOfLap(position) : recordSize(words[at + Field.Length]))) | 0;
  }

  /** Whether the line at `position` is known to be free. */
  private reaches(position: number): boolean {
    return ((position - this.words[Word.KnownFreed]) | 0) < CAPACITY;
  }

  private askForRoom(position: number): boolean {
    const { words } = this;
    words[Word.KnownFreed] = Atomics.load(words, Word.Freed);
    if (this.reaches(position)) return true;
    Atomics.store(words, Word.Wanted, 1);
    words[Word.KnownFreed] = Atomics.load(words, Word.Freed);
    return this.reaches(position);
  }
}

function recordSize(length: number): number {
  return (HEADER + length + LINE_BYTES - 1) & -LINE_BYTES;
}

function restOfLap(position: number): number {
  return CAPACITY - (position & (CAPACITY - 1));
}

function wordAt(position: number): number {
  return (START + (position & (CAPACITY - 1))) >> 2;
}
