// Cartesian grids and graphs. No rank is ever reordered.

import { product } from "../../base/elements.js";
import type { Integers } from "../../datatypes/define.js";
import { Choice, ErrorClass, Sentinel, SpecialAddress } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { hintsOf } from "../base/info.js";
import { checkResult, readInts, writeInt, writeInts } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { collectiveOn, communicatorOf, type Communicator, type Topology } from "../messages/communicator.js";
import { gatherOn, giveCommunicator, splitCommunicator } from "./lifetime.js";

class Grid implements Topology {
  readonly kind = Choice.CART;
  readonly sources: Integers;
  readonly destinations: Integers;

  constructor(
    readonly extents: Integers,
    readonly periodic: Integers,
    private readonly rank: number,
  ) {
    this.sources = this.destinations = extents.flatMap((_, axis) => [this.shifted(axis, -1), this.shifted(axis, 1)]);
  }

  coordinatesOf(rank: number): number[] {
    return this.extents.map((extent, axis) => Math.floor(rank / product(this.extents.slice(axis + 1))) % extent);
  }

  /** MPI_PROC_NULL beyond an edge. */
  rankAt(coordinates: Integers): number {
    const { extents, periodic } = this;
    if (coordinates.some((at, axis) => !periodic[axis] && (at < 0 || at >= extents[axis]))) return Sentinel.PROC_NULL;
    return extents.reduce(
      (rank, extent, axis) => rank * extent + (((coordinates[axis] % extent) + extent) % extent),
      0,
    );
  }

  shifted(axis: number, distance: number): number {
    return this.rankAt(this.coordinatesOf(this.rank).map((at, k) => (k === axis ? at + distance : at)));
  }
}

class Graph implements Topology {
  readonly kind = Choice.GRAPH;
  readonly sources: Integers;
  readonly destinations: Integers;

  /** `ends[k]` is where the edges of node k end. */
  constructor(
    readonly ends: Integers,
    readonly edges: Integers,
    rank: number,
  ) {
    this.sources = this.destinations = this.neighboursOf(rank);
  }

  neighboursOf(rank: number): Integers {
    if (this.ends[rank] === undefined)
      failWith(ErrorClass.ERR_RANK, `there is no rank ${rank} in a graph of ${this.ends.length}`);
    return this.edges.slice(this.ends[rank - 1] ?? 0, this.ends[rank]);
  }
}

class DistributedGraph implements Topology {
  readonly kind = Choice.DIST_GRAPH;

  constructor(
    readonly sources: Integers,
    readonly destinations: Integers,
    readonly weights: readonly [ofSources: Integers, ofDestinations: Integers] | null,
  ) {}
}

function topologyOf<Kind>(comm: number, kind: new (...parameters: never[]) => Kind, name: string): Kind {
  const communicator = communicatorOf(comm);
  const { topology } = communicator;
  return topology instanceof kind
    ? topology
    : failWith(ErrorClass.ERR_TOPOLOGY, `${communicator.describe()} has no ${name} topology`);
}

const gridOf = (comm: number): Grid => topologyOf(comm, Grid, "Cartesian");
const graphOf = (comm: number): Graph => topologyOf(comm, Graph, "graph");
const distributedGraphOf = (comm: number): DistributedGraph => topologyOf(comm, DistributedGraph, "distributed graph");

const checkLength = (length: number, what: string): number =>
  checkCount(length, `the number of ${what}`, ErrorClass.ERR_ARG);

function readRanks(communicator: Communicator, pointer: number, count: number, what: string): number[] {
  const ranks = readInts(pointer, checkLength(count, what), `the array of ${what}`);
  for (const rank of ranks) communicator.imageOf(rank, `one of the ${what}`);
  return ranks;
}

function readExtents(pointer: number, count: number, least: number): number[] {
  const extents = readInts(
    pointer,
    checkCount(count, "the number of dimensions", ErrorClass.ERR_DIMS),
    "the array of dimensions",
  );
  return extents.every((extent) => extent >= least)
    ? extents
    : failWith(ErrorClass.ERR_DIMS, `the dimensions [${extents.join(", ")}] must each be at least ${least}`);
}

function readWeights(pointer: number, count: number): number[] | null {
  if (pointer === SpecialAddress.UNWEIGHTED) return null;
  return readInts(pointer, count, "the array of weights").map((weight) =>
    checkCount(weight, "a weight", ErrorClass.ERR_ARG),
  );
}

function writeAtMost(pointer: number, values: Integers, most: number, what: string): void {
  writeInts(pointer, values.slice(0, checkLength(most, what)), `the array of ${what}`);
}

/** This rank's in a topology of so many nodes, or MPI_UNDEFINED. */
function rankAmong(communicator: Communicator, nodes: number): number {
  if (nodes > communicator.checkIntra().size)
    failWith(
      ErrorClass.ERR_ARG,
      `the topology has ${nodes} nodes, and the communicator only ${communicator.size} ranks`,
    );
  return communicator.rank < nodes ? communicator.rank : Sentinel.UNDEFINED;
}

