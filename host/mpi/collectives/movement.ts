// The collectives that only move data, and the barrier.

import { broadcast } from "../../collectives/broadcast.js";
import { barrierRounds, broadcastRounds, exchangeRounds, type PeerBuffer } from "../../collectives/schedules.js";
import { Choice, ErrorClass, Sentinel, SpecialAddress } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { bytesAt, itemsOf, RECEIVE_BUFFER, SEND_BUFFER, Temporaries, type TypedBuffer } from "../datatypes/items.js";
import { collectiveOn, type Communicator } from "../messages/communicator.js";
import { checkDistinct, even, exchangeBlocks, placed, typed, type Blocks } from "./blocks.js";
import { agreedRoot, checkRoot, isRoot, NO_ROOT, type CollectivePlan, type Planner } from "./plan.js";

const NONE: readonly TypedBuffer[] = [];

const byIndex = (blocks: readonly TypedBuffer[]): PeerBuffer[] => blocks.map((items, k) => [k, items]);

export function isInPlace(communicator: Communicator, pointer: number): boolean {
  return pointer === SpecialAddress.IN_PLACE && communicator.remote === null;
}

/** One round with a communicator's peers. */
function linked(
  communicator: Communicator,
  root: number,
  sends: readonly PeerBuffer[],
  receives: readonly PeerBuffer[],
): CollectivePlan {
  const buffers = (links: readonly PeerBuffer[]): TypedBuffer[] => links.map(([, items]) => items as TypedBuffer);
  return {
    communicator,
    root: agreedRoot(communicator, root),
    reads: buffers(sends),
    writes: buffers(receives),
    rounds: (tag) => exchangeRounds(communicator.party(tag, communicator.peers), sends, receives),
  };
}

function barrier(comm: number): CollectivePlan {
  const communicator = collectiveOn(comm);
  return {
    communicator,
    root: NO_ROOT,
    reads: NONE,
    writes: NONE,
    rounds: (tag) => barrierRounds(communicator.party(tag, communicator.everyone), bytesAt(0, 0)),
    steps: (exchange, call) => (exchange.barrier(call.of(0, NO_ROOT)), true),
  };
}

function bcast(pointer: number, count: number, type: number, root: number, comm: number): CollectivePlan {
  const communicator = collectiveOn(comm);
  checkRoot(communicator, root);
  if (root === Sentinel.PROC_NULL) return linked(communicator, root, [], []);
  const data = itemsOf(pointer, count, type, "the buffer");
  if (root === Sentinel.ROOT) return linked(communicator, root, byIndex(communicator.peers.map(() => data)), []);
  if (communicator.remote !== null) return linked(communicator, root, [], [[root, data]]);
  const sends = root === communicator.rank;
  return {
    communicator,
    root,
    reads: sends ? [data] : NONE,
    writes: sends ? NONE : [data],
    rounds: (tag) => broadcastRounds(communicator.party(tag, communicator.images), data, root),
    steps: (exchange, call) => (broadcast(exchange, null, data, root, call.of(0, root)), true),
  };
}

/** A gather, or a scatter: `own` is every rank's one block, and `all` are the root's. */
function rooted(
  gathers: boolean,
  pointer: number,
  own: Blocks,
  all: Blocks,
  root: number,
  comm: number,
): CollectivePlan {
  const communicator = collectiveOn(comm);
  checkRoot(communicator, root);
  const [ownName, allName] = gathers ? [SEND_BUFFER, RECEIVE_BUFFER] : [RECEIVE_BUFFER, SEND_BUFFER];
  const leads = isRoot(communicator, root);
  const inPlace = leads && isInPlace(communicator, pointer);
  const withRoot: PeerBuffer[] = root < 0 || inPlace ? [] : [[root, own(1, ownName)[0]]];
  const withAll = leads ? byIndex(all(communicator.peers.length, allName)).filter(([k]) => !inPlace || k !== root) : [];
  return gathers ? linked(communicator, root, withRoot, withAll) : linked(communicator, root, withAll, withRoot);
}

/** An all-gather, or with `each` an all-to-all. */
function allWithAll(each: boolean, pointer: number, sending: Blocks, receiving: Blocks, comm: number): CollectivePlan {
  const communicator = collectiveOn(comm);
  const { peers, rank } = communicator;
  const writes = receiving(peers.length, RECEIVE_BUFFER);
  const inPlace = isInPlace(communicator, pointer);
  const reads = !inPlace ? sending(each ? peers.length : 1, SEND_BUFFER) : each ? writes : [writes[rank]];
  if (each && !inPlace) reads.forEach((items, k) => checkDistinct(items, writes[k]));
  const sent = (temporaries: Temporaries) =>
    each && inPlace ? reads.map((items) => temporaries.packed(items)) : reads;
  return {
    communicator,
    root: NO_ROOT,
    reads,
    writes,
    rounds(tag, temporaries) {
      const blocks = each ? sent(temporaries) : peers.map(() => reads[0]);
      const [sends, receives] = [blocks, writes].map((all) => byIndex(all).filter(([k]) => !inPlace || k !== rank));
      return exchangeRounds(communicator.party(tag, peers), sends, receives);
    },
    steps(exchange, call) {
      const temporaries = new Temporaries();
      try {
        exchangeBlocks(exchange, call.of(0, NO_ROOT), sent(temporaries), writes);
      } finally {
        temporaries.release();
      }
      return true;
    },
  };
}

