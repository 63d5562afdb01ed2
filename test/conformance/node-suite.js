// Presents conformance cases as vitest tests, run by `coarray run`.

import { fileURLToPath } from "node:url";
import { beforeAll, describe, test } from "vitest";
import { startJob } from "../support/cli.js";
import { ownJobCases, runOwnJob, runShared, sharedCases } from "./kit/driver.js";

const PROGRAM = fileURLToPath(new URL("program.js", import.meta.url));
const start = (placement, args, onLine) => startJob(PROGRAM, placement, args, onLine);
const only = new RegExp(process.env.CASES ?? "");

/** How many processes a job of so many images has, if it has that placement at all. */
const PROCESSES = {
  "one process": () => 1,
  "a process for each image": (images) => images,
  mixed: (images) => (images > 2 ? 2 : undefined),
};

function judge(failures) {
  if (failures.length > 0) throw Object.assign(new Error(failures.join("\n")), { stack: "" });
}

/** `subset` picks cases by id. */
export function describeShared(placement, subset = /./) {
  const { images, processes, heap, subteams } = placement;
  const title = `-n ${images} --procs ${processes}${heap ? ` --heap ${heap}` : ""}${subteams ? ", in subteams" : ""}`;
  const chosen = sharedCases(placement).filter(({ id }) => only.test(id) && subset.test(id));
  describe.runIf(chosen.length > 0)(title, () => {
    let outcomes;
    beforeAll(async () => {
      outcomes = await runShared(start, placement, chosen);
    }, 600_000);
    for (const { id } of chosen) test(id, () => judge(outcomes.get(id)));
  });
}

/** With `slow`, the cases that are marked so; otherwise the rest. */
export function describeOwnJobs(title, { slow = false } = {}) {
  const all = ownJobCases(PROCESSES[title]).filter(({ testCase }) => Boolean(testCase.slow) === slow);
  if (all.length === 0) return;
  const chosen = all.filter(({ testCase }) => only.test(testCase.id));
  describe.runIf(chosen.length > 0).concurrent(title, { timeout: 180_000 }, () => {
    for (const { testCase, placement } of chosen) {
      test(testCase.id, async () => judge(await runOwnJob(start, placement, testCase)));
    }
  });
}
