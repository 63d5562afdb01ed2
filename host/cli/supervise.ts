import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { Coordinator, CoordinatorHooks } from "../job/coordinator.js";
import { exitCodeOf } from "../job/reports.js";
import type { OwnJob } from "../node/job.js";
import { Printer } from "../node/printer.js";
import { nameFile } from "../node/stacks.js";
import type { Tracing } from "./tracing.js";

/** As `timeout(1)` exits. */
const TIMED_OUT = 124;
/** How long an interrupted job waits for a reader to take its output. */
const LAST_WORDS_MS = 1000;

export interface Supervision {
  readonly images: number;
  readonly tag: boolean;
  /** Milliseconds. */
  readonly timeout?: number;
  /** Whether each process has a log of its own, and so should say why a job could not start. */
  readonly tellAll?: boolean;
  /** Called only in the process that supervises. */
  readonly startTracing?: () => Tracing;
}

/** Runs a job on behalf of the user of a terminal: output, signals and the time limit. Resolves to the exit code. */
export async function supervise(
  start: (hooks: CoordinatorHooks) => Promise<OwnJob>,
  { images, tag, timeout, tellAll, startTracing }: Supervision,
): Promise<number> {
  const printer = new Printer(images, tag, (error) => {
    if (error.code === "EPIPE") coordinator.abort(signalled("SIGPIPE"));
    else coordinator.abort(1, `coarray: cannot write the job's output: ${error.message}`);
  });
  const tracing = startTracing?.();
  const job = await start({
    output: (chunks) => printer.print(chunks),
    note: (text) => void printer.say(text),
    report: (image, report) => tracing?.take(image, report),
    nameFile,
  });
  const coordinator: Coordinator = job.roster.coordinator;

  const impatience = new Promise<void>((resolve) => {
    const interrupt = (exitCode: number, text?: string): void => {
      coordinator.abort(exitCode, text);
      resolve(coordinator.done.then(() => delay(LAST_WORDS_MS)));
    };
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.on(signal, () => interrupt(signalled(signal)));
    }
    if (timeout === undefined) return;
    setTimeout(async () => {
      interrupt(TIMED_OUT, `timeout: the job has run for ${timeout / 1000} s\n${await coordinator.describe()}`);
    }, timeout);
  });
  process.on("SIGQUIT", async () => printer.say(`what the images are doing:\n${await coordinator.describe()}`));

  try {
    await Promise.race([job.roster.started, coordinator.done]);
  } catch (error) {
    const { message } = error as Error;
    await printer.say(`coarray: ${message}`);
    await job.close(1, tellAll ? message : undefined);
    return 1;
  }
  const { exitCode, problem } = await coordinator.done;
  const lastWords = [...(problem ? [problem.text] : []), ...(tracing?.finish() ?? [])].join("\n");
  // Before the other processes exit, for a launcher answers a failure by killing this one.
  await Promise.race([printer.end().then(() => (lastWords === "" ? undefined : printer.say(lastWords))), impatience]);
  await job.close(exitCodeOf(exitCode));
  return exitCodeOf(exitCode);
}

function signalled(signal: keyof typeof constants.signals): number {
  return 128 + constants.signals[signal];
}
