// The coordinator and the only process of a page's job. They run in a worker, so that the page never holds the job's
// memory, and all of it goes when the worker does.

import type { CoarrayError } from "../base/errors.js";
import { Membership } from "../job/membership.js";
import type { JobPlan, Report } from "../job/messages.js";
import { Process } from "../job/process.js";
import type { Outcome } from "../job/reports.js";
import type { RunningJob } from "../job/running-job.js";
import { Activity, type ActivityView } from "./activity.js";
import { ErrorStopWatch } from "./error-stop.js";
import { connect, type JobPage, type JobWorker, type Surroundings, type JobView } from "./messages.js";
import { NamedCoarrays, type Snapshot } from "./named.js";
import { PagePlatform } from "./process.js";
import { nameFile } from "./stacks.js";

export function serveJob(surroundings: Surroundings): void {
  const platform = new PagePlatform(surroundings);
  const moved: Transferable[] = [];
  let job: Membership, running: RunningJob, named: NamedCoarrays | undefined, activity: Activity | undefined;
  let errorStops: ErrorStopWatch | undefined;
  let outcome: Outcome | undefined;

  async function start(plan: JobPlan, drawn: boolean): Promise<undefined> {
    const report = (image: number, report: Report): void => {
      if (report.kind === "trace") activity?.add(image, report.batch);
      // The process has its thread only while the job runs.
      else if (report.kind === "named")
        (named ??= new NamedCoarrays(process.thread!.process, drawn)).add(report.coarray);
    };
    if (plan.spec.observe?.trace) activity = new Activity(plan.starts[1]);
    job = new Membership(plan.starts, { printer: page, nameFile, report });
    if (drawn) job.onOutput = (errorStops = new ErrorStopWatch()).print;
    const process = await new Process(plan, 0, platform).prepare();
    job.include(process);
    running = await job.run();
    Object.assign(own, { ...running, ...own });
  }

  function look(names?: readonly string[]): JobView {
    const snapshots = named?.readAll(names) ?? new Map<string, Snapshot>();
    for (const { parts } of snapshots.values()) moved.push(...parts.map((part) => part.buffer));
    return { snapshots, names: named?.names(), activity: activity && viewOf(activity) };
  }

  function viewOf(activity: Activity): ActivityView {
    if (outcome === undefined) return activity.view((image) => job.coordinator.isRunning(image));
    // Images report when they sleep or stop, but not when they are ended at work.
    const isComplete = outcome.exitCode === 0 || outcome.problem?.kind === "deadlock";
    return { ...(activity.closeUp() ?? activity.view(() => false)), isComplete };
  }

  /** Once the job runs, its other methods are added. */
  const own: Pick<JobWorker, "start" | "call" | "look" | "done"> = {
    // An error that is posted loses its code.
    start: (plan, drawn) => start(plan, drawn).catch(({ code, message }: CoarrayError) => ({ code, message })),
    async call(...args) {
      const answer = await running.call(...args);
      const arrays = "results" in answer ? answer.results.flatMap((result) => result.arrays) : [];
      moved.push(...arrays.map(({ buffer }) => buffer));
      return answer;
    },
    look,
    async done() {
      outcome = await running.done;
      platform.close();
      const problem = errorStops?.complete(outcome.problem, job.coordinator, nameFile) ?? outcome.problem;
      return { outcome: { ...outcome, problem }, view: look() };
    },
  };
  const page = connect<JobPage, typeof own>(self, own, moved);
}
