import { Layout } from "../../transport/copy/layout.js";
import type { Message } from "../../transport/shm/mailbox.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type OpCode, type TypeCode } from "../../transport/memory/types.js";
import { deserialize, serialize } from "../base/serialize.js";
import { self } from "../rma/image.js";
import { send } from "../rma/messages.js";
import { DATA, DONE, Exchange, SMALL_BYTES, type Members, type Operand } from "./exchange.js";
import { planHalving, type Move } from "./halving.js";
import type { Signature } from "./signature.js";
import { Summary, type Combine } from "./summary.js";

/** Longer arrays go in pieces, which bounds what waits in mailboxes. */
const PIECE_BYTES = 2 ** 22;
/** Messages are no longer than this, so that packing, sending and combining overlap. */
const MESSAGE_BYTES = 2 ** 17;

const number = new Float64Array(1);
const numberBytes = new Uint8Array(number.buffer);
let outgoing: Uint8Array | undefined;

/**
 * For a team that spans processes. In each, the first member collects the summaries of the others; these leaders
 * swap summaries by recursive doubling, in log P rounds, and hand the result back.
 */
export class TreeExchange extends Exchange {
  /** Indices: the first member in each process, and the members in this one. */
  private readonly leaders: number[] = [];
  private readonly neighbours: number[] = [];

  constructor(members: Members) {
    super(members);
    const { placement, share } = self.process;
    const seen = new Set<number>();
    members.images.forEach((image, index) => {
      const process = placement.processOf(image);
      if (!seen.has(process)) this.leaders.push(index);
      if (process === share.process) this.neighbours.push(index);
      seen.add(process);
    });
  }

  barrier(signature: Signature): void {
    this.summarise(signature, null, null);
  }

  allreduce(signature: Signature, value: number, combine: (a: number, b: number) => number): number {
    return decode(this.summarise(signature, encode(value), (a, b) => encode(combine(decode(a), decode(b))))[0]);
  }

  allgather(signature: Signature, bytes: Uint8Array): Uint8Array[] {
    return this.summarise(signature, bytes, null);
  }

  alltoall(signature: Signature, parts: readonly Uint8Array[]): Uint8Array[] {
    const size = parts.length;
    const total = parts.reduce((sum, part) => sum + part.length, 0);
    const most = this.allreduce(signature, total, Math.max);
    const around = (distance: number): number => (this.index + distance + size) % size;
    // By distance: at first to the image that a part is for, and in the end from the one that sent it.
    const held = parts.map((_, distance) => parts[around(distance)]);
    this.startStep();
    if (most <= size * 1024) {
      // Bruck's algorithm: a part makes one hop for each bit of its distance.
      for (let hop = 1; hop < size; hop *= 2) {
        const moving = [...held.keys()].filter((distance) => (distance & hop) !== 0);
        this.send(around(hop), serialize(moving.map((distance) => held[distance])));
        (deserialize(this.receive(around(-hop))) as Uint8Array[]).forEach((part, k) => (held[moving[k]] = part));
      }
    } else {
      for (let hop = 1; hop < size; hop++) this.send(around(hop), held[hop]);
      for (let hop = 1; hop < size; hop++) held[hop] = this.receive(around(-hop));
    }
    this.finishStep();
    return parts.map((_, from) => held[around(-from)]);
  }

  reduce(signature: Signature, op: OpCode, { buffer: data, exposed }: Operand): void {
    const { type, length } = data.layout;
    const bytes = data.byteLength;
    if (bytes > SMALL_BYTES) {
      this.barrier(signature);
      return this.halve(
        data,
        () => true,
        (first, arrived) => {
          self.mover.combine(op, data, first, arrived, 0, arrived.layout.length);
        },
      );
    }
    const packed = (array: Uint8Array): LocalBuffer => LocalBuffer.inArray(array, Layout.contiguous(type, 0, length));
    const attempt = (step: Signature): Uint8Array => {
      // The last byte says whether any image's data is exposed.
      const own = new Uint8Array(bytes + 1);
      self.mover.copy(packed(own), 0, data, 0, length);
      own[bytes] = exposed ? 1 : 0;
      return this.summarise(step, own, (left, right) => {
        self.mover.combine(op, packed(left), 0, packed(right), 0, length);
        left[bytes] |= right[bytes];
        return left;
      })[0];
    };
    const result = attempt(signature);
    // Exposed data was read too early, so that step was only the barrier before the real one.
    const again = result[bytes] !== 0;
    self.mover.copy(data, 0, packed(again ? attempt(DATA) : result), 0, length);
    if (again) this.barrier(DONE);
  }

  broadcast({ buffer: data }: Operand, root: number): void {
    // A scatter, then an all-gather: on the way down only the subtree that holds the root has anything to send.
    this.halve(
      data,
      (index, width) => (index & -width) === (root & -width),
      (first, arrived) => store(data, first, arrived),
    );
  }

