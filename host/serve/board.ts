// The shared memory through which calls pass. Waking a thread takes longer than a small call, so the latest call, its
// input and its results lie here, and an image looks for the next for a moment before it goes back to its event loop.
// Where a job's processes share memory with their caller there is one board for all. Otherwise each process has its own.

import { copyBytes } from "../../transport/copy/bytes.js";
import { THREAD_FUTEX, type Futex } from "../../transport/shm/futex.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { isShared } from "../base/elements.js";
import type { Parcel } from "./parcels.js";

/** A board, in a form that can be posted to a worker. */
export interface BoardShare {
  readonly buffer: SharedArrayBuffer;
  readonly offset: number;
  /** The board is for `count` images, from `first` on. */
  readonly first: number;
  readonly count: number;
  /** Present if processes share the board: the descriptor to which an image writes in order to wake the caller. */
  readonly doorbell?: number;
}

export const enum BoardWord {
  /** Counts the orders. */
  Version,
  /** The serial of the latest call. */
  Call,
  /** Where its input lies in the arena, or `POSTED`. */
  Input,
  Abortable,
  /** Whether images may spin. */
  Spin,
  /** The images that have yet to answer, and the writer of the call while it watches them. */
  Unanswered,
  /** Bytes of the arena that this call has taken. */
  Used,
  /** The words of each image follow. */
  Images = 16,
}

/** How an image that has no call can be told of an order. */
export const enum Attention {
  /** The image will look by itself. */
  Awake,
  /** The image sleeps on this word. */
  Asleep,
  /** The image is in its event loop, and needs a message. */
  Listening,
}

const IMAGE_WORDS = 3;
/** In `closedWord`: the caller has closed the job. */
export const CLOSED = 1;
/** In the place of a position in the arena: the parcel travels in a message. */
export const POSTED = -1;
/** The room for a call's input and its results together. Only the pages that a call has touched take RAM. */
const ARENA_BYTES = 2 ** 26;
const ALIGNMENT = 64;
const NO_ARRAYS: Parcel["arrays"] = [];

export class Board {
  readonly words: Int32Array;
  readonly first: number;
  readonly count: number;
  private readonly arena: Uint8Array;
  /** The arena again. A parcel there begins with the length of its bytes, the count of its arrays, and their lengths. */
  private readonly lengths: Int32Array;

  constructor(
    readonly share: BoardShare,
    readonly futex: Futex = THREAD_FUTEX,
  ) {
    const { buffer, offset } = share;
    this.first = share.first;
    this.count = share.count;
    this.arena = new Uint8Array(buffer, offset, ARENA_BYTES);
    this.lengths = new Int32Array(buffer, offset, ARENA_BYTES / 4);
    this.words = new Int32Array(buffer, offset + ARENA_BYTES, BoardWord.Images + IMAGE_WORDS * this.count);
  }

  static bytes(count: number): number {
    return ARENA_BYTES + 4 * (BoardWord.Images + IMAGE_WORDS * count);
  }

  /** A board for the threads of this process. */
  static create(first: number, count: number): Board {
    return new Board({ buffer: new SharedArrayBuffer(Board.bytes(count)), offset: 0, first, count });
  }

  attentionWord(image: number): number {
    return BoardWord.Images + IMAGE_WORDS * (image - this.first);
  }

  /** Where the image's result lies in the arena, or `POSTED`. */
  resultWord(image: number): number {
    return this.attentionWord(image) + 1;
  }

  /**
   * 0, `CLOSED`, or `CLOSED` + 1 + the image whose end has closed the job. The image's own process writes it, so that a
   * close does not overtake an abort.
   */
  closedWord(image: number): number {
    return this.attentionWord(image) + 2;
  }

  /** Call after writing an order. Wakes the images that sleep, and returns whether any needs a message. */
  announce(): boolean {
    const { words, first, count } = this;
    let listening = false;
    Atomics.add(words, BoardWord.Version, 1);
    for (let image = first; image < first + count; image++) {
      const attention: Attention = Atomics.exchange(words, this.attentionWord(image), Attention.Awake);
      if (attention === Attention.Asleep) this.futex.notify(words, this.attentionWord(image));
      listening ||= attention === Attention.Listening;
    }
    return listening;
  }

  /** Copies a parcel into the arena, and gives its position, or `POSTED` if there is no room. */
  store({ bytes, arrays }: Parcel): number {
    const { arena, lengths } = this;
    const header = 4 * (2 + arrays.length);
    const head = roundUp(header + bytes.length, ALIGNMENT);
    const start = this.take(head + room(arrays));
    if (start === POSTED) return POSTED;
    lengths[start / 4] = bytes.length;
    lengths[start / 4 + 1] = arrays.length;
    copyBytes(arena, start + header, bytes, 0, bytes.length);
    for (let k = 0, at = start + head; k < arrays.length; at += roundUp(arrays[k++].length, ALIGNMENT)) {
      copyBytes(arena, at, arrays[k], 0, (lengths[start / 4 + 2 + k] = arrays[k].length));
    }
    return start;
  }

  /** The parcel that `store` has put at `start`. Its bytes and arrays are views, valid until the next call. */
  load(start: number): Parcel {
    const { arena, lengths } = this;
    const count = lengths[start / 4 + 1];
    const header = 4 * (2 + count);
    const bytes = arena.subarray(start + header, start + header + lengths[start / 4]);
    if (count === 0) return { bytes, arrays: NO_ARRAYS };
    let at = start + roundUp(header + bytes.length, ALIGNMENT);
    const arrays = Array.from(lengths.subarray(start / 4 + 2, start / 4 + 2 + count), (length) => {
      const array = arena.subarray(at, at + length);
      at += roundUp(length, ALIGNMENT);
      return array;
    });
    return { bytes, arrays, lent: arrays.map(() => true) };
  }

  /** For an input that is posted: copies its private arrays into shared memory, once for all images of a process. */
  lend({ bytes, arrays }: Parcel): Parcel {
    const lent = arrays.map((array) => !isShared(array));
    const total = room(arrays.filter((_, k) => lent[k]));
    const start = this.take(total);
    const stage = start === POSTED ? new Uint8Array(new SharedArrayBuffer(total)) : this.arena.subarray(start);
    let at = 0;
    const place = (array: Uint8Array): Uint8Array => {
      const copy = stage.subarray(at, at + array.length);
      copyBytes(copy, 0, array, 0, array.length);
      at += roundUp(array.length, ALIGNMENT);
      return copy;
    };
    return { bytes, arrays: arrays.map((array, k) => (lent[k] ? place(array) : array)), lent };
  }

  private take(length: number): number {
    for (let used = 0; used + length <= ARENA_BYTES;) {
      const found = Atomics.compareExchange(this.words, BoardWord.Used, used, used + length);
      if (found === used) return used;
      used = found;
    }
    return POSTED;
  }
}

function room(arrays: Parcel["arrays"]): number {
  let total = 0;
  for (const { length } of arrays) total += roundUp(length, ALIGNMENT);
  return total;
}
