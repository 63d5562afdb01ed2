// Groups: lists of world images, by rank.

import { self } from "../../rma/image.js";
import { Choice, ErrorClass, GroupHandle, Sentinel } from "./constants.js";
import { checkCount, failWith } from "./error-classes.js";
import { readInt, readInts, writeInt, writeInts } from "./memory.js";
import { HandleKind, Handles, type Procedures } from "./objects.js";

export type Images = readonly number[];

export const groups = new Handles<Images>(
  HandleKind.Group,
  "group",
  ErrorClass.ERR_GROUP,
  GroupHandle.GROUP_NULL,
  "MPI_GROUP_NULL",
);

const RANKS = "the array of ranks";

export function giveGroup(pointer: number, images: Images): void {
  if (images.length > 0) groups.give(pointer, images);
  else writeInt(pointer, GroupHandle.GROUP_EMPTY, "the place for the new handle");
}

export function compareGroups(a: Images, b: Images): Choice {
  if (a.length !== b.length) return Choice.UNEQUAL;
  if (a.every((image, rank) => image === b[rank])) return Choice.IDENT;
  return without(a, b).length === 0 ? Choice.SIMILAR : Choice.UNEQUAL;
}

export function without(images: Images, others: Images): number[] {
  const excluded = new Set(others);
  return images.filter((image) => !excluded.has(image));
}

function rankIn(images: Images, image: number): number {
  const rank = images.indexOf(image);
  return rank < 0 ? Sentinel.UNDEFINED : rank;
}

function imageOf(images: Images, rank: number): number {
  return images[rank] ?? failWith(ErrorClass.ERR_RANK, `there is no rank ${rank} in a group of ${images.length}`);
}

/** No rank may come twice. */
function select(images: Images, ranks: Iterable<number>): number[] {
  const chosen = new Set<number>();
  for (const rank of ranks) {
    if (chosen.has(imageOf(images, rank))) failWith(ErrorClass.ERR_RANK, `rank ${rank} is listed twice`);
    chosen.add(images[rank]);
  }
  return [...chosen];
}

function listed(group: number, count: number, ranks: number): number[] {
  return select(groups.get(group), readInts(ranks, checkCount(count, "the count", ErrorClass.ERR_ARG), RANKS));
}

function* ranksInRanges(triples: readonly number[]): Iterable<number> {
  for (let k = 0; k < triples.length; k += 3) {
    const [first, last, stride] = triples.slice(k, k + 3);
    if (stride === 0 || (last - first) * stride < 0) {
      failWith(ErrorClass.ERR_ARG, `a stride of ${stride} does not lead from rank ${first} to rank ${last}`);
    }
    for (let rank = first; (last - rank) * stride >= 0; rank += stride) yield rank;
  }
}

function inRanges(group: number, count: number, ranges: number): number[] {
  const triples = readInts(ranges, 3 * checkCount(count, "the count", ErrorClass.ERR_ARG), "the array of ranges");
  return select(groups.get(group), ranksInRanges(triples));
}

export const groupProcedures: Procedures = {
  MPI_Group_size: (group, size) => writeInt(size, groups.get(group).length, "the size"),
  MPI_Group_rank: (group, rank) => writeInt(rank, rankIn(groups.get(group), self.image), "the rank"),
  MPI_Group_translate_ranks(group, count, ranks, other, into) {
    const [from, to] = [groups.get(group), groups.get(other)];
    const given = readInts(ranks, checkCount(count, "the count", ErrorClass.ERR_ARG), RANKS);
    const translate = (rank: number): number => (rank === Sentinel.PROC_NULL ? rank : rankIn(to, imageOf(from, rank)));
    writeInts(into, given.map(translate), "the array for the new ranks");
  },
  MPI_Group_compare: (a, b, result) => writeInt(result, compareGroups(groups.get(a), groups.get(b)), "the result"),
  MPI_Group_union: (a, b, made) => giveGroup(made, [...new Set([...groups.get(a), ...groups.get(b)])]),
  MPI_Group_intersection: (a, b, made) =>
    giveGroup(made, without(groups.get(a), without(groups.get(a), groups.get(b)))),
  MPI_Group_difference: (a, b, made) => giveGroup(made, without(groups.get(a), groups.get(b))),
  MPI_Group_incl: (group, count, ranks, made) => giveGroup(made, listed(group, count, ranks)),
  MPI_Group_excl: (group, count, ranks, made) =>
    giveGroup(made, without(groups.get(group), listed(group, count, ranks))),
  MPI_Group_range_incl: (group, count, ranges, made) => giveGroup(made, inRanges(group, count, ranges)),
  MPI_Group_range_excl: (group, count, ranges, made) =>
    giveGroup(made, without(groups.get(group), inRanges(group, count, ranges))),
  MPI_Group_free(group) {
    // The constructors give the empty group as any other.
    if (readInt(group, "the pointer to the handle") === GroupHandle.GROUP_EMPTY) groups.clear(group);
    else groups.free(group);
  },
};
