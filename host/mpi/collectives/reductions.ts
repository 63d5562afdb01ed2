// Reductions and scans. Whichever way one takes, it follows the core's one tree, and so has the same bits.

import { foldTree, type Exchange } from "../../collectives/exchange.js";
import { CollectiveOperand } from "../../collectives/operand.js";
import { reduce } from "../../collectives/reduce.js";
import {
  broadcastRounds,
  exchangeRounds,
  reduceRounds,
  scanRounds,
  type PeerBuffer,
  type Reducer,
  type Rounds,
} from "../../collectives/schedules.js";
import { Signature, type SignatureTemplate } from "../../collectives/signature.js";
import { Sentinel } from "../base/constants.js";
import { checkCount } from "../base/error-classes.js";
import { readInts } from "../base/memory.js";
import { itemsOf, RECEIVE_BUFFER, SEND_BUFFER, Temporaries, type TypedBuffer } from "../datatypes/items.js";
import { operatorFor, type Operator } from "../datatypes/operators.js";
import { collectiveOn, type Communicator } from "../messages/communicator.js";
import { checkDistinct, exchangeBlocks } from "./blocks.js";
import { isInPlace } from "./movement.js";
import { checkRoot, isRoot, NO_ROOT, type CollectivePlan, type Planner } from "./plan.js";

/** Where the kernels cannot reduce, every rank gathers and folds the data of all, if that is at most this much. */
const MOST_FOLDED = 2 ** 14;

/** The operator, the count and the type, which all ranks must give alike. */
class ReductionShape extends Signature {
  constructor(
    private readonly operator: Operator,
    private readonly data: TypedBuffer,
  ) {
    super("");
    this.low = data.bytes | 0;
    this.high = Math.imul(data.stamp + 1, 0x9e3779b1) ^ Math.imul(data.bytes, 0x85ebca6b) ^ operator.id;
  }

  override get text(): string {
    return ` with ${this.operator.name} of ${this.data.shape.text}`;
  }
}

/** What every kind of reduction has: each rank's `data`, and the buffer for its result, if it gets one. */
abstract class Reduction implements CollectivePlan {
  readonly subject: Signature | undefined;
  readonly reads: readonly TypedBuffer[];
  readonly writes: readonly TypedBuffer[];
  protected readonly operator: Operator;

  constructor(
    readonly communicator: Communicator,
    protected readonly data: TypedBuffer,
    protected readonly into: TypedBuffer | null,
    op: number,
    readonly root = NO_ROOT,
  ) {
    this.operator = operatorFor(op, data.datatype);
    this.subject = new ReductionShape(this.operator, data);
    this.reads = [data];
    this.writes = into === null ? [] : [into];
  }

  abstract rounds(tag: number, temporaries: Temporaries): Rounds;

  protected reducer(temporaries: Temporaries): Reducer<TypedBuffer> {
    const { data, operator } = this;
    return {
      temporary: (source) => (source ? temporaries.copyOf(source) : temporaries.items(data.count, data.datatype)),
      combine: (left, right) => operator.combine(left, right),
    };
  }

  /** The reduction over this rank's own group, on its rank 0. */
  protected toFirst(tag: number, temporaries: Temporaries): Rounds<TypedBuffer | null> {
    const { communicator } = this;
    return reduceRounds(communicator.party(tag, communicator.images), this.reducer(temporaries), this.data);
  }

  /** As `toFirst`, but the two groups of an intercommunicator then swap their results. */
  protected *toFirstOfReceivers(tag: number, temporaries: Temporaries): Rounds<TypedBuffer | null> {
    const { communicator } = this;
    const own = yield* this.toFirst(tag, temporaries);
    if (own === null || communicator.remote === null) return own;
    const other = temporaries.items(own.count, own.datatype);
    yield* exchangeRounds(communicator.party(tag, communicator.remote), [[0, own]], [[0, other]]);
    return other;
  }

  /** With the kernels, if they have the operator. The result is in `result`, on the root or on all ranks. */
  protected reduceInSteps(exchange: Exchange, call: SignatureTemplate, result: TypedBuffer): boolean {
    const code = this.operator.kernelFor(this.data.datatype);
    if (code === undefined) return false;
    result.copyFrom(this.data);
    reduce(exchange, code, new CollectiveOperand(result.elements, false, this.subject), this.root, call);
    return true;
  }

  /** For little data: sets `into` to the reduction over the first `ranks`. */
  protected foldInSteps(exchange: Exchange, call: SignatureTemplate, ranks: number): boolean {
    const { data, into, operator } = this;
    if (data.bytes * exchange.images.length > MOST_FOLDED) return false;
    const temporaries = new Temporaries();
    try {
      const all = temporaries.many(exchange.images.length, data.count, data.datatype);
      exchangeBlocks(exchange, call.of(0, this.root, this.subject), [data], all);
      const combine = (left: TypedBuffer, right: TypedBuffer): TypedBuffer => (operator.combine(left, right), right);
      if (ranks > 0) into?.copyFrom(foldTree(0, ranks, (rank) => all[rank], combine));
    } finally {
      temporaries.release();
    }
    return true;
  }
}

/** To a root, or with `NO_ROOT` to all, within one group; or to all of the other group. */
class Reduce extends Reduction {
  *rounds(tag: number, temporaries: Temporaries): Rounds {
    const { communicator, into, root } = this;
    const party = communicator.party(tag, communicator.images);
    const result = yield* this.toFirstOfReceivers(tag, temporaries);
    if (root > 0) return yield* exchangeRounds(party, result ? [[root, result]] : [], into ? [[0, into]] : []);
    if (result !== null) into!.copyFrom(result);
    if (root === NO_ROOT) yield* broadcastRounds(party, into!, 0);
  }

