// A launched job through every start of its images: when it is ready, when it starts afresh, and how it ends.

import { CoarrayError } from "../base/errors.js";
import { CallQueue, errorOf, type QueueSettings } from "../serve/call-queue.js";
import type { CallFailure } from "../serve/messages.js";
import { inSequence, type Outcome, type Problem } from "./reports.js";
import type { RunningJob } from "./running-job.js";

const MOST_TRIES = 5;
/** The pause before a restart doubles from this, while starts keep failing. */
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3200;
/** Images that have served this long, or have answered a call, were healthy: the next start follows at once. */
const HEALTHY_MS = 10_000;
/** After an image has ended, the time that the others have to leave their handlers, or to report their own error. */
const SURVIVORS_MS = 2000;

export interface SupervisorSettings extends QueueSettings {
  readonly images: number;
  readonly restart: boolean;
}

export interface SupervisorHooks {
  /** Starts the images again. */
  start(): Promise<RunningJob>;
  /** Called with the outcome of images that are about to be replaced. */
  restarting(outcome: Outcome): Promise<void>;
}

export class Supervisor {
  readonly calls: CallQueue;
  readonly done: Promise<Outcome>;
  /** A new promise whenever the images stop serving. */
  ready!: Promise<void>;
  /** Present while `ready` is pending. */
  private settleReady: { resolve(): void; reject(error: unknown): void } | undefined;
  /** Absent from when the images begin to end, until the next have started. */
  private job: RunningJob | undefined;
  /** What `send` was given while there were no images to take it. */
  private readonly inputs: Parameters<RunningJob["input"]>[] = [];
  /** When the latest images began to serve, if they have. */
  private servingSince: number | undefined;
  /** Set once the launcher has ended the job. */
  private exitCode: number | undefined;
  /** Aborts the latest images. Unlike `job`, it is present until they are gone. */
  private endCurrent: RunningJob["abort"] | undefined;
  private endPause: (() => void) | undefined;

  constructor(
    first: RunningJob,
    private readonly settings: SupervisorSettings,
    private readonly hooks: SupervisorHooks,
  ) {
    const overdue = `the handlers of an aborted call had not returned after ${settings.abortTimeout} ms (abortTimeout)`;
    this.calls = new CallQueue(settings, () => this.job?.abort(1, overdue));
    this.renewReady();
    this.done = this.run(first);
  }

  input(...input: Parameters<RunningJob["input"]>): void {
    if (this.job !== undefined) this.job.input(...input);
    else if (this.mayRestart) this.inputs.push(input);
  }

  /** Ends the job for good. */
  abort(exitCode: number): void {
    this.exitCode ??= exitCode;
    this.endCurrent?.(exitCode);
    this.endPause?.();
  }

  /** Call when the job has ended: `ready` and every call reject from now on. */
  refuse(refusal: (call: string) => unknown): void {
    this.exitCode ??= 0;
    this.calls.refuse(() => refusal("call"));
    this.neverReady(refusal("ready"));
  }

  private get mayRestart(): boolean {
    return this.settings.restart && this.exitCode === undefined && !this.calls.closed;
  }

