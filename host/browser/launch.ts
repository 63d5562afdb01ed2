import { CoarrayError } from "../base/errors.js";
import type { Outcome } from "../job/coordinator.js";
import { packInput } from "../job/input.js";
import { textLines } from "../job/lines.js";
import type { Stream } from "../job/messages.js";
import { checkOptions, invalid, TERMINATED, type Job, type JobResult, type LaunchOptions } from "../job/options.js";
import type { FromJobWorker, LaunchOrder, Sight, Snapshot, ToJobWorker } from "./messages.js";
import { resolveInPage, surroundings } from "./runtime.js";

export interface PageJob extends Job {
  /**
   * A copy of the coarray that was last allocated with this `name`, or undefined if there is none or it was freed.
   * Once the job has ended, it gives the coarray as the images left it, for up to 64 MiB of them in all.
   */
  read(name: string): Promise<Snapshot | undefined>;
}

/** What the playground wants beyond `launch`. */
export interface Watch {
  /** Turns tracing on. As in `Observation`. */
  readonly pace?: SharedArrayBuffer;
  /** Gets the job's report with its places, instead of `onOutput`. */
  onProblem?(problem: NonNullable<Outcome["problem"]>): void;
}

export interface WatchedJob extends PageJob {
  look(names: readonly string[]): Promise<Sight>;
}

/** Starts a job on Web Workers, and resolves once its program is loaded and its memory reserved. */
export async function launch(program: string | URL, options?: LaunchOptions): Promise<PageJob> {
  const { done, read, send, terminate } = await launchWatched(program, options, {});
  return { done, read, send, terminate };
}

export async function launchWatched(
  program: string | URL,
  options: LaunchOptions = {},
  watch: Watch,
): Promise<WatchedJob> {
  const { images, processes, args, heap, check } = checkOptions(options, navigator.hardwareConcurrency);
  if (typeof program !== "string" && !(program instanceof URL)) throw invalid("launch: the program must be a URL");
  if (processes > 1) throw invalid("launch: a page is one process, so processes must be 1");
  const observe = { check, trace: watch.pace !== undefined, pace: watch.pace };
  const spec = { program: resolveInPage(program), args, heap, results: true, observe };
  const job = new WorkerJob({ kind: "launch", spec, images, ...surroundings() }, options.onOutput ?? toConsole, watch);
  await job.started;
  return {
    done: job.done,
    look: (names) => job.look(names),
    async read(name) {
      if (typeof name !== "string") throw invalid("read: the name must be a string");
      return (await job.look([name])).snapshots.get(name);
    },
    send: (value, image) => job.post({ kind: "input", input: packInput(value, image, images) }),
    async terminate() {
      job.post({ kind: "abort", exitCode: TERMINATED });
      await job.done.catch(() => undefined);
    },
  };
}

function toConsole(_image: number, line: string, stream: Stream): void {
  console[stream === "stdout" ? "log" : "error"](line);
}

/** The page's side of a job's worker. */
class WorkerJob {
  readonly started: Promise<void>;
  readonly done: Promise<JobResult>;
  private readonly worker: Worker;
  private readonly lines = textLines((...line) => this.say(...line));
  private readonly looking: ((sight: Sight) => void)[] = [];
  private last: Sight | undefined;
  /** An error in the caller's handler ends the job, and is what `done` rejects with. */
  private mishap: { error: unknown } | undefined;

  constructor(
    order: LaunchOrder,
    private readonly onOutput: Required<LaunchOptions>["onOutput"],
    private readonly watch: Watch,
  ) {
    const worker = (this.worker = new Worker(order.runtime, { name: "coarray job" }));
    const started = Promise.withResolvers<void>(),
      done = Promise.withResolvers<JobResult>();
    let pending: { reject(error: unknown): void } = started;
    const fail = (error: unknown): void => {
      this.close({ snapshots: new Map() });
      pending.reject(error);
    };
    worker.onmessage = ({ data }: MessageEvent<FromJobWorker>) => {
      if (data.kind === "started") {
        pending = done;
        started.resolve();
      } else if (data.kind === "refused") fail(new CoarrayError(data.code, data.message));
      else if (data.kind !== "done") this.heard(data);
      else {
        this.close(data.sight);
        const result = this.conclude(data.outcome);
        if (this.mishap === undefined) done.resolve(result);
        else done.reject(this.mishap.error);
      }
    };
    worker.onerror = (event) => {
      event.preventDefault();
      const cause = event.message ?? "does the page's security policy allow blob: workers?";
      fail(new Error(`the job's worker failed: ${cause}`));
    };
    worker.postMessage(order);
    this.started = started.promise;
    this.done = done.promise;
  }

  post(message: ToJobWorker): void {
    this.worker.postMessage(message);
  }

  async look(names: readonly string[]): Promise<Sight> {
    if (this.last !== undefined) return this.last;
    this.post({ kind: "look", names });
    return new Promise((resolve) => this.looking.push(resolve));
  }

  private heard(message: Exclude<FromJobWorker, { kind: "started" | "refused" | "done" }>): void {
    if (message.kind === "sight") this.looking.shift()!(message.sight);
    else if (message.kind === "note") console.warn(message.text);
    else {
      for (const chunk of message.chunks) this.lines.add(chunk);
      this.post({ kind: "written" });
    }
  }

  private say(image: number, line: string, stream: Stream): void {
    try {
      if (this.mishap === undefined) this.onOutput(image, line, stream);
    } catch (error) {
      this.mishap = { error };
      this.post({ kind: "abort", exitCode: 1 });
    }
  }

  private conclude({ exitCode, results, problem }: Outcome): JobResult {
    this.lines.flush();
    if (problem === undefined) return { exitCode, results };
    if (this.watch.onProblem !== undefined) this.watch.onProblem(problem);
    else for (const line of problem.text.split("\n")) this.say(problem.image, line, "stderr");
    return { exitCode, results, error: problem.text };
  }

  private close(last: Sight): void {
    this.worker.terminate();
    this.last = last;
    for (const resolve of this.looking.splice(0)) resolve(last);
  }
}