  steps(exchange: Exchange, call: SignatureTemplate): boolean {
    return (
      this.reduceInSteps(exchange, call, this.into ?? this.data) ||
      this.foldInSteps(exchange, call, exchange.images.length)
    );
  }
}

/** On a rank of the group that gives the data to `target`, the root in the other group. */
class ReduceToRemote extends Reduction {
  target = 0;
  /** The other group need not know the count. */
  override readonly subject = undefined;

  *rounds(tag: number, temporaries: Temporaries): Rounds {
    const result = yield* this.toFirst(tag, temporaries);
    if (result !== null) yield [this.communicator.party(tag, this.communicator.peers).send(this.target, result)];
  }
}

class ReduceScatter extends Reduction {
  counts: readonly number[] = [];

  *rounds(tag: number, temporaries: Temporaries): Rounds {
    const { communicator } = this;
    let result = yield* this.toFirstOfReceivers(tag, temporaries);
    // In place, the first block would be overwritten while it is sent.
    if (result === this.data) result = temporaries.copyOf(result);
    const sends = result === null ? [] : this.counts.map((_, rank): PeerBuffer => [rank, this.blockOf(result, rank)]);
    yield* exchangeRounds(communicator.party(tag, communicator.images), sends, [[0, this.into!]]);
  }

  steps(exchange: Exchange, call: SignatureTemplate): boolean {
    const temporaries = new Temporaries();
    try {
      const result = temporaries.items(this.data.count, this.data.datatype);
      if (!this.reduceInSteps(exchange, call, result)) return false;
      this.into!.copyFrom(this.blockOf(result, exchange.index));
      return true;
    } finally {
      temporaries.release();
    }
  }

  private blockOf(result: TypedBuffer, rank: number): TypedBuffer {
    return result.slice(sum(this.counts.slice(0, rank)), this.counts[rank]);
  }
}

class Scan extends Reduction {
  exclusive = false;

  *rounds(tag: number, temporaries: Temporaries): Rounds {
    const party = this.communicator.party(tag, this.communicator.images);
    const result = yield* scanRounds(party, this.reducer(temporaries), this.data, this.exclusive);
    if (result !== null) this.into!.copyFrom(result);
  }

  steps(exchange: Exchange, call: SignatureTemplate): boolean {
    return this.foldInSteps(exchange, call, exchange.index + (this.exclusive ? 0 : 1));
  }
}

const sum = (counts: readonly number[]): number => counts.reduce((a, b) => a + b, 0);

/** A rank's `total` items of data, which may lie in its receive buffer. */
function dataOf(
  communicator: Communicator,
  send: number,
  receive: number,
  total: number,
  type: number,
  into: TypedBuffer | null,
): TypedBuffer {
  if (into !== null && isInPlace(communicator, send)) return itemsOf(receive, total, type, RECEIVE_BUFFER);
  const data = itemsOf(send, total, type, SEND_BUFFER);
  if (into !== null) checkDistinct(data, into);
  return data;
}

function reduceToRoot(
  send: number,
  receive: number,
  count: number,
  type: number,
  op: number,
  root: number,
  comm: number,
): CollectivePlan {
  const communicator = collectiveOn(comm);
  checkRoot(communicator, root);
  const into = isRoot(communicator, root) ? itemsOf(receive, count, type, RECEIVE_BUFFER) : null;
  if (root === Sentinel.ROOT || root === Sentinel.PROC_NULL) {
    const writes = into === null ? [] : [into];
    const rounds = (tag: number) =>
      exchangeRounds(
        communicator.party(tag, communicator.peers),
        [],
        writes.map((it) => [0, it]),
      );
    return { communicator, root: NO_ROOT, reads: [], writes, rounds };
  }
  const data = dataOf(communicator, send, receive, count, type, into);
  if (communicator.remote === null) return new Reduce(communicator, data, into, op, root);
  return Object.assign(new ReduceToRemote(communicator, data, null, op), { target: root });
}

function reduceScatter(
  communicator: Communicator,
  send: number,
  receive: number,
  counts: number[],
  type: number,
  op: number,
): CollectivePlan {
  const total = sum(counts.map((count) => checkCount(count)));
  const into = itemsOf(receive, counts[communicator.rank], type, RECEIVE_BUFFER);
  return Object.assign(
    new ReduceScatter(communicator, dataOf(communicator, send, receive, total, type, into), into, op),
    { counts },
  );
}

function scanner(exclusive: boolean): Planner {
  return (send, receive, count, type, op, comm) => {
    const communicator = collectiveOn(comm).checkIntra();
    const getsNothing = exclusive && communicator.rank === 0 && !isInPlace(communicator, send);
    const into = getsNothing ? null : itemsOf(receive, count, type, RECEIVE_BUFFER);
    return Object.assign(new Scan(communicator, dataOf(communicator, send, receive, count, type, into), into, op), {
      exclusive,
    });
  };
}

export function reductions(): Readonly<Record<string, Planner>> {
  return {
    Reduce: reduceToRoot,
    Allreduce(send, receive, count, type, op, comm) {
      const communicator = collectiveOn(comm);
      const into = itemsOf(receive, count, type, RECEIVE_BUFFER);
      return new Reduce(communicator, dataOf(communicator, send, receive, count, type, into), into, op);
    },
    Reduce_scatter(send, receive, counts, type, op, comm) {
      const communicator = collectiveOn(comm);
      return reduceScatter(communicator, send, receive, readInts(counts, communicator.size, "the counts"), type, op);
    },
    Reduce_scatter_block(send, receive, count, type, op, comm) {
      const communicator = collectiveOn(comm);
      return reduceScatter(communicator, send, receive, new Array<number>(communicator.size).fill(count), type, op);
    },
    Scan: scanner(false),
    Exscan: scanner(true),
  };
}
