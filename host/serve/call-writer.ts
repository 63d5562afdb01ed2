// The end of a board that writes calls and collects their results: a process's progress thread, or the caller's own.

import { briefCopy, wholeCopy } from "../../transport/copy/slab.js";
import type { Yielder } from "../../transport/shm/yielder.js";
import { POSTED, BoardWord, type Board } from "./board.js";
import type { CallOrder } from "./messages.js";
import type { Parcel } from "./parcels.js";

/** After a call that took less than `QUICK_MS`, the writer watches this long for the answers to the next. */
const WATCH_MS = 0.05;
const QUICK_MS = 0.2;

/** What a thread needs to wait a moment, without holding up the images or its own event loop. */
export interface Watching {
  readonly yielder: Yielder;
  turn(): Promise<unknown>;
}

export interface WriterHooks {
  /** Sends every image of the board a message: the call's input, or null if that is on the board. */
  post(input: Parcel | null): void;
  onResult(image: number, result: Parcel): void;
}

export class CallWriter {
  /** The call whose results have yet to be collected. */
  private serial = 0;
  private calledAt = 0;
  private quick = false;

  constructor(
    private readonly board: Board,
    private readonly hooks: WriterHooks,
    private readonly watching?: Watching,
  ) {}

  /** The call before is over on every image. With `mustPost` the input goes in a message, even if it would fit. */
  write({ serial, input, abortable }: CallOrder, mustPost: boolean): void {
    const { board } = this;
    const { words } = board;
    const watching = this.quick ? this.watching : undefined;
    this.serial = serial;
    this.calledAt = performance.now();
    words[BoardWord.Used] = 0;
    words[BoardWord.Unanswered] = board.count + (watching ? 1 : 0);
    words[BoardWord.Abortable] = abortable ? 1 : 0;
    const posted = (words[BoardWord.Input] = mustPost ? POSTED : board.store(input)) === POSTED;
    Atomics.store(words, BoardWord.Call, serial);
    if (board.announce() || posted) this.hooks.post(posted ? input : null);
    if (watching) void this.watch(watching, serial);
  }

  /** Hands on the results that are on the board, if all images have answered. Those that were posted come by themselves. */
  collect(): void {
    const { board, hooks } = this;
    const { words, first, count } = board;
    if (this.serial === 0 || Atomics.load(words, BoardWord.Unanswered) !== 0) return;
    this.serial = 0;
    this.quick = performance.now() - this.calledAt < QUICK_MS;
    for (let image = first; image < first + count; image++) {
      const start = words[board.resultWord(image)];
      if (start === POSTED) continue;
      const { bytes, arrays } = board.load(start);
      hooks.onResult(image, { bytes: briefCopy(bytes, 0, bytes.length), arrays: arrays.map(wholeCopy) });
    }
  }

  /** Saves the last image its message, and this thread its sleep. */
  private async watch({ yielder, turn }: Watching, serial: number): Promise<void> {
    const { words } = this.board;
    await turn();
    if (this.serial !== serial) return;
    const deadline = this.calledAt + WATCH_MS;
    while (Atomics.load(words, BoardWord.Unanswered) > 1 && performance.now() < deadline && yielder.giveWay());
    if (Atomics.sub(words, BoardWord.Unanswered, 1) > 1) return;
    // What the handlers have posted, such as their output, comes first.
    await turn();
    this.collect();
  }
}
