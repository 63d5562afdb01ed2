// The halo exchange, and its reverse. An image tells its neighbours that they may use its halo, writes or reads the halos
// of those that have said the same, and tells them that it has done so.

import type { Layout } from "../../transport/copy/layout.js";
import { OpCode } from "../../transport/memory/types.js";
import { OP_NAMES } from "../base/elements.js";
import { CoarrayError } from "../base/errors.js";
import { checkMayWait } from "../rma/abort.js";
import { PairCounters } from "../rma/signal.js";
import type { Target } from "../rma/target.js";
import { putFrom, type Remote } from "../rma/transfer.js";
import { combinations, type BlockedAxis, type BlockRun } from "./decomposition.js";
import type { Storage } from "./storage.js";

/** Along one axis: what the owner's block gives to the part of block `to`, where it lies from `at` on. */
interface Stretch extends BlockRun {
  readonly to: number;
  readonly at: number;
  /** Whether it lies in the halo. */
  readonly outside: boolean;
}

/** An image that this one gives to, or takes from. It may be this one, across a periodic edge. */
interface Neighbour {
  /** The neighbour's number in the world. Empty if the neighbour is this image. */
  readonly peers: readonly number[];
  readonly target: Target;
  readonly mirrors: Mirror[];
}

/** Cells of a neighbour's halo, and the elements of this image that they stand for. */
interface Mirror {
  readonly halo: Remote;
  readonly own: Remote;
}

/** Each kind of call has counters of its own. Images whose calls differ then deadlock, and the report names both. */
const KINDS = ["exchange", "exchange without corners", ...OP_NAMES.map((op) => `accumulate the halo by ${op}`)];
const [WITH_CORNERS, WITHOUT_CORNERS, FIRST_OPERATOR] = [0, 1, 2];

export function haloCounterBytes(): number {
  return KINDS.length * PairCounters.bytes();
}

export class HaloExchange {
  private readonly signals: (PairCounters | undefined)[] = [];
  private readonly targets: Target[] = [];
  private readonly hasCorners: boolean;
  /** Without corners, and with them. */
  private readonly plans: ({ neighbours: Neighbour[]; peers: number[] } | undefined)[] = [];

  constructor(private readonly storage: Storage) {
    this.hasCorners = storage.decomposition.axes.filter(({ halo }) => halo > 0).length > 1;
    storage.block.onAbort = () => KINDS.forEach((_, kind) => this.signalsOf(kind).reset());
  }

  fill(corners: boolean): void {
    this.run(corners || !this.hasCorners ? WITH_CORNERS : WITHOUT_CORNERS, give);
  }

  /** Each owner reads the halos, one after the other, so the order is the same in every run. */
  accumulate(op: OpCode): void {
    this.run(FIRST_OPERATOR + op - OpCode.Sum, ({ halo, own }) => putFrom(own.target, own.layout, halo, op, null));
  }

  /** A neighbour that has ended is reported last, so that the others still get their halos and stay in step. */
  private run(kind: number, move: (mirror: Mirror) => void): void {
    const corners = kind !== WITHOUT_CORNERS;
    const { neighbours, peers } = (this.plans[+corners] ??= this.plan(corners));
    const signals = this.signals[kind] ?? this.signalsOf(kind);
    checkMayWait();
    signals.post(peers);
    const first = this.meet(signals, neighbours, move);
    signals.post(peers);
    const second = this.meet(signals, neighbours, null);
    if (first !== undefined || second !== undefined) throw first ?? second;
  }

  private signalsOf(kind: number): PairCounters {
    const { block, counters } = this.storage;
    const targetOn = (image: number): Target => (this.targets[image] ??= block.target(block.group.indexOf(image)));
    const offset = counters + kind * PairCounters.bytes();
    return (this.signals[kind] ??= new PairCounters(targetOn, offset, ` to ${KINDS[kind]}`));
  }

  private meet(
    signals: PairCounters,
    neighbours: readonly Neighbour[],
    move: ((mirror: Mirror) => void) | null,
  ): CoarrayError | undefined {
    const { storage } = this;
    let failure: CoarrayError | undefined;
    for (const { peers, mirrors } of neighbours) {
      try {
        signals.wait(peers, storage.block.group.images);
        signals.consume(peers);
        if (move !== null) for (const mirror of mirrors) move(mirror);
      } catch (error) {
        if (!(error instanceof CoarrayError) || !error.code.endsWith("_IMAGE")) throw error;
        failure ??= error;
      }
    }
    return failure;
  }

  private plan(corners: boolean) {
    const { block, decomposition, target: own } = this.storage;
    const { axes } = decomposition;
    const { index: me, images } = block.group;
    const mine = decomposition.blocksOf(me);
    const stretches = axes.map(stretchesOf);
    const boxes = (wanted: (stretch: Stretch, block: number) => boolean): Stretch[][] =>
      combinations(stretches.map((list, axis) => list.filter((stretch) => wanted(stretch, mine[axis])))).filter(
        (box) => {
          const outside = box.filter((stretch) => stretch.outside).length;
          return corners ? outside > 0 : outside === 1;
        },
      );

    const found = new Map<number, Neighbour>();
    const neighbour = (index: number): Neighbour => {
      if (!found.has(index)) {
        found.set(index, { peers: index === me ? [] : [images[index]], target: block.target(index), mirrors: [] });
      }
      return found.get(index)!;
    };
    // This image's own copies come first, while the others' signals are on their way.
    neighbour(me);
    for (const box of boxes((stretch, block) => stretch.to === block)) neighbour(decomposition.imageOf(box));
    for (const box of boxes((stretch, block) => stretch.block === block)) {
      const there = box.map((stretch) => ({ ...stretch, block: stretch.to, index: stretch.at }));
      const to = decomposition.imageOf(there);
      const { target, mirrors } = neighbour(to);
      mirrors.push({
        halo: remote(target, decomposition.inPart(to, there)),
        own: remote(own, decomposition.inPart(me, box)),
      });
    }
    const neighbours = [...found.values()].filter(({ peers, mirrors }) => peers.length + mirrors.length > 0);
    return { neighbours, peers: neighbours.flatMap(({ peers }) => peers) };
  }
}

function give({ halo, own }: Mirror): void {
  putFrom(halo.target, halo.layout, own, null, null);
}

function remote(target: Target, layout: Layout): Remote {
  return { target, layout, buffer: target.buffer(layout) };
}

/** Where every block's part comes from. A halo may span several blocks. */
function stretchesOf(axis: BlockedAxis): Stretch[] {
  const stretches: Stretch[] = [];
  for (let to = 0; to < axis.blocks; to++) {
    for (const { at, first, count, inHalo } of axis.spans(to)) {
      const runs = first >= 0 && first < axis.extent ? axis.cut({ first, step: 1, count }) : [];
      for (const run of runs) stretches.push({ ...run, to, at: at + run.skip, outside: inHalo });
    }
  }
  return stretches;
}
