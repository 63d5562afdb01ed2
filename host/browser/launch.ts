// A page as a platform for `launch`. The job runs in a worker, which this file starts and calls.

import { CoarrayError } from "../base/errors.js";
import { launch as launchOn, type Platform } from "../job/launch.js";
import { linePrinter } from "../job/lines.js";
import { invalid, type CallableJob, type Job, type LaunchOptions } from "../job/options.js";
import type { Problem } from "../job/reports.js";
import { remoteJob } from "../job/running-job.js";
import type { JobPage, JobWorker, JobView } from "./messages.js";
import type { Snapshot } from "./named.js";
import { resolveInPage, startWorker } from "./runtime.js";

export interface PageJob extends Job {
  /**
   * A copy of the coarray that was last allocated with this `name`, or undefined if there is none or it was freed.
   * Once the job has ended, it gives the coarray as the images left it, for up to 64 MiB of them in all.
   */
  read(name: string): Promise<Snapshot | undefined>;
}

/** @internal What the playground wants beyond `launch`. */
export interface WatchOptions {
  /** Turns tracing on. It holds an i32: the microseconds that each transfer is made to take. */
  readonly pace?: SharedArrayBuffer;
  /** Gets the job's report with its places, instead of `onOutput` and `done`. */
  onProblem?(problem: Problem): void;
  /** Gets what the job says while it runs, such as each race that it finds, instead of `onOutput`. */
  onNotice?(text: string, image?: number): void;
}

/** @internal */
export interface WatchedJob extends CallableJob {
  look(names: readonly string[]): Promise<JobView>;
}

/** Starts a job on Web Workers, and resolves once its program is loaded and its memory reserved. */
export async function launch(program: string | URL, options?: LaunchOptions): Promise<PageJob & CallableJob> {
  const job = await launchWatched(program, options, {});
  const { look } = job;
  Reflect.deleteProperty(job, "look");
  const read: PageJob["read"] = async (name) => {
    if (typeof name !== "string") throw invalid("read: the name must be a string");
    const snapshot = (await look([name])).snapshots.get(name);
    if (snapshot === undefined) return undefined;
    const { type, shape, coshape, images, parts } = snapshot;
    return { type, shape, coshape, images, parts };
  };
  return Object.assign(job, { read });
}

/** @internal */
export async function launchWatched(
  program: string | URL,
  options: LaunchOptions | undefined,
  { pace, onProblem, onNotice }: WatchOptions,
): Promise<WatchedJob> {
  let look!: WatchedJob["look"];
  const start: Platform["start"] = async ({ spec, starts }, { print, say }) => {
    if (starts.length > 2) throw invalid("launch: a page is one process, so processes must be 1");
    const { remote, close } = startWorker<JobWorker, JobPage>("job", { print, say: onNotice ?? say });
    const observe = { ...spec.observe, trace: pace !== undefined, pace };
    const refusal = await remote.start({ spec: { ...spec, observe }, starts }, onProblem !== undefined);
    if (refusal !== undefined) {
      close();
      throw new CoarrayError(refusal.code, refusal.message);
    }
    const ending = remote.done().finally(close);
    // A call that the job's end has overtaken is rejected.
    const ignore = (): undefined => undefined;
    look = async (names) =>
      (await remote.look(names).catch(ignore)) ?? (await ending.catch(ignore))?.view ?? { snapshots: new Map() };
    const done = ending.then(({ outcome }) => {
      if (outcome.problem !== undefined) onProblem?.(outcome.problem);
      return onProblem === undefined ? outcome : { ...outcome, problem: undefined };
    });
    return remoteJob(remote, done);
  };
  const job = await launchOn({ cores: navigator.hardwareConcurrency, locate, createPrinter, start }, program, options);
  // A spread would freeze the job's getters.
  return Object.assign(job, { look });
}

function locate(program: unknown): string {
  if (typeof program !== "string" && !(program instanceof URL)) throw invalid("launch: the program must be a URL");
  return resolveInPage(program);
}

const createPrinter: Platform["createPrinter"] = () =>
  linePrinter(
    (_image, line, stream) => console[stream === "stdout" ? "log" : "error"](line),
    (text) => console.warn(text),
  );
