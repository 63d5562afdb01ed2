// What a process's progress thread does with the coordinator's orders.

import type { Control } from "../../transport/shm/control.js";
import { isShared } from "../base/elements.js";
import { CLOSED, BoardWord, type Board } from "./board.js";
import { CallWriter, type Watching, type WriterHooks } from "./call-writer.js";
import type { ServeOrder } from "./messages.js";
import type { Parcel } from "./parcels.js";

export class OrderRelay {
  /** The writer has work only if the board is this process's own. */
  readonly writer: CallWriter;

  /** `hooks.post` reaches the images of this process. */
  constructor(
    readonly board: Board,
    private readonly control: Control,
    private readonly hooks: WriterHooks,
    watching?: Watching,
  ) {
    this.writer = new CallWriter(board, { ...hooks, post: (input) => this.post(input) }, watching);
  }

  /** Between calls the images may spin, since each of them and the caller has a core. */
  allowSpinning(): void {
    this.board.words[BoardWord.Spin] = 1;
  }

  obey(order: ServeOrder): void {
    // Only a message can give a thread a SharedArrayBuffer.
    if (order.kind === "call") return this.writer.write(order, order.input.arrays.some(isShared));
    if (order.kind === "wake") return this.post(order.input);
    if (order.kind === "abort") this.control.abortCall(order.serial);
    else this.close(order.ended);
    this.board.announce();
    // A handler that awaits must hear of an abort too.
    this.post(null);
  }

  private close(ended = -1): void {
    const { board, control } = this;
    for (let image = control.first; image < control.first + control.count; image++) {
      Atomics.store(board.words, board.closedWord(image), CLOSED + 1 + ended);
    }
  }

  private post(input: Parcel | null): void {
    this.hooks.post(input && this.board.lend(input));
  }
}
