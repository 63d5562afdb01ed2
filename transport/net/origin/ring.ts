import { LINE } from "../../shm/control.js";
import { HEADROOM, FrameBuffer } from "../protocol/records.js";

const enum Word {
  Tail,
  Head = LINE,
  Lock = LINE + 1,
  End = 2 * LINE,
}

const START = Word.End * 4 + HEADROOM;
const END = 2 ** 21;
/** In place of a record: the next one is at the start. */
const WRAP = 0;

/**
 * One image's outgoing requests, already in the form of the wire. The image adds them. Whoever holds the lock takes
 * them out: the progress thread, or the image when it has borrowed a socket. The oldest always has headroom.
 */
export class Ring {
  readonly buffer: FrameBuffer;
  private readonly words: Int32Array;

  constructor(memory: SharedArrayBuffer) {
    this.buffer = new FrameBuffer(new Uint8Array(memory));
    this.words = new Int32Array(memory);
  }

  static readonly bytes = END + 8;

  get empty(): boolean {
    return Atomics.load(this.words, Word.Head) === Atomics.load(this.words, Word.Tail);
  }

  /** Where a record of `size` bytes can go, or -1. `publish` must follow. */
  reserve(size: number): number {
    const tail = START + this.words[Word.Tail];
    const head = START + this.words[Word.Head];
    if (tail < head) return tail + size + HEADROOM <= head ? tail : -1;
    if (tail + size <= END) return tail;
    if (START + size + HEADROOM > head) return -1;
    this.buffer.bytes[tail] = WRAP;
    return START;
  }

  publish(end: number): void {
    Atomics.store(this.words, Word.Tail, end - START);
  }

  lock(): boolean {
    return Atomics.compareExchange(this.words, Word.Lock, 0, 1) === 0;
  }

  unlock(): void {
    Atomics.store(this.words, Word.Lock, 0);
  }

  get tail(): number {
    return START + Atomics.load(this.words, Word.Tail);
  }

  /** Where the oldest record is, or `tail` if there is none before that. */
  oldest(tail: number): number {
    const head = START + this.words[Word.Head];
    return head !== tail && this.wrapsAt(head) ? START : head;
  }

  wrapsAt(position: number): boolean {
    return this.buffer.bytes[position] === WRAP;
  }

  /** Frees all before `end`. */
  take(end: number): void {
    Atomics.store(this.words, Word.Head, end - START);
  }

  /** For the image, when it holds the lock of an empty ring: the start is still in the cache. */
  rewind(): void {
    this.words[Word.Head] = this.words[Word.Tail] = 0;
  }
}
