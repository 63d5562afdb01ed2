// Presents conformance cases as vitest tests, run by `coarray run`.

import { fileURLToPath } from "node:url";
import { beforeAll, describe, test } from "vitest";
import { startJob } from "../support/cli.js";
import { ownJobCases, runOwnJob, runShared, sharedCases } from "./kit/driver.js";

export const PROGRAM = fileURLToPath(new URL("program.js", import.meta.url));
const startHere = (placement, args, onLine) => startJob(PROGRAM, placement, args, onLine);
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

/** Picks the cases of one file of cases/. */
export function inFile(name) {
  return ({ address: [file] }) => file === name;
}

export function describeShared(placement, isChosen = () => true, start = startHere) {
  const { images, processes, transport, heap, subteams } = placement;
  const flags = Object.entries({ procs: processes, transport, heap }).filter(([, value]) => value);
  const title = `-n ${images}${flags.map((flag) => ` --${flag.join(" ")}`).join("")}${subteams ? ", in subteams" : ""}`;
  const chosen = sharedCases(placement).filter((testCase) => only.test(testCase.id) && isChosen(testCase));
  describe.runIf(chosen.length > 0)(title, () => {
    let outcomes;
    beforeAll(async () => {
      outcomes = await runShared(start, placement, chosen);
    }, 600_000);
    for (const { id } of chosen) test(id, () => judge(outcomes.get(id)));
  });
}

/** With `slow`, the cases that are marked so; otherwise the rest. */
export function describeOwnJobs(title, { slow = false, transport } = {}) {
  const all = ownJobCases(PROCESSES[title], transport).filter(({ testCase }) => Boolean(testCase.slow) === slow);
  if (all.length === 0) return;
  const chosen = all.filter(({ testCase }) => only.test(testCase.id));
  // Slow cases take turns: several that touch gibibytes at once stay silent for long enough to count as hung.
  const options = { timeout: 180_000, concurrent: !slow };
  describe.runIf(chosen.length > 0)(transport ? `${title}, ${transport}` : title, options, () => {
    for (const { testCase, placement } of chosen) {
      test(testCase.id, async () => judge(await runOwnJob(startHere, placement, testCase)));
    }
  });
}
