// Collectives as schedules of sends and receives, which go on while the image waits for anything else. Reductions follow
// the tree of exchange.ts, so a result has the same bits either way.

import { Receive, Send, startSend, type TransferBuffer } from "../p2p/transfers.js";

/** The transfers of one round. Null is a send that is complete. */
type Round = readonly (Send | Receive | null)[];

/** It yields each round that it has started, and goes on when all of that is complete. */
export type Rounds<Result = void> = Generator<Round, Result, void>;

/** The images that take part, and what keeps their messages apart from all others. */
export class Party {
  constructor(
    private readonly context: number,
    private readonly tag: number,
    /** World images, by index. */
    readonly images: readonly number[],
    /** This image's, or -1 if it only talks to them. */
    readonly index: number,
  ) {}

  send(to: number, data: TransferBuffer): Send | null {
    return startSend(this.images[to], this.context, this.tag, data);
  }

  receive(from: number, into: TransferBuffer): Receive {
    return new Receive(into).post(this.context, this.images[from], this.tag);
  }
}

/** How a reduction works on its buffers, which all have one shape. */
export interface Reducer<Buffer extends TransferBuffer> {
  /** A buffer that lasts as long as the schedule, with a copy of `data` if that is given. */
  temporary(data?: Buffer): Buffer;
  /** right = left op right. */
  combine(left: Buffer, right: Buffer): void;
}

const running = new Set<Schedule>();

export class Schedule {
  done = false;
  /** The first receive whose message was not just what its buffer holds. The schedule goes on, so that no image hangs. */
  misfit: Receive | undefined;
  /** What the observer calls the messages that have come. */
  readonly observed: string[] = [];
  private round: Round = [];
  /** How much of the round is known to be complete. */
  private complete = 0;

  constructor(private readonly rounds: Rounds) {
    this.advance();
    if (!this.done) running.add(this);
  }

  /** The world images that it waits for. */
  get awaited(): number[] {
    const pending = this.round.filter((transfer) => transfer?.done === false);
    return [...new Set(pending.map((it) => (it instanceof Send ? it.to : it!.from)))].sort((a, b) => a - b);
  }

  get canAdvance(): boolean {
    const { round } = this;
    while (this.complete < round.length && round[this.complete]?.done !== false) this.complete++;
    return this.complete === round.length;
  }

  advance(): void {
    while (!this.done && this.canAdvance) {
      for (const transfer of this.round) {
        if (!(transfer instanceof Receive)) continue;
        if (transfer.refused || transfer.bytes !== transfer.into.byteLength) this.misfit ??= transfer;
        if (transfer.observed !== undefined) this.observed.push(transfer.observed);
      }
      const next = this.rounds.next();
      this.round = next.done ? [] : next.value;
      this.complete = 0;
      this.done = next.done === true;
    }
    if (this.done) running.delete(this);
  }
}

export function schedulesCanAdvance(): boolean {
  if (running.size > 0) for (const schedule of running) if (schedule.canAdvance) return true;
  return false;
}

export function advanceSchedules(): void {
  if (running.size > 0) for (const schedule of running) schedule.advance();
}

/** A buffer, and the index of the image at its other end. */
export type PeerBuffer = readonly [peer: number, buffer: TransferBuffer];

/** Every gather, scatter and all-to-all: one round. Links with the same peer are paired in order. */
export function* exchangeRounds(party: Party, sends: readonly PeerBuffer[], receives: readonly PeerBuffer[]): Rounds {
  yield [
    ...receives.map(([from, into]) => party.receive(from, into)),
    ...sends.map(([to, data]) => party.send(to, data)),
  ];
}

/** Dissemination, in log N rounds. `nothing` is an empty buffer. */
export function* barrierRounds(party: Party, nothing: TransferBuffer): Rounds {
  const { index } = party;
  const size = party.images.length;
  for (let hop = 1; hop < size; hop *= 2) {
    yield [party.receive((index + size - hop) % size, nothing), party.send((index + hop) % size, nothing)];
  }
}

/** Down a binomial tree. */
export function* broadcastRounds(party: Party, data: TransferBuffer, root: number): Rounds {
  const size = party.images.length;
  const place = (party.index - root + size) % size;
  const lowestBit = place === 0 ? 2 ** Math.ceil(Math.log2(size)) : place & -place;
  if (place > 0) yield [party.receive((place - lowestBit + root) % size, data)];
  const sends = [];
  for (let hop = lowestBit >> 1; hop > 0; hop >>= 1) {
    if (place + hop < size) sends.push(party.send((place + hop + root) % size, data));
  }
  yield sends;
}

/** Up a binomial tree. Gives the result on index 0, and null elsewhere. `data` is only read, and may be the result. */
export function* reduceRounds<Buffer extends TransferBuffer>(
  party: Party,
  reducer: Reducer<Buffer>,
  data: Buffer,
): Rounds<Buffer | null> {
  const { index } = party;
  let spare: Buffer | undefined;
  let partial = data;
  for (let hop = 1; hop < party.images.length; hop *= 2) {
    if ((index & hop) !== 0) {
      yield [party.send(index - hop, partial)];
      return null;
    }
    if (index + hop >= party.images.length) continue;
    const right = spare ?? reducer.temporary();
    yield [party.receive(index + hop, right)];
    reducer.combine(partial, right);
    spare = partial === data ? undefined : partial;
    partial = right;
  }
  return partial;
}

/**
 * Recursive doubling, in which partners swap the totals of their blocks. Gives the reduction over the indices up to this
 * one, or with `exclusive` over those before it, which on index 0 is null.
 */
export function* scanRounds<Buffer extends TransferBuffer>(
  party: Party,
  reducer: Reducer<Buffer>,
  data: Buffer,
  exclusive: boolean,
): Rounds<Buffer | null> {
  const { index } = party;
  let prefix = exclusive ? null : reducer.temporary(data);
  let total = reducer.temporary(data);
  let other = reducer.temporary();
  for (let hop = 1; hop < party.images.length; hop *= 2) {
    const partner = index ^ hop;
    if (partner >= party.images.length) continue;
    yield [party.receive(partner, other), party.send(partner, total)];
    if (partner > index) [total, other] = [other, total];
    else if (prefix === null) prefix = reducer.temporary(other);
    else reducer.combine(other, prefix);
    reducer.combine(other, total);
  }
  return prefix;
}