/** The same, with the neighbours of a topology. */
function withNeighbours(each: boolean, sending: Blocks, receiving: Blocks, comm: number): CollectivePlan {
  const communicator = collectiveOn(comm);
  const { kind, sources, destinations } =
    communicator.topology ?? failWith(ErrorClass.ERR_TOPOLOGY, "the communicator has no topology");
  const sent = sending(each ? destinations.length : Math.min(1, destinations.length), SEND_BUFFER);
  const received = receiving(sources.length, RECEIVE_BUFFER);
  const sends = destinations.map((rank, k): PeerBuffer => [rank, sent[each ? k : 0]]);
  // Both neighbours on a periodic axis may be one rank, and what it sends to its left comes here from the right.
  const receives = sources
    .map((_, k) => (kind === Choice.CART ? k ^ 1 : k))
    .map((k): PeerBuffer => [sources[k], received[k]]);
  const exists = ([rank]: PeerBuffer): boolean => rank !== Sentinel.PROC_NULL;
  return { ...linked(communicator, NO_ROOT, sends.filter(exists), receives.filter(exists)), local: true };
}

/** A name that starts with s is of the send buffer, and one with r of the receive buffer. */
export const movements: Readonly<Record<string, Planner>> = {
  Barrier: barrier,
  Bcast: bcast,
  Gather: (s, sCount, sType, r, rCount, rType, root, comm) =>
    rooted(true, s, even(s, sCount, sType), even(r, rCount, rType), root, comm),
  Gatherv: (s, sCount, sType, r, rCounts, rPlaces, rType, root, comm) =>
    rooted(true, s, even(s, sCount, sType), placed(r, rCounts, rPlaces, rType), root, comm),
  Scatter: (s, sCount, sType, r, rCount, rType, root, comm) =>
    rooted(false, r, even(r, rCount, rType), even(s, sCount, sType), root, comm),
  Scatterv: (s, sCounts, sPlaces, sType, r, rCount, rType, root, comm) =>
    rooted(false, r, even(r, rCount, rType), placed(s, sCounts, sPlaces, sType), root, comm),
  Allgather: (s, sCount, sType, r, rCount, rType, comm) =>
    allWithAll(false, s, even(s, sCount, sType), even(r, rCount, rType), comm),
  Allgatherv: (s, sCount, sType, r, rCounts, rPlaces, rType, comm) =>
    allWithAll(false, s, even(s, sCount, sType), placed(r, rCounts, rPlaces, rType), comm),
  Alltoall: (s, sCount, sType, r, rCount, rType, comm) =>
    allWithAll(true, s, even(s, sCount, sType), even(r, rCount, rType), comm),
  Alltoallv: (s, sCounts, sPlaces, sType, r, rCounts, rPlaces, rType, comm) =>
    allWithAll(true, s, placed(s, sCounts, sPlaces, sType), placed(r, rCounts, rPlaces, rType), comm),
  Alltoallw: (s, sCounts, sPlaces, sTypes, r, rCounts, rPlaces, rTypes, comm) =>
    allWithAll(true, s, typed(s, sCounts, sPlaces, sTypes), typed(r, rCounts, rPlaces, rTypes), comm),
  Neighbor_allgather: (s, sCount, sType, r, rCount, rType, comm) =>
    withNeighbours(false, even(s, sCount, sType), even(r, rCount, rType), comm),
  Neighbor_allgatherv: (s, sCount, sType, r, rCounts, rPlaces, rType, comm) =>
    withNeighbours(false, even(s, sCount, sType), placed(r, rCounts, rPlaces, rType), comm),
  Neighbor_alltoall: (s, sCount, sType, r, rCount, rType, comm) =>
    withNeighbours(true, even(s, sCount, sType), even(r, rCount, rType), comm),
  Neighbor_alltoallv: (s, sCounts, sPlaces, sType, r, rCounts, rPlaces, rType, comm) =>
    withNeighbours(true, placed(s, sCounts, sPlaces, sType), placed(r, rCounts, rPlaces, rType), comm),
  Neighbor_alltoallw: (s, sCounts, sPlaces, sTypes, r, rCounts, rPlaces, rTypes, comm) =>
    withNeighbours(true, typed(s, sCounts, sPlaces, sTypes), typed(r, rCounts, rPlaces, rTypes), comm),
};
