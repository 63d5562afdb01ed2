import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, SIZE } from "../../transport/memory/types.js";
import { PIECE } from "../../transport/shm/endpoint.js";
import { bytesOf } from "../base/elements.js";
import { self } from "../rma/image.js";
import { send, TagKind, tagOf } from "../rma/messages.js";
import type { Members } from "./exchange.js";
import type { Operand } from "./operand.js";
import { workspace } from "./staging.js";

/** The most that crosses a socket in one piece. Arrays are cut to it, so that sending and combining overlap. */
export const MESSAGE_BYTES = 2 ** 17;

/** Takes one message, which is valid only during the call. Returns true once it has all that it expects. */
export type Receive = (message: Uint8Array) => boolean;

interface Sender {
  readonly posted: Receive[];
  readonly unexpected: Uint8Array[];
}

/** The messages of one team. One that finds its receive posted goes from the inbox straight to where it is wanted. */
export class Messenger {
  /** Receives that are posted and not complete. */
  pending = 0;
  private readonly tag: number;
  /** By world image. */
  private readonly senders = new Map<number, Sender>();

  constructor(private readonly members: Members) {
    const { mailbox } = self.endpoint;
    this.tag = tagOf(TagKind.Team, members.id);
    mailbox.listen(this.tag, this.accept);
  }

  send(to: number, message: Uint8Array): void {
    send(this.members.images[to], this.tag, message);
  }

  /** Receives from one index complete in the order in which they were posted. */
  post(from: number, receive: Receive): void {
    const { posted, unexpected } = this.sender(this.members.images[from]);
    while (unexpected.length > 0) if (receive(unexpected.shift()!)) return;
    posted.push(receive);
    this.pending++;
  }

  /** Sends bytes `start` up to `stop` of the data. */
  sendRange(to: number, data: Operand, start: number, stop: number): void {
    const { array, layout } = data.buffer;
    const inArray = array !== null && layout.contiguous;
    const source = inArray ? bytesOf(array) : self.memory.bytes;
    const base = inArray ? layout.offset : data.address;
    const most = self.process.has(this.members.images[to]) ? PIECE : MESSAGE_BYTES;
    for (; start < stop; start += most) {
      const bytes = Math.min(most, stop - start);
      const at = base < 0 ? workspace() : base + start;
      if (base < 0) data.read(at, start, bytes);
      this.send(to, source.subarray(at, at + bytes));
    }
  }

  /** Posts the receive for such a range, which `op` combines with the data. */
  postRange(from: number, op: OpCode, { buffer, type }: Operand, start: number, stop: number): void {
    if (start === stop) return;
    this.post(from, (message) => {
      const arrived = LocalBuffer.whole(message, type);
      if (op === OpCode.Replace) self.mover.copy(buffer, start / SIZE[type], arrived, 0, arrived.layout.length);
      else self.mover.combine(op, buffer, start / SIZE[type], arrived, 0, arrived.layout.length);
      return (start += message.length) >= stop;
    });
  }

  /** The indices from which a receive is posted. */
  awaited(): number[] {
    const { images } = this.members;
    return [...images.keys()].filter((index) => this.senders.get(images[index])?.posted.length);
  }

  /** Forgets the posted receives. */
  cancel(): void {
    this.senders.clear();
    this.pending = 0;
  }

  close(): void {
    self.endpoint.mailbox.drop(this.tag);
  }

  private readonly accept = (image: number, message: Uint8Array): void => {
    const { posted, unexpected } = this.sender(image);
    if (posted.length === 0) {
      unexpected.push(new Uint8Array(message));
    } else if (posted[0](message)) {
      posted.shift();
      this.pending--;
    }
  };

  private sender(image: number): Sender {
    let sender = this.senders.get(image);
    if (sender === undefined) this.senders.set(image, (sender = { posted: [], unexpected: [] }));
    return sender;
  }
}
