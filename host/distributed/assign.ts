// The global `assign`.

import { sameNumbers } from "../../transport/copy/conform.js";
import { SIZE } from "../../transport/memory/types.js";
import { broadcastTo } from "../arrays/broadcast.js";
import { checkFit, checkNumbers, inputOf, writeThrough } from "../arrays/elemental.js";
import { Items } from "../arrays/items.js";
import { product, rowMajorStrides, squeeze } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { Signature } from "../collectives/signature.js";
import { assign as assignHere } from "../compute/assign.js";
import { Evaluation } from "../compute/evaluation.js";
import { foldAll } from "../compute/fold.js";
import type { Elemental } from "../compute/globals.js";
import { outsideArray, ScratchBlocks } from "../compute/temporaries.js";
import { broadcastStrides, forEachPiece, INDEX, inputFrom, mayOverlap, Walk, type Input } from "../compute/walk.js";
import { gather } from "./indexed.js";
import { commitTo, fetch, inPlace, together } from "./owner-computes.js";
import { Region } from "./region.js";

type Axes = readonly number[];
type GlobalOperand = Region | Items | number;

/** Elements of each operand that are fetched at a time. */
const PIECE = 2 ** 16;
/** The width of a piece where an operand is transposed, so that the piece is many cache lines deep. */
const BAND = 2 ** 9;

export function assign(target: Region, f: Elemental, operands: readonly GlobalOperand[]): void {
  checkNumbers(target, "the target");
  operands.forEach((operand, k) => {
    if (typeof operand === "number") return;
    checkNumbers(operand, k);
    checkFit(operand.extents, target.extents);
  });
  const { group } = target.storage.block;
  const evaluation = new Evaluation(f, operands.length, "assign");
  group.exchange.sync(new Signature(`assign to ${target.words}, from ${operands.map(describe).join("; ")}`));
  if (target.length === 0) return;
  const arrays = operands.filter((operand) => operand instanceof Items);
  if (arrays.length > 0 && group.size > 1) {
    const sums = arrays.map(checksum).join(", ");
    group.exchange.barrier(new Signature(`assign from arrays that are not distributed, with the checksums ${sums}`));
  }
  ScratchBlocks.during((heap) => together(group, () => assignShare(target, evaluation, operands, heap)));
}

function describe(operand: GlobalOperand): string {
  if (typeof operand === "number") return String(operand);
  return operand instanceof Region ? operand.words : `${operand.item.describe()} ${show(operand.extents)}`;
}

const weighted = (value: number, position: number): number => value * (position + 1);

function checksum(items: Items): number {
  const { extents } = items;
  const positions = new Walk(INDEX, 0, broadcastStrides(extents, 1));
  return foldAll("sum", new Evaluation(weighted, 2), extents, [inputOf(items, extents), positions]);
}

function assignShare(target: Region, evaluation: Evaluation, operands: readonly GlobalOperand[], heap: ScratchBlocks) {
  const share = target.ownShare;
  if (share === undefined) return;
  const { section, firsts } = share;
  const counts = section.extents;
  const sources = operands.map((operand) => {
    if (!(operand instanceof Region)) return inputFrom(inputOf(operand, target.extents), firsts);
    const source = new OperandReader(operand, target, firsts, heap);
    return (
      source.inPlace(
        firsts.map(() => 0),
        counts,
      ) ?? source
    );
  });
  const isHazard = (operand: GlobalOperand, k: number): boolean => {
    if (operand instanceof Region) return operand.mayMeet(target) && operand.words !== target.words;
    return (
      typeof operand !== "number" && mayOverlap(sources[k] as Walk, counts, inputOf(section, counts) as Walk, counts)
    );
  };
  // A function that is not compiled may throw, or read the target.
  if (evaluation.compiles && !operands.some(isHazard)) {
    return writeThrough(section, counts, (own) => compute(evaluation, counts, own, sources));
  }
  const results = heap.tryArray(section.code, counts) ?? outsideArray(section.code, counts);
  compute(evaluation, counts, results, sources);
  return commitTo(share, results);
}

