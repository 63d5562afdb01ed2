import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { Membership } from "../job/membership.js";
import type { JobPlan } from "../job/messages.js";
import { exitCodeOf } from "../job/reports.js";
import { StreamPrinter } from "../node/printer.js";
import type { NetworkSettings, NodeSpec } from "../node/spec.js";
import { nameFile, readSource } from "../node/stacks.js";
import type { Values } from "./run-options.js";

/** The exit code of `timeout(1)`. */
const TIMED_OUT = 124;
/** How long an interrupted job waits for a reader to take its output. */
const LAST_WORDS_MS = 1000;

/** What `coarray run` was asked to do. */
export interface RunRequest {
  readonly values: Values;
  /** The program's name, as the user typed it. */
  readonly program: string;
  readonly plan: JobPlan<NodeSpec>;
  readonly network: NetworkSettings;
  /** Milliseconds. */
  readonly timeout?: number;
}

interface Supervision {
  /** Whether other processes count on heartbeats from this thread. */
  readonly heartbeats?: boolean;
  /** Whether each process has a log of its own, and so should say why a job could not start. */
  readonly tellAll?: boolean;
}

/**
 * Coordinates a job for the user of a terminal: output, signals and the time limit. `start` starts its processes, or
 * lets them join. Resolves to the exit code.
 */
export async function supervise(
  { values, program, plan, network, timeout }: RunRequest,
  start: (job: Membership) => Promise<void>,
  { heartbeats, tellAll }: Supervision = {},
): Promise<number> {
  const images = plan.starts.at(-1)!;
  const offload = heartbeats ? await import("../node/offload.js") : undefined;
  let writeFailure: { exitCode: number; text?: string } | undefined;
  const onBroken = ({ code, message }: NodeJS.ErrnoException): void => {
    const text = `coarray: cannot write the job's output: ${message}`;
    writeFailure ??= code === "EPIPE" ? { exitCode: signalled("SIGPIPE") } : { exitCode: 1, text };
    coordinator.abort(writeFailure.exitCode, writeFailure.text);
  };
  const printer = new StreamPrinter(images, values.tag ?? false, onBroken, offload?.writeInBackground);
  const { Tracing } = plan.spec.observe?.trace ? await import("../node/tracing.js") : {};
  const tracing = Tracing && new Tracing(images, program, values.trace, values.stats ?? false, "--trace");
  const races = values.check ? offload?.analyseRacesInBackground(images) : undefined;
  const { grace = 0 } = plan.spec;
  const stopping = (): void => expire(grace, signalled("SIGTERM"), `SIGTERM: the grace of ${grace / 1000} s is over`);
  const job = new Membership(plan.starts, {
    printer,
    nameFile,
    readSource,
    races,
    report: tracing?.take.bind(tracing),
    stopping,
  });
  const { coordinator } = job;

  let interrupt!: (exitCode: number, text?: string) => void;
  /** Resolves to the exit code of an interruption, once the reader of the output has had its time. */
  const impatience = new Promise<number>((resolve) => {
    interrupt = (exitCode, text) => {
      coordinator.abort(exitCode, text);
      resolve(coordinator.done.then(() => delay(LAST_WORDS_MS, exitCode)));
    };
  });
  const expire = (milliseconds: number, exitCode: number, text: string): void => {
    setTimeout(async () => interrupt(exitCode, `${text}\n${await describe()}`), milliseconds);
  };
  const describe = async (): Promise<string> =>
    job.absence === undefined ? coordinator.describe() : `  no image has begun: ${job.absence}`;
  /** The user of the terminal knows of a signal, and those of tabs do not. */
  let interruption: string | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      if (signal === "SIGTERM" && grace > 0) return coordinator.requestStop();
      interruption ??= `the job was interrupted by ${signal === "SIGINT" ? "Ctrl-C (SIGINT)" : signal}`;
      interrupt(signalled(signal));
    });
  }
  if (timeout !== undefined) expire(timeout, TIMED_OUT, `timeout: the job has run for ${timeout / 1000} s`);
  process.on("SIGQUIT", async () => printer.say(`what the images are doing:\n${await describe()}`));

  await start(job);
  const obstacle = await job.gather(network.patience);
  if (obstacle instanceof Error) {
    await printer.say(`coarray: ${obstacle.message}`);
    await job.close(1, tellAll ? obstacle.message : undefined, obstacle.message);
    return 1;
  }
  const { exitCode, problem, unsaid } = await coordinator.done;
  const notes = (await tracing?.finish(job.domains?.describe())) ?? [];
  const lastWords = [...(problem ? [unsaid ?? problem.text] : []), ...notes].join("\n");
  // A job that ended well has failed all the same if the last of its output is lost.
  const printed = printer.end(exitCode !== 0).then(async () => {
    if (lastWords !== "") await printer.say(lastWords);
    if (exitCode === 0 && writeFailure?.text !== undefined) await printer.say(writeFailure.text);
    return writeFailure?.exitCode ?? 0;
  });
  // Print before the others exit: a launcher that sees one fail kills this process.
  const codeOfOutput = await Promise.race([printed, impatience]);
  const status = exitCodeOf(exitCode || codeOfOutput);
  await job.close(status, undefined, problem?.text ?? interruption);
  return status;
}

function signalled(signal: keyof typeof constants.signals): number {
  return 128 + constants.signals[signal];
}
