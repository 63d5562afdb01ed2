// `launch`, for Node and for a page.

import { Placement } from "../../transport/memory/placement.js";
import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { deserialize, serialize } from "../base/serialize.js";
import { MAX_DEPTH } from "../serve/parcels.js";
import { linePrinter, type Printer } from "./lines.js";
import type { JobPlan } from "./messages.js";
import { checkCallOptions, checkLaunchOptions, invalid, TERMINATED } from "./options.js";
import type { CallableJob, JobResult, LaunchOptions, ToolOptions } from "./options.js";
import type { Outcome } from "./reports.js";
import type { RunningJob } from "./running-job.js";
import { Supervisor } from "./supervisor.js";

export interface JobStarter {
  /** Resolves once all the job's processes have joined. It is called again for each restart. */
  start(plan: JobPlan, printer: Printer): Promise<RunningJob>;
  /** Called once, when the job is over. Gives what its tools have to say. */
  finish?(): Promise<string[]>;
}

export interface Platform extends JobStarter {
  readonly cores: number;
  /** The URL of the program that the caller has named. */
  locate(program: unknown): string;
  /** The heap of the program at `url`, where the caller gives none. */
  defaultHeap?(url: string, images: number): number;
  /** For output that no `onOutput` takes. `onBroken` hears that it can write no more. */
  createPrinter(images: number, onBroken: () => void): Printer;
  /** Present where the command line's tools are. */
  withTools?(tools: ToolOptions, plan: JobPlan): Promise<JobStarter>;
}

export async function launch(platform: Platform, program: unknown, options: LaunchOptions = {}): Promise<CallableJob> {
  const settings = checkLaunchOptions(options, platform.cores);
  const { images, processes, transport, args, heap, check, env, signal, onOutput, tools } = settings;
  const spec = { program: platform.locate(program), args, heap, env, results: true, observe: { check }, transport };
  if (options.heap === undefined) spec.heap = platform.defaultHeap?.(spec.program, images) ?? heap;
  const plan = { spec: { ...spec, heapSetting: "the heap option" }, starts: Placement.even(images, processes).starts };
  const [tool] = Object.entries(tools).find(([, value]) => value !== undefined && value !== false) ?? [];
  const starter = tool === undefined ? platform : await platform.withTools?.(tools, plan);
  if (starter === undefined) throw invalid(`launch: ${tool} needs Node, and this is a page`);

  const fail = (): void => void starting.then((job) => job.abort(1));
  // An error in the caller's handler ends the job, and is what `done` rejects with.
  let mishap: { error: unknown } | undefined;
  const onLine: typeof onOutput = (...line) => {
    try {
      if (mishap === undefined) onOutput!(...line);
    } catch (error) {
      mishap = { error };
      fail();
    }
  };
  // A write may fail after the images have ended, when there is nothing left to abort.
  let outputLost = false;
  const standard = platform.createPrinter(images, () => ((outputLost = true), fail()));
  const printer = onOutput ? linePrinter(onLine, (text) => standard.say(text)) : standard;
  const printEnd = async ({ exitCode, problem, unsaid }: Outcome): Promise<void> => {
    await Promise.all([printer.end(exitCode !== 0), standard.end()]);
    if (problem !== undefined) await printer.say(unsaid ?? problem.text, problem.image);
  };
  const start = (): Promise<RunningJob> => starter.start(plan, printer);
  const restarting = async (outcome: Outcome): Promise<void> => {
    await printEnd(outcome);
    await printer.say(`the images have ended with exit code ${outcome.exitCode}, and start afresh`, 0);
  };
  const starting = start().then((first) => new Supervisor(first, settings, { start, restarting }));
  const job = await starting.catch(async (error) => (await starter.finish?.(), Promise.reject(error)));

  const terminate = (): void => job.abort(TERMINATED);
  if (signal?.aborted) terminate();
  signal?.addEventListener("abort", terminate);

  const done = job.done.then(async (outcome): Promise<JobResult> => {
    signal?.removeEventListener("abort", terminate);
    await printEnd(outcome);
    for (const note of (await starter.finish?.()) ?? []) await printer.say(note, 0);
    if (mishap !== undefined) throw mishap.error;
    const { problem } = outcome;
    const exitCode = outcome.exitCode || Number(outputLost);
    const results = outcome.results.map((bytes) => bytes && deserialize(bytes));
    return problem === undefined ? { exitCode, results } : { exitCode, results, error: problem.text };
  });
  done.then(
    (result) => job.refuse((call) => endedError(call, result)),
    (error) => job.refuse(() => error),
  );
  const close = (): typeof done => (job.calls.close(), done);
  return {
    done,
    get ready() {
      return job.ready;
    },
    get pending() {
      return job.calls.length;
    },
    call(input, options) {
      try {
        return job.calls.call(input, checkCallOptions(options)) as Promise<never[]>;
      } catch (error) {
        return Promise.reject(error);
      }
    },
    close,
    [Symbol.asyncDispose]: async () => void (await close()),
    send(value, image) {
      if (value === undefined) throw invalid("send: undefined cannot be sent, since takeInput gives it for no input");
      if (image !== undefined && !(Number.isInteger(image) && image >= 0 && image < images)) {
        throw new CoarrayError(
          "INVALID_IMAGE",
          `send: there is no image ${String(image)} in a job of ${images}`,
          image,
        );
      }
      begin("send");
      job.input(image === undefined ? [...Array(images).keys()] : [image], serialize(value, MAX_DEPTH));
    },
    async terminate() {
      terminate();
      await done.catch(() => undefined);
    },
  };
}

function endedError(call: string, { exitCode, error }: JobResult): Error {
  const report = error ? `\n${error}` : "";
  return new CoarrayError("JOB_ENDED", `${call}: the job has ended with exit code ${exitCode} (JOB_ENDED)${report}`);
}