/** Collective. The ranks must agree on `words`. */
function create(
  parent: Communicator,
  color: number,
  words: string,
  pointer: number,
  topology: (rank: number) => Topology,
): void {
  checkResult(pointer, "the place for the new handle");
  const made = splitCommunicator(parent, color, 0, words);
  if (made !== null) made.topology = topology(made.rank);
  giveCommunicator(pointer, parent, made);
}

const colorOf = (rank: number): number => Math.min(rank, 0);

/** So many factors of `nodes`, the greatest first, that lie closest together; of those, with the greatest small ones. */
function balancedFactors(nodes: number, count: number): number[] | null {
  if (nodes === 1) return new Array<number>(count).fill(1);
  const divisors = divisorsOf(nodes);
  let best: number[] | null = null;
  const extend = (factors: number[], rest: number): void => {
    const left = count - factors.length;
    // The least factor can be no greater than the mean of those that are left.
    const least = rest > 1 ? Math.ceil(rest ** (1 / left)) : left > 0 ? 1 : factors[count - 1];
    const excess = best === null ? -1 : factors[0] - least - (best[0] - best[count - 1]);
    if (excess > 0) return;
    if (rest === 1) {
      const all = [...factors, ...new Array<number>(left).fill(1)];
      const last = all.findLastIndex((factor, k) => factor !== best?.[k]);
      if (excess < 0 || all[last] > best![last]) best = all;
    }
    for (const next of divisors) {
      if (next > 1 && next <= (factors.at(-1) ?? nodes) && rest % next === 0 && next ** left >= rest) {
        extend([...factors, next], rest / next);
      }
    }
  };
  extend([], nodes);
  return best;
}

function divisorsOf(number: number): number[] {
  const low = [];
  for (let k = 1; k * k <= number; k++) if (number % k === 0) low.push(k);
  return [...new Set([...low, ...low.map((k) => number / k).reverse()])];
}

