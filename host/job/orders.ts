// How the images of a process hear of calls. Waking a thread takes longer than a small call, so the latest order lies in
// shared memory, where an image looks for a moment before it goes back to its event loop.

import { briefCopy } from "../../transport/copy/slab.js";
import type { Control } from "../../transport/shm/control.js";
import type { Yielder } from "../../transport/shm/yielder.js";
import type { ImageOrder } from "../rma/caller.js";
import { MessageQueue } from "./message-queue.js";
import type { FromImage, Order, Parcel } from "./messages.js";
import { InputStage, trimmed, unwrap } from "./parcels.js";

const enum Word {
  /** Counts the orders. */
  Version,
  Call,
  /** Of the call's input, or `POSTED`. */
  Length,
  Closed,
  /** Whether images may spin. */
  Spin,
  /** The images that have yet to answer, and the progress thread while it watches them. */
  Unanswered,
  /** Two words for each image follow: whether it must be sent a message, and the length of its result. */
  Images = 16,
}
const listeningWord = (index: number): number => Word.Images + 2 * index;
const resultWord = (index: number): number => Word.Images + 2 * index + 1;

const POSTED = -1;
/** The room for a call's input, and for each image's result. What is longer is posted. */
const SLOT_BYTES = 2 ** 12;
const NO_ARRAYS: Parcel["arrays"] = [];
/** After a call, an image spins or yields, and then sleeps for a while, before its event loop has it. */
const SPIN_MS = 0.1;
/** A sleep that ends before the kernel's next tick has it set a timer, which costs a sixth of a small call. */
const LINGER_MS = 5;
/** While calls keep coming, the event loop gets a turn this often. */
const TURN_MS = 4;
/** After a call that took less than `QUICK_MS`, the progress thread watches this long for the answers to the next. */
const WATCH_MS = 0.05;
const QUICK_MS = 0.2;

/** What the progress thread needs to wait a moment, without holding up the images or its own event loop. */
export interface Watching {
  readonly yielder: Yielder;
  turn(): Promise<unknown>;
}

/** A worker's event loop. The image stays alive while one of these is pending. */
export interface OrderPort {
  /** Posts to the progress thread. It must arrive even though this thread then blocks. */
  post(message: FromImage): void;
  readonly messages?: MessageQueue;
  /** The next that its progress thread posts. */
  nextMessage(): Promise<Parcel | null>;
  turn(): Promise<unknown>;
}

/** The input's slot comes first. */
function viewsOf(buffer: SharedArrayBuffer, images: number): [slots: Uint8Array[], words: Int32Array] {
  const slots = Array.from({ length: 1 + images }, (_, k) => new Uint8Array(buffer, k * SLOT_BYTES, SLOT_BYTES));
  return [slots, new Int32Array(buffer, slots.length * SLOT_BYTES)];
}

/** Gives its length, or `POSTED`. */
function store({ bytes, arrays }: Parcel, slot: Uint8Array): number {
  if (arrays.length > 0 || bytes.length > SLOT_BYTES) return POSTED;
  slot.set(bytes);
  return bytes.length;
}

/** The progress thread's end. */
export class OrderWriter {
  readonly buffer: SharedArrayBuffer;
  private readonly slots: Uint8Array[];
  private readonly words: Int32Array;
  private readonly stage = new InputStage();
  watching: Watching | undefined;
  private calledAt = 0;
  private quick = false;

  /** `post` and `onResult` go by an image's place among those of the process. */
  constructor(
    private readonly control: Control,
    private readonly post: (index: number, message: Parcel | null) => void,
    private readonly onResult: (index: number, result: Parcel) => void,
  ) {
    this.buffer = new SharedArrayBuffer(SLOT_BYTES * (1 + control.count) + 4 * listeningWord(control.count));
    [this.slots, this.words] = viewsOf(this.buffer, control.count);
  }

  allowSpinning(): void {
    this.words[Word.Spin] = 1;
  }

  write(order: Order): void {
    const { words, control } = this;
    const watching = order.kind === "call" && this.quick ? this.watching : undefined;
    let parcel: Parcel | null = null;
    if (order.kind === "abort") control.abortCall(order.serial);
    else if (order.kind === "close") Atomics.store(words, Word.Closed, 1);
    else {
      this.calledAt = performance.now();
      words[Word.Unanswered] = control.count + (watching ? 1 : 0);
      words[Word.Length] = store(order.input, this.slots[0]);
      if (words[Word.Length] === POSTED) parcel = this.stage.lend(order.input);
      Atomics.store(words, Word.Call, order.serial);
    }
    Atomics.add(words, Word.Version, 1);
    Atomics.notify(words, Word.Version);
    for (let index = 0; index < control.count; index++) {
      if (Atomics.exchange(words, listeningWord(index), 0) !== 0 || parcel !== null) this.post(index, parcel);
    }
    if (watching) void this.watch(watching);
  }

