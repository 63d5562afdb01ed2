import { availableParallelism } from "node:os";
import { Placement } from "../../transport/memory/placement.js";
import { packInput } from "../job/input.js";
import { textLines } from "../job/lines.js";
import type { Chunk } from "../job/messages.js";
import { checkOptions, TERMINATED, type Job, type JobResult, type LaunchOptions } from "../job/options.js";
import { startJob } from "./job.js";
import { Printer } from "./printer.js";
import { locateProgram } from "./program.js";
import { DEFAULT_NETWORK } from "./spec.js";
import { nameFile } from "./stacks.js";

export async function launch(program: string | URL, options: LaunchOptions = {}): Promise<Job> {
  const { images, processes, args, heap, check } = checkOptions(options, availableParallelism());
  const spec = {
    program: locateProgram(program),
    args,
    heap,
    observe: { check },
    results: true,
    input: false,
    terminals: {},
  };
  const plan = { spec, starts: Placement.even(images, processes).starts };
  const { onOutput } = options;

  // An error in the caller's handler ends the job, and is what `done` rejects with.
  let mishap: { error: unknown } | undefined;
  const lines =
    onOutput &&
    textLines((...line) => {
      try {
        if (mishap === undefined) onOutput(...line);
      } catch (error) {
        mishap = { error };
        coordinator.abort(1);
      }
    });
  const printer = new Printer(images, false, () => coordinator.abort(1));
  const output = (chunks: readonly Chunk[]): Promise<void> | void =>
    lines ? chunks.forEach((chunk) => lines.add(chunk)) : printer.print(chunks);
  const note = (text: string): void => void printer.say(text);

  const job = await startJob(plan, { output, note, nameFile }, DEFAULT_NETWORK);
  const { coordinator } = job.roster;
  await job.roster.started.catch(async (error: Error) => {
    await job.close(1);
    throw error;
  });

  const done = coordinator.done.then(async ({ exitCode, results, problem }): Promise<JobResult> => {
    await Promise.all([job.close(exitCode), printer.end()]);
    if (processes === 1) inviteCollection();
    lines?.flush();
    if (problem !== undefined) {
      if (lines) lines.add({ image: problem.image, stream: "stderr", bytes: Buffer.from(`${problem.text}\n`) });
      else await printer.say(problem.text);
    }
    if (mishap !== undefined) throw mishap.error;
    return problem === undefined ? { exitCode, results } : { exitCode, results, error: problem.text };
  });
  return {
    done,
    send: (value, image) => coordinator.input(packInput(value, image, images)),
    async terminate() {
      coordinator.abort(TERMINATED);
      await done.catch(() => undefined);
    },
  };
}

/**
 * V8 does not count shared memory, so a caller that allocates little would keep the heaps of all its finished jobs.
 * It does count this buffer, which is never touched and so costs no RAM.
 */
function inviteCollection(): void {
  void new ArrayBuffer(2 ** 27);
}
