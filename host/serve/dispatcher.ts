// How the coordinator's orders reach the images: through each process's progress thread, or for a call, straight
// through a board that the caller shares with all the processes.

import type { Board } from "./board.js";
import { CallWriter, type Watching, type WriterHooks } from "./call-writer.js";
import type { ServeOrder } from "./messages.js";
import { frozen } from "./parcels.js";

/** The caller's end of a board that other processes have mapped. */
export interface SharedBoard {
  readonly board: Board;
  readonly watching?: Watching;
  /** Set by the dispatcher, and called when an image has rung the board's doorbell. */
  onRing?: () => void;
}

export class Dispatcher {
  private writer: CallWriter | undefined;
  /** Whether input for `takeInput` may still be on its way, which a call must not overtake. */
  private inputInFlight = false;

  /** With `remote`, what `broadcast` is given may be read after the caller has gone on. */
  constructor(
    private readonly broadcast: (order: ServeOrder) => void,
    private readonly remote: boolean,
  ) {}

  writeOn(shared: SharedBoard, onResult: WriterHooks["onResult"]): void {
    const post: WriterHooks["post"] = (input) => this.broadcast({ kind: "wake", input: input && frozen(input) });
    const writer = (this.writer = new CallWriter(shared.board, { post, onResult }, shared.watching));
    shared.onRing = () => writer.collect();
  }

  sentInput(): void {
    this.inputInFlight = true;
  }

  send(order: ServeOrder): void {
    if (order.kind !== "call") return this.broadcast(order);
    if (this.writer !== undefined) this.writer.write(order, this.inputInFlight);
    else this.broadcast(this.remote ? { ...order, input: frozen(order.input) } : order);
    this.inputInFlight = false;
  }
}