export const topologyProcedures: Procedures = {
  MPI_Topo_test: (comm, kind) =>
    writeInt(kind, communicatorOf(comm).topology?.kind ?? Sentinel.UNDEFINED, "the status"),
  MPI_Dims_create(nodes, count, pointer) {
    const extents = readExtents(pointer, count, 0);
    const rest = nodes / product(extents.filter(Boolean));
    const free = extents.filter((extent) => extent === 0).length;
    const factors = rest >= 1 && Number.isInteger(rest) ? balancedFactors(rest, free) : null;
    if (factors === null) failWith(ErrorClass.ERR_DIMS, `${nodes} nodes do not fill a grid of [${extents.join(", ")}]`);
    writeInts(
      pointer,
      extents.map((extent) => extent || factors.shift()!),
      "the array of dimensions",
    );
  },
  MPI_Cart_create(comm, count, dimensions, periods, _reorder, made) {
    const parent = collectiveOn(comm);
    const extents = readExtents(dimensions, count, 1);
    const periodic = readInts(periods, count, "the array of periods").map((flag) => Number(flag !== 0));
    const words = ` of [${extents.join(", ")}], periodic [${periodic.join(", ")}]`;
    create(
      parent,
      colorOf(rankAmong(parent, product(extents))),
      words,
      made,
      (rank) => new Grid(extents, periodic, rank),
    );
  },
  MPI_Cart_map: (comm, count, dimensions, _periods, rank) =>
    writeInt(rank, rankAmong(communicatorOf(comm), product(readExtents(dimensions, count, 1))), "the rank"),
  MPI_Cartdim_get: (comm, count) => writeInt(count, gridOf(comm).extents.length, "the number of dimensions"),
  MPI_Cart_get(comm, most, dimensions, periods, coordinates) {
    const grid = gridOf(comm);
    writeAtMost(dimensions, grid.extents, most, "dimensions");
    writeAtMost(periods, grid.periodic, most, "periods");
    writeAtMost(coordinates, grid.coordinatesOf(communicatorOf(comm).rank), most, "coordinates");
  },
  MPI_Cart_rank(comm, pointer, into) {
    const grid = gridOf(comm);
    const coordinates = readInts(pointer, grid.extents.length, "the array of coordinates");
    const rank = grid.rankAt(coordinates);
    if (rank < 0)
      failWith(
        ErrorClass.ERR_ARG,
        `[${coordinates.join(", ")}] lies outside the grid of [${grid.extents.join(", ")}], on an axis that is not periodic`,
      );
    writeInt(into, rank, "the rank");
  },
  MPI_Cart_coords(comm, rank, most, coordinates) {
    communicatorOf(comm).imageOf(rank, "the rank");
    writeAtMost(coordinates, gridOf(comm).coordinatesOf(rank), most, "coordinates");
  },
  MPI_Cart_shift(comm, axis, distance, source, destination) {
    const grid = gridOf(comm);
    if (grid.extents[axis] === undefined)
      failWith(ErrorClass.ERR_ARG, `a grid of ${grid.extents.length} dimensions has no direction ${axis}`);
    writeInt(source, grid.shifted(axis, -distance), "the source");
    writeInt(destination, grid.shifted(axis, distance), "the destination");
  },
  MPI_Cart_sub(comm, remaining, made) {
    const parent = collectiveOn(comm);
    const grid = gridOf(comm);
    const stays = readInts(remaining, grid.extents.length, "the array of remaining dimensions").map(Boolean);
    const kept = (values: Integers): Integers => values.filter((_, axis) => stays[axis]);
    const color = grid.rankAt(grid.coordinatesOf(parent.rank).map((at, axis) => (stays[axis] ? 0 : at)));
    create(
      parent,
      color,
      ` that keeps [${stays.join(", ")}]`,
      made,
      (rank) => new Grid(kept(grid.extents), kept(grid.periodic), rank),
    );
  },
  MPI_Graph_create(comm, nodes, index, edgeArray, _reorder, made) {
    const parent = collectiveOn(comm);
    const ends = readInts(index, checkLength(nodes, "nodes"), "the index");
    const edges = readRanks(parent, edgeArray, ends.at(-1) ?? 0, "edges");
    if (ends.some((end, k) => end < (ends[k - 1] ?? 0))) failWith(ErrorClass.ERR_ARG, "the index must not fall");
    if (edges.some((node) => node >= nodes)) failWith(ErrorClass.ERR_ARG, `an edge leads outside the ${nodes} nodes`);
    create(
      parent,
      colorOf(rankAmong(parent, nodes)),
      ` of ${nodes} nodes and ${edges.length} edges`,
      made,
      (rank) => new Graph(ends, edges, rank),
    );
  },
  MPI_Graph_map: (comm, nodes, _index, _edges, rank) =>
    writeInt(rank, rankAmong(communicatorOf(comm), checkLength(nodes, "nodes")), "the rank"),
  MPI_Graphdims_get(comm, nodes, edges) {
    writeInt(nodes, graphOf(comm).ends.length, "the number of nodes");
    writeInt(edges, graphOf(comm).edges.length, "the number of edges");
  },
  MPI_Graph_get(comm, mostNodes, mostEdges, index, edges) {
    writeAtMost(index, graphOf(comm).ends, mostNodes, "nodes");
    writeAtMost(edges, graphOf(comm).edges, mostEdges, "edges");
  },
  MPI_Graph_neighbors_count: (comm, rank, count) =>
    writeInt(count, graphOf(comm).neighboursOf(rank).length, "the count"),
  MPI_Graph_neighbors: (comm, rank, most, into) =>
    writeAtMost(into, graphOf(comm).neighboursOf(rank), most, "neighbours"),
  MPI_Dist_graph_create_adjacent(comm, inDegree, from, inWeights, outDegree, to, outWeights, info, _reorder, made) {
    const parent = collectiveOn(comm).checkIntra();
    const [sources, destinations] = [
      readRanks(parent, from, inDegree, "sources"),
      readRanks(parent, to, outDegree, "destinations"),
    ];
    const [inward, outward] = [readWeights(inWeights, inDegree), readWeights(outWeights, outDegree)];
    hintsOf(info);
    create(
      parent,
      0,
      "",
      made,
      () => new DistributedGraph(sources, destinations, inward && outward && [inward, outward]),
    );
  },
  MPI_Dist_graph_create(comm, count, from, degreeArray, to, weightArray, info, _reorder, made) {
    const parent = collectiveOn(comm).checkIntra();
    const degrees = readInts(degreeArray, checkLength(count, "sources"), "the array of degrees");
    const sources = readRanks(parent, from, count, "sources").flatMap((rank, k) =>
      new Array<number>(checkLength(degrees[k], "edges")).fill(rank),
    );
    const weights = readWeights(weightArray, sources.length);
    const own = readRanks(parent, to, sources.length, "destinations").map((rank, k) => [
      sources[k],
      rank,
      weights?.[k] ?? 1,
    ]);
    hintsOf(info);
    const edges = [...gatherOn(parent, own).values()].flat();
    const [inward, outward] = [1, 0].map((end) => edges.filter((edge) => edge[end] === parent.rank));
    const column = (rows: Integers[], k: number): Integers => rows.map((row) => row[k]);
    create(
      parent,
      0,
      "",
      made,
      () =>
        new DistributedGraph(column(inward, 0), column(outward, 1), weights && [column(inward, 2), column(outward, 2)]),
    );
  },
  MPI_Dist_graph_neighbors_count(comm, inDegree, outDegree, weighted) {
    const { sources, destinations, weights } = distributedGraphOf(comm);
    writeInt(inDegree, sources.length, "the number of sources");
    writeInt(outDegree, destinations.length, "the number of destinations");
    writeInt(weighted, weights !== null, "the flag");
  },
  MPI_Dist_graph_neighbors(comm, mostIn, from, inWeights, mostOut, to, outWeights) {
    const { sources, destinations, weights } = distributedGraphOf(comm);
    writeAtMost(from, sources, mostIn, "sources");
    writeAtMost(to, destinations, mostOut, "destinations");
    if (weights !== null && inWeights !== SpecialAddress.UNWEIGHTED)
      writeAtMost(inWeights, weights[0], mostIn, "weights");
    if (weights !== null && outWeights !== SpecialAddress.UNWEIGHTED)
      writeAtMost(outWeights, weights[1], mostOut, "weights");
  },
};