function compute(evaluation: Evaluation, counts: Axes, into: Walk, sources: readonly (OperandReader | Input)[]): void {
  const remote = sources.filter((source) => source instanceof OperandReader);
  if (remote.length === 0) return assignHere(evaluation, counts, into, sources as Input[]);
  const origin = counts.map(() => 0);
  if (evaluation.compiles && evaluation.formula.isIdentity && remote[0] === sources[0]) {
    if (remote[0].copyTo(into, origin, counts)) return;
  }
  const last = counts.length - 1;
  const band = remote.some(({ transposed }) => transposed) ? BAND : Infinity;
  for (let column = 0; column < (counts[last] ?? 1); column += band) {
    const strip = counts.map((count, axis) => (axis === last ? Math.min(band, count - column) : count));
    forEachPiece(strip, PIECE, (inStrip, piece) => {
      const firsts = inStrip.map((first, axis) => (axis === last ? first + column : first));
      const inputs = sources.map((source) =>
        source instanceof OperandReader ? source.read(firsts, piece) : inputFrom(source, firsts),
      );
      assignHere(evaluation, piece, into.from(firsts), inputs);
    });
  }
}

/** A distributed operand, as this image reads it for boxes of its share of the target. */
class OperandReader {
  readonly transposed: boolean;
  /** For each axis of the target, the operand's, or -1 where that repeats. Null if they pair off only by position. */
  private readonly axes: Axes | null;
  private room: Walk | undefined;
  private roomFor = 0;

  /** The share starts at `origin` in the target, and boxes count from there. */
  constructor(
    private readonly region: Region,
    private readonly target: Region,
    private readonly origin: Axes,
    private readonly heap: ScratchBlocks,
  ) {
    this.axes = matchAxes(region.extents, target.extents);
    this.transposed = region.axes.some((axis, k) => k > 0 && axis < region.axes[k - 1]);
  }

  inPlace(firsts: Axes, counts: Axes): Walk | null {
    const walk = this.axes && inPlace(this.boxFor(firsts, counts));
    return walk && this.alongTarget(walk);
  }

  /** The walk is valid until the next one. */
  read(firsts: Axes, counts: Axes): Walk {
    if (this.axes === null) return this.gather(firsts, counts);
    const box = this.boxFor(firsts, counts);
    return this.alongTarget(inPlace(box) ?? fetch(box, this.arrayOf(box.extents)));
  }

  /** Gets the box straight into place. Returns false if its elements would have to repeat, or to convert. */
  copyTo(into: Walk, firsts: Axes, counts: Axes): boolean {
    const { axes, region, target } = this;
    if (axes === null || region.length !== target.length || region.item !== target.item) return false;
    fetch(
      this.boxFor(firsts, counts),
      into.along(region.extents.map((_, axis) => into.strides[axes.indexOf(axis)] ?? 0)),
    );
    return true;
  }

  private boxFor(firsts: Axes, counts: Axes): Region {
    const along = this.region.extents.map((_, axis) => this.axes!.indexOf(axis));
    return this.region.box(
      along.map((axis) => (axis < 0 ? 0 : this.origin[axis] + firsts[axis])),
      along.map((axis) => counts[axis] ?? 1),
    );
  }

  private alongTarget(walk: Walk): Walk {
    return walk.along(this.axes!.map((axis) => walk.strides[axis] ?? 0));
  }

  private gather(firsts: Axes, counts: Axes): Walk {
    const positions = new Walk(INDEX, 0, rowMajorStrides(this.target.extents, 1)).from(this.origin).from(firsts);
    let list = [positions.start];
    counts.forEach((count, axis) => {
      list = list.flatMap((outer) => Array.from({ length: count }, (_, k) => outer + k * positions.strides[axis]));
    });
    const into = this.arrayOf(counts);
    gather(this.region, Float64Array.from(list), into.buffer(counts));
    return into;
  }

  private arrayOf(counts: Axes): Walk {
    const type = this.region.item.unit;
    if (product(counts) > this.roomFor) {
      const room = [(this.roomFor = product(counts))];
      this.room = this.heap.tryArray(type, room) ?? outsideArray(type, room);
    }
    return this.room!.along(broadcastStrides(counts, SIZE[type]));
  }
}

function matchAxes(operand: Axes, target: Axes): Axes | null {
  const numbered = broadcastTo(
    target,
    operand,
    operand.map((_, axis) => axis + 1),
  );
  if (numbered !== null) return numbered.map((number) => number - 1);
  if (!sameNumbers(squeeze(operand), squeeze(target))) return null;
  const long = [...operand.keys()].filter((axis) => operand[axis] !== 1);
  return target.map((extent) => (extent === 1 ? -1 : long.shift()!));
}
