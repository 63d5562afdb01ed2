// `launch`, for Node and for a page.

import { Placement } from "../../transport/memory/placement.js";
import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { deserialize, serialize } from "../base/serialize.js";
import { CallQueue } from "./call-queue.js";
import { linePrinter, type Printer } from "./lines.js";
import type { RunningJob } from "./membership.js";
import type { Plan } from "./messages.js";
import { checkOptions, invalid, MAX_DEPTH, TERMINATED, type CallableJob, type LaunchOptions } from "./options.js";

export interface Platform {
  readonly cores: number;
  /** The URL of the program that the caller has named. */
  locate(program: unknown): string;
  /** The heap that the program at `url` asks for, if it does. */
  heapOf?(url: string): number | undefined;
  /** For output that no `onOutput` takes. `onBroken` hears that it can write no more. */
  createPrinter(images: number, onBroken: () => void): Printer;
  /** Resolves once all the job's processes have joined. */
  start(plan: Plan, printer: Printer): Promise<RunningJob>;
}

export async function launch(platform: Platform, program: unknown, options: LaunchOptions = {}): Promise<CallableJob> {
  const { images, processes, transport, args, heap, check, env, signal, onOutput } = checkOptions(
    options,
    platform.cores,
  );
  const spec = { program: platform.locate(program), args, heap, env, results: true, observe: { check }, transport };
  if (options.heap === undefined) spec.heap = platform.heapOf?.(spec.program) ?? heap;

  // An error in the caller's handler ends the job, and is what `done` rejects with.
  let mishap: { error: unknown } | undefined;
  const onLine: typeof onOutput = (...line) => {
    try {
      if (mishap === undefined) onOutput!(...line);
    } catch (error) {
      mishap = { error };
      void starting.then((job) => job.abort(1));
    }
  };
  const standard = platform.createPrinter(images, () => void starting.then((job) => job.abort(1)));
  const printer = onOutput ? linePrinter(onLine, (text) => standard.say(text)) : standard;
  const starting = platform.start({ spec, starts: Placement.even(images, processes).starts }, printer);
  const job = await starting;

  const terminate = (): void => job.abort(TERMINATED);
  if (signal?.aborted) terminate();
  signal?.addEventListener("abort", terminate);

  const done = job.done.then(async ({ exitCode, results: exports, problem, unsaid }) => {
    signal?.removeEventListener("abort", terminate);
    await Promise.all([printer.end(exitCode !== 0), standard.end()]);
    if (problem !== undefined) await printer.say(unsaid ?? problem.text, problem.image);
    if (mishap !== undefined) throw mishap.error;
    const results = exports.map((bytes) => bytes && deserialize(bytes));
    return problem === undefined ? { exitCode, results } : { exitCode, results, error: problem.text };
  });
  const calls = new CallQueue(job, done);
  const close = (): typeof done => (calls.close(), done);
  return {
    done,
    call: (input, options) => calls.call(input, options) as Promise<never[]>,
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
