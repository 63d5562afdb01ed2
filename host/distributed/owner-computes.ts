// What the global `assign` and `matmul` share: each image computes the elements that it owns, from what it can fetch.

import { imageName } from "../../transport/memory/image-names.js";
import { OpCode } from "../../transport/memory/types.js";
import { inputOf, writeThrough } from "../arrays/elemental.js";
import { fail } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { reduceNumber } from "../collectives/reduce.js";
import { DATA, DONE, EXPLAIN } from "../collectives/signature.js";
import { copyWalk } from "../compute/temporaries.js";
import type { Walk } from "../compute/walk.js";
import { self } from "../rma/image.js";
import { getAll } from "../rma/transfer.js";
import type { Group } from "../teams/group.js";
import type { Region, Share } from "./region.js";

/** Writes results that had to wait until every image had read its operands. */
type Commit = () => void;

export function commitTo({ section }: Share, results: Walk): Commit {
  return () => writeThrough(section, section.extents, (own) => copyWalk(own, results, section.extents));
}

const enum ShareOutcome {
  Done,
  Waiting,
  Failed,
}

/** Collective. Runs `work` and syncs; then runs what it returns, and syncs again. If it throws on any image, all throw. */
export function together({ exchange }: Group, work: () => Commit | void): void {
  let commit: Commit | void = undefined;
  let failure: { error: unknown } | undefined;
  try {
    commit = work();
  } catch (error) {
    failure = { error };
  }
  const own = failure ? ShareOutcome.Failed : commit ? ShareOutcome.Waiting : ShareOutcome.Done;
  const outcome = reduceNumber(exchange, OpCode.Max, own, DATA);
  if (outcome === ShareOutcome.Failed) {
    const code = failure?.error instanceof CoarrayError ? failure.error.code : "INVALID_ARGUMENT";
    const all = exchange.gatherValues(EXPLAIN, failure && { code, words: String(failure.error) });
    if (failure) throw failure.error;
    const index = all.findIndex((told) => told !== undefined);
    fail(all[index]!.code, `${imageName(index)} has thrown ${all[index]!.words}`);
  }
  if (outcome === ShareOutcome.Done) return;
  commit?.();
  exchange.sync(DONE);
}

/** The elements of a region where they lie, if they are all in one block that this thread can address. */
export function inPlace({ shares, extents }: Region): Walk | null {
  if (shares.length !== 1) return null;
  const [{ section }] = shares;
  const { image, segment } = section.target;
  return image === self.image || segment.memory === self.memory ? (inputOf(section, extents) as Walk) : null;
}

/** Gets the elements of a region, and gives `into`, which has its axes. */
export function fetch(region: Region, into: Walk): Walk {
  getAll(region.transfers(into.buffer(region.extents), into.strides));
  return into;
}
