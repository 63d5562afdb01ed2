// An image's end of the board. A call is over on every image before the next is written, and its abort comes between
// the two.

import type { Control } from "../../transport/shm/control.js";
import type { Yielder } from "../../transport/shm/yielder.js";
import type { HandlerOrder } from "../rma/caller.js";
import { Attention, CLOSED, POSTED, BoardWord, type Board } from "./board.js";
import type { AllAnswered, ServingReport } from "./messages.js";
import { trimmed, unwrap, type Parcel } from "./parcels.js";

/** After a call, an image spins or yields, and then sleeps for a while, before its event loop has it. */
const SPIN_MS = 0.1;
/** A sleep that ends before the kernel's next tick has it set a timer, which costs a sixth of a small call. */
const LINGER_MS = 5;
/** While calls keep coming, the event loop gets a turn this often. */
const TURN_MS = 4;

/** A worker's event loop. The image stays alive while a promise of `nextMessage` or `turn` is pending. */
export interface OrderPort {
  /** Posts to the progress thread. It must arrive even though this thread then blocks. */
  post(message: ServingReport | AllAnswered): void;
  /** The next message from the progress thread: a call's input, or null to wake the image. */
  nextMessage(): Promise<Parcel | null>;
  turn(): Promise<unknown>;
  /** Present where a board can have a doorbell. */
  ring?(doorbell: number): void;
}

export class OrderReader {
  /** The serials of the latest call that this image has taken, and of the latest whose abort it has. */
  private call = 0;
  private aborted = 0;
  private parcel: Parcel | null = null;
  private nextTurn = 0;
  /** The board's version when this image last looked. */
  private version = 0;
  private lingered = false;

  constructor(
    private readonly board: Board,
    private readonly image: number,
    private readonly port: OrderPort,
    private readonly yielder?: Yielder,
  ) {}

  /** Whether the caller may abort the latest call. */
  get abortable(): boolean {
    return this.board.words[BoardWord.Abortable] !== 0;
  }

  async next(control: Control): Promise<HandlerOrder> {
    const { board, port } = this;
    const { words } = board;
    if (performance.now() > this.nextTurn) {
      await port.turn();
      this.nextTurn = performance.now() + TURN_MS;
    }
    for (;;) {
      const version = (this.version = Atomics.load(words, BoardWord.Version));
      if (control.abortedCall === this.call && this.aborted !== this.call) {
        this.aborted = this.call;
        return { kind: "abort" };
      }
      if (Atomics.load(words, BoardWord.Call) !== this.call) break;
      const closed = Atomics.load(words, board.closedWord(this.image));
      if (closed !== 0) return { kind: "close", ended: closed === CLOSED ? undefined : closed - CLOSED - 1 };
      if (!this.lingered) {
        this.linger();
        continue;
      }
      Atomics.store(words, board.attentionWord(this.image), Attention.Listening);
      if (Atomics.load(words, BoardWord.Version) === version) this.parcel = await port.nextMessage();
    }
    const start = words[BoardWord.Input];
    while (start === POSTED && this.parcel === null) this.parcel = await port.nextMessage();
    const parcel = this.parcel ?? board.load(start);
    this.parcel = null;
    this.lingered = false;
    return { kind: "call", serial: (this.call = words[BoardWord.Call]), input: () => unwrap(parcel) };
  }

  answer(result: Parcel): void {
    const { board, port } = this;
    const start = (board.words[board.resultWord(this.image)] = board.store(result));
    const posted = start === POSTED ? trimmed(result, "copy") : undefined;
    // This comes first, since a posted result may end the call, and the next one counts afresh.
    const last = Atomics.sub(board.words, BoardWord.Unanswered, 1) === 1;
    if (posted !== undefined) port.post({ kind: "answered", result: posted });
    if (!last) return;
    if (board.share.doorbell === undefined) port.post({ kind: "answers" });
    else port.ring!(board.share.doorbell);
  }

  /** Waits a moment for the next order. */
  linger(): void {
    const { board, version } = this;
    const { words } = board;
    const deadline = performance.now() + SPIN_MS;
    this.lingered = true;
    while (performance.now() < deadline && Atomics.load(words, BoardWord.Version) === version) {
      if (words[BoardWord.Spin] === 0 && !this.yielder?.giveWay()) break;
    }
    if (Atomics.load(words, BoardWord.Version) !== version) return;
    const attention = board.attentionWord(this.image);
    Atomics.store(words, attention, Attention.Asleep);
    if (Atomics.load(words, BoardWord.Version) === version)
      board.futex.wait(words, attention, Attention.Asleep, LINGER_MS);
    Atomics.store(words, attention, Attention.Awake);
  }
}