  /** One step. Returns every image's bytes, or with `combine` their one combination. */
  private summarise(signature: Signature, bytes: Uint8Array | null, combine: Combine | null): Uint8Array[] {
    const { index, neighbours } = this;
    this.startStep();
    const summary = new Summary(
      signature,
      this.images.length,
      bytes && { start: index, stop: index + 1, bytes },
      combine,
    );
    if (index === neighbours[0]) {
      for (let k = 1; k < neighbours.length; k++) summary.add(this.receive(neighbours[k]));
      this.swapAmongLeaders(summary);
      const result = neighbours.length > 1 ? summary.encode() : null;
      for (let k = 1; result !== null && k < neighbours.length; k++) this.send(neighbours[k], result);
    } else {
      this.send(neighbours[0], summary.encode());
      summary.replace(this.receive(neighbours[0]));
    }
    this.finishStep();
    if (summary.mismatch) this.failMismatch(signature);
    return summary.parts.map((part) => part.bytes);
  }

  private swapAmongLeaders(summary: Summary): void {
    const { leaders } = this;
    const own = leaders.indexOf(this.index);
    const power = 1 << (31 - Math.clz32(leaders.length));
    // The first leaders pair up, so that a power of two is left.
    const pairs = leaders.length - power;
    const paired = own < 2 * pairs;
    if (paired && own % 2 === 1) {
      this.send(leaders[own - 1], summary.encode());
      return summary.replace(this.receive(leaders[own - 1]));
    }
    if (paired) summary.add(this.receive(leaders[own + 1]));
    const rank = paired ? own / 2 : own - pairs;
    for (let bit = 1; bit < power; bit *= 2) {
      const other = rank ^ bit;
      const peer = leaders[other < pairs ? 2 * other : other + pairs];
      this.send(peer, summary.encode());
      summary.add(this.receive(peer));
    }
    if (paired) this.send(leaders[own + 1], summary.encode());
  }

  /** `gives` says whether the subtree of that width around an index sends on the way down. */
  private halve(
    data: LocalBuffer,
    gives: (index: number, width: number) => boolean,
    merge: (first: number, arrived: LocalBuffer) => void,
  ): void {
    const { type, length } = data.layout;
    this.startStep();
    for (let base = 0; base < length; base += PIECE_BYTES / SIZE[type]) {
      const rounds = planHalving(this.index, this.images.length, Math.min(length - base, PIECE_BYTES / SIZE[type]));
      for (const { width, given, kept } of rounds) {
        if (gives(this.index, width)) this.sendMoves(data, base, given);
        if (gives(this.index ^ width, width)) this.receiveMoves(type, base, kept, merge);
      }
      for (const { given, kept } of rounds.reverse()) {
        this.sendMoves(data, base, kept);
        this.receiveMoves(type, base, given, (first, arrived) => store(data, first, arrived));
      }
    }
    this.finishStep();
    this.barrier(DONE);
  }

  private sendMoves(data: LocalBuffer, base: number, moves: readonly Move[]): void {
    const { type } = data.layout;
    const most = MESSAGE_BYTES / SIZE[type];
    for (const { peer, low, high } of moves) {
      for (let first = base + low; first < base + high; first += most) {
        this.send(peer, pack(data, first, Math.min(most, base + high - first)));
      }
    }
  }

  private receiveMoves(
    type: TypeCode,
    base: number,
    moves: readonly Move[],
    use: (first: number, arrived: LocalBuffer) => void,
  ): void {
    for (const { peer, low, high } of moves) {
      for (let first = base + low; first < base + high; first += MESSAGE_BYTES / SIZE[type]) {
        use(first, LocalBuffer.whole(this.receive(peer), type));
      }
    }
  }

  private send(index: number, bytes: Uint8Array): void {
    send(this.images[index], this.tag, bytes);
  }

  private receive(index: number): Uint8Array {
    const { mailbox, waiter } = self.endpoint;
    let message: Message | undefined;
    const mayGoOn = (): boolean =>
      (message = mailbox.take(this.tag, this.images[index])) !== undefined || this.newEndings;
    for (;;) {
      waiter.until(mayGoOn, () => this.waitingFor([index]));
      if (message !== undefined) return message.bytes;
      this.consult();
    }
  }
}

function encode(value: number): Uint8Array {
  number[0] = value;
  return numberBytes.slice();
}

function decode(bytes: Uint8Array): number {
  numberBytes.set(bytes);
  return number[0];
}

/** The bytes of some elements, valid until the next call. */
function pack(data: LocalBuffer, first: number, count: number): Uint8Array {
  const { type, offset, contiguous } = data.layout;
  const start = data.base + offset + first * SIZE[type];
  if (contiguous && data.memory !== null) return data.memory.bytes.subarray(start, start + count * SIZE[type]);
  const bytes = (outgoing ??= new Uint8Array(MESSAGE_BYTES)).subarray(0, count * SIZE[type]);
  self.mover.copy(LocalBuffer.whole(bytes, type), 0, data, first, count);
  return bytes;
}

function store(data: LocalBuffer, first: number, arrived: LocalBuffer): void {
  self.mover.copy(data, first, arrived, 0, arrived.layout.length);
}
