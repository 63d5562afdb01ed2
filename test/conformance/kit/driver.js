// Starts the jobs that run cases, and judges them, on any platform.
//
// `start(placement, args, onLine)` runs ../program.js with those arguments, gives every line of its output and of
// the job's own reports to `onLine`, and resolves to `{ done, terminate }`, as `launch` does.

import { cases } from "../cases/index.js";
import { appliesTo, MARK } from "./image-side.js";

const SILENCE_MS = 60_000;
/** A put of gibibytes prints nothing, and on a busy virtual machine its page faults can take over a minute. */
const SLOW_SILENCE_MS = 170_000;

/** A `start` made from the package's `launch`. */
export function startWith(launch, program) {
  return ({ images, processes, heap, transport }, args, onLine) =>
    launch(program, { images, processes, heap, transport, args, onOutput: (_, line) => onLine(line) });
}

async function runJob(start, placement, chosen) {
  const notes = [];
  const lines = [];
  let lastHeard = Date.now();
  let hung = false;
  const order = JSON.stringify({ addresses: chosen.map(({ address }) => address), placement });
  const job = await start(placement, [order], (line) => {
    lastHeard = Date.now();
    if (line.startsWith(MARK)) notes.push(JSON.parse(line.slice(MARK.length)));
    else lines.push(line);
  });
  const silence = chosen.some(({ slow }) => slow) ? SLOW_SILENCE_MS : SILENCE_MS;
  const watchdog = setInterval(() => {
    if (hung || Date.now() - lastHeard < silence) return;
    hung = true;
    job.terminate();
  }, 1000);
  const { exitCode } = await job.done.finally(() => clearInterval(watchdog));
  const about = (testCase) => notes.filter((note) => chosen[note.index] === testCase);
  return {
    exitCode,
    hung,
    output: lines.join("\n"),
    story: `the job ${hung ? "hung" : `ended with exit code ${exitCode}`}:\n${lines.slice(-60).join("\n")}`,
    failures: (testCase) =>
      about(testCase)
        .filter((n) => n.failure)
        .map((n) => `image ${n.image}: ${n.failure}`),
    finishers: (testCase) =>
      about(testCase)
        .filter((n) => n.finished)
        .map((n) => n.image)
        .sort((a, b) => a - b),
  };
}

/** The cases that share a job under a placement: `{ images, processes, transport?, heap?, subteams? }`. */
export function sharedCases(placement) {
  return cases.filter((testCase) => !testCase.ownJob && appliesTo(testCase, placement));
}

/** Resolves to a map from each case's id to its failures. If a case ends the job, the rest run in a new one. */
export async function runShared(start, placement, chosen = sharedCases(placement)) {
  const outcomes = new Map();
  while (outcomes.size < chosen.length) {
    const remaining = chosen.slice(outcomes.size);
    const job = await runJob(start, placement, remaining);
    for (const testCase of remaining) {
      const unclean = testCase === remaining.at(-1) && job.exitCode !== 0;
      const broken = unclean || job.finishers(testCase).length === 0;
      outcomes.set(testCase.id, [...job.failures(testCase).slice(0, 6), ...(broken ? [job.story] : [])]);
      if (broken) break;
    }
  }
  return outcomes;
}

/** The cases with a job of their own, each with its placement. `processesFor(images)` counts processes, if any. */
export function ownJobCases(processesFor = () => 1, transport = undefined) {
  return cases
    .filter((testCase) => testCase.ownJob)
    .map((testCase) => {
      const { images, heap } = testCase;
      return { testCase, placement: { images, heap, processes: processesFor(images), transport } };
    })
    .filter(({ testCase, placement }) => placement.processes && appliesTo(testCase, placement));
}

/** Resolves to the failures of a case that has a job of its own. */
export async function runOwnJob(start, placement, testCase) {
  const { exitCode = 0, output = [], once = [], never = [] } = testCase;
  const job = await runJob(start, placement, [testCase]);
  const finish = testCase.finish ?? (exitCode === 0 ? [...Array(placement.images).keys()] : undefined);
  const count = (pattern) => job.output.match(new RegExp(pattern, `${pattern.flags}g`))?.length ?? 0;
  const failures = job.failures(testCase);
  const finishers = job.finishers(testCase);

  if (job.hung || (exitCode === "nonzero" ? job.exitCode === 0 : job.exitCode !== exitCode)) {
    failures.push(`expected exit code ${exitCode}`);
  }
  if (finish && String(finish) !== String(finishers)) failures.push(`images [${finishers}] finished, not [${finish}]`);
  for (const pattern of output) if (count(pattern) === 0) failures.push(`the output lacks ${pattern}`);
  for (const pattern of once)
    if (count(pattern) !== 1) failures.push(`the output has ${pattern} ${count(pattern)} times`);
  for (const pattern of never) if (count(pattern) > 0) failures.push(`the output has ${pattern}`);
  return failures.length > 0 ? [...failures, job.story] : [];
}