  /** Once all have answered. Results that were posted come by themselves, and may have ended that call already. */
  passResults(serial: number): void {
    if (serial !== this.words[Word.Call]) return;
    this.quick = performance.now() - this.calledAt < QUICK_MS;
    for (let index = 0; index < this.control.count; index++) {
      const length = Atomics.load(this.words, resultWord(index));
      if (length === POSTED) continue;
      this.onResult(index, { bytes: briefCopy(this.slots[1 + index], 0, length), arrays: NO_ARRAYS });
    }
  }

  /** Saves the last image its message, and this thread its sleep. Any later order ends the watch. */
  private async watch({ yielder, turn }: Watching): Promise<void> {
    const { words } = this;
    const version = words[Word.Version];
    await turn();
    if (words[Word.Version] !== version) return;
    const deadline = this.calledAt + WATCH_MS;
    while (Atomics.load(words, Word.Unanswered) > 1 && performance.now() < deadline && yielder.giveWay());
    if (Atomics.sub(words, Word.Unanswered, 1) > 1) return;
    // What the handlers have posted, such as their output, comes first.
    await turn();
    if (words[Word.Version] === version) this.passResults(words[Word.Call]);
  }
}

/** An image's end. A call is over on every image before the next is written, and its abort comes between the two. */
export class OrderReader {
  private readonly slots: Uint8Array[];
  private readonly words: Int32Array;
  private call = 0;
  private aborted = 0;
  private parcel: Parcel | null = null;
  private nextTurn = 0;
  /** The latest that it has acted on. */
  private version = 0;
  private lingered = false;

  constructor(
    buffer: SharedArrayBuffer,
    private readonly index: number,
    images: number,
    private readonly port: OrderPort,
    private readonly yielder?: Yielder,
  ) {
    [this.slots, this.words] = viewsOf(buffer, images);
  }

  async next(control: Control): Promise<ImageOrder> {
    const { words, port } = this;
    if (performance.now() > this.nextTurn) {
      await port.turn();
      this.nextTurn = performance.now() + TURN_MS;
    }
    for (;;) {
      const version = (this.version = Atomics.load(words, Word.Version));
      if (control.abortedCall === this.call && this.aborted !== this.call) {
        this.aborted = this.call;
        return { kind: "abort" };
      }
      if (Atomics.load(words, Word.Call) !== this.call) break;
      if (Atomics.load(words, Word.Closed) !== 0) return { kind: "close" };
      if (!this.lingered) {
        this.linger();
        continue;
      }
      Atomics.store(words, listeningWord(this.index), 1);
      if (Atomics.load(words, Word.Version) === version) this.parcel = await port.nextMessage();
    }
    const length = words[Word.Length];
    while (length === POSTED && this.parcel === null) this.parcel = await port.nextMessage();
    const parcel = this.parcel ?? { bytes: this.slots[0].subarray(0, length), arrays: NO_ARRAYS };
    this.parcel = null;
    this.lingered = false;
    return { kind: "call", serial: (this.call = words[Word.Call]), input: () => unwrap(parcel) };
  }

  answer(result: Parcel): void {
    const { words, index, port } = this;
    const length = (words[resultWord(index)] = store(result, this.slots[1 + index]));
    const posted = length === POSTED ? trimmed(result) : undefined;
    // This comes first, since a posted result may end the call, and the next one counts afresh.
    const last = Atomics.sub(words, Word.Unanswered, 1) === 1;
    if (posted !== undefined) port.post({ kind: "answered", result: posted });
    if (last) port.post({ kind: "answers", serial: this.call });
  }

  /** Waits a moment for the next order. */
  linger(): void {
    const { words, version } = this;
    const deadline = performance.now() + SPIN_MS;
    while (performance.now() < deadline && Atomics.load(words, Word.Version) === version) {
      if (words[Word.Spin] === 0 && !this.yielder?.giveWay()) break;
    }
    Atomics.wait(words, Word.Version, version, LINGER_MS);
    this.lingered = true;
  }
}

export { MessageQueue };