  private async run(first: RunningJob): Promise<Outcome> {
    /** The report of earlier images in which the checker found a race. */
    let race: Problem | undefined;
    let [tries, pause] = [0, 0];
    for (let job: RunningJob | Error = first; ; job = await this.hooks.start().catch((error: Error) => error)) {
      const { answered } = this.calls;
      this.servingSince = undefined;
      let outcome = job instanceof Error ? this.failedStart(job) : await this.follow(job);
      tries = this.servingSince === undefined ? tries + 1 : 0;
      if (this.mayRestart && tries < MOST_TRIES) {
        const healthy = this.calls.answered > answered || performance.now() - (this.servingSince ?? NaN) > HEALTHY_MS;
        pause = healthy ? 0 : Math.min(2 * pause || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        if (outcome.raced) race ??= outcome.problem;
        this.calls.failCurrent(interruption(outcome));
        await this.hooks.restarting(outcome);
        await this.pause(pause);
        if (this.exitCode === undefined) continue;
        outcome = { exitCode: this.exitCode, results: outcome.results };
      } else if (this.settings.restart && !this.calls.closed) {
        // The launcher may have ended the job while its images were ending for a restart.
        outcome = { ...outcome, exitCode: this.exitCode ?? outcome.exitCode };
      }
      return race === undefined ? outcome : withEarlierRace(outcome, race);
    }
  }

  private async follow(job: RunningJob): Promise<Outcome> {
    const { calls } = this;
    let deadline: ReturnType<typeof setTimeout> | undefined;
    const onBroken = (cause?: CallFailure): void => {
      this.withdraw(job, cause === undefined || this.mayRestart);
      if (cause === undefined) return;
      const end = (): void => job.abort(1, cause.thrown.text);
      const served = this.servingSince !== undefined;
      if (this.mayRestart) {
        calls.failCurrent(errorOf(cause));
        if (served) end();
        else deadline = setTimeout(end, SURVIVORS_MS);
      } else if (!calls.closed) {
        calls.refuse(() => errorOf(cause));
        this.neverReady(
          new CoarrayError("JOB_ENDED", `ready: ${cause.thrown.text}, so the job cannot serve (JOB_ENDED)`),
        );
        if (!served) return;
        deadline = setTimeout(end, SURVIVORS_MS);
        void job.recovered().then(() => clearTimeout(deadline));
      }
    };
    this.job = job;
    this.endCurrent = job.abort;
    if (this.exitCode !== undefined) job.abort(this.exitCode);
    for (const input of this.inputs.splice(0)) job.input(...input);
    void job.serving().then(() => this.onServing(job));
    void job.broken().then(onBroken);
    try {
      return await job.done;
    } finally {
      clearTimeout(deadline);
      this.withdraw(job, true);
      this.endCurrent = undefined;
    }
  }

  private onServing(job: RunningJob): void {
    if (this.job !== job) return;
    this.servingSince = performance.now();
    this.settleReady?.resolve();
    this.settleReady = undefined;
    this.calls.attach(job);
  }

  /** The images of `job` take no more calls; and if they are `ending`, no more input. */
  private withdraw(job: RunningJob, ending: boolean): void {
    if (this.job !== job) return;
    if (ending) this.job = undefined;
    this.calls.detach();
    this.renewReady();
  }

  private failedStart({ message: text }: Error): Outcome {
    const results = new Array(this.settings.images).fill(undefined);
    return { exitCode: this.exitCode ?? 1, results, problem: { kind: "abort", image: 0, text } };
  }

  private pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.exitCode === undefined ? milliseconds : 0);
      this.endPause = () => (clearTimeout(timer), resolve());
    });
  }

  private renewReady(): void {
    if (this.settleReady !== undefined) return;
    this.ready = new Promise((resolve, reject) => (this.settleReady = { resolve, reject }));
    // A launcher need not look at it.
    this.ready.catch(() => undefined);
  }

  /** `settleReady` stays, so that no new promise replaces the rejected one. */
  private neverReady(error: unknown): void {
    this.renewReady();
    this.settleReady!.reject(error);
  }
}

/** The error of a call whose images ended under it, and are started again. */
function interruption({ exitCode, problem }: Outcome): Error {
  const code = exitCode === 0 ? "STOPPED_IMAGE" : "FAILED_IMAGE";
  const report = problem === undefined ? "" : `\n${problem.text}`;
  const message = `call: the images have ended with exit code ${exitCode}, and start afresh (${code})${report}`;
  return new CoarrayError(code, message, problem?.image);
}

/** A race fails the job, even if a restart came after it. Its report has been printed. */
function withEarlierRace(outcome: Outcome, race: Problem): Outcome {
  const { exitCode, problem, unsaid = problem?.text } = outcome;
  const reminder = "the check found a fault before a restart: see above";
  return {
    ...outcome,
    exitCode: exitCode || 1,
    problem: inSequence(problem, race),
    unsaid: unsaid === undefined ? reminder : `${unsaid}\n${reminder}`,
  };
}
