// Builds that take long enough to need a progress bar, and a lock: `make -j` starts many compilations at once.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { cached, entryOf, type Inputs } from "../cache.js";

/** A lock that its holder has not touched for this long is that of a build that was killed. */
const STALE_MS = 10_000;

export type BuildStep = () => Promise<unknown>;

/** The steps of a build into `folder`, in stages. Those of one stage may run at once. */
export type BuildPlan = (folder: string) => Promise<BuildStep[][]> | BuildStep[][];

export const filesIn = (folder: string): string[] =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));

export function makeFolders(parent: string, ...names: string[]): string[] {
  const folders = names.map((name) => join(parent, name));
  for (const folder of folders) mkdirSync(folder);
  return folders;
}

export const contentsOf = (...folders: string[]): Buffer[] =>
  folders.flatMap(filesIn).map((file) => readFileSync(file));

export async function execute(cwd: string, program: string, args: readonly string[], env = {}): Promise<string> {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: Infinity };
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Error(`${program} failed in ${cwd}:\n${stderr?.trimEnd() || message}`, { cause: error });
  }
}

/** What `builtOnce` gives, which exists once that has run. */
export const readyFolder = (name: string, inputs: Inputs): string => join(entryOf(name, inputs), "ready");

/** The folder that `plan` has filled, in this process or another. It appears whole or not at all. */
export async function builtOnce(name: string, inputs: Inputs, plan: BuildPlan, again = false): Promise<string> {
  const entry = cached(name, inputs, () => undefined);
  const ready = join(entry, "ready");
  const isReady = (): boolean => !again && existsSync(ready);
  if (isReady()) return ready;
  const release = await lock(entry, name);
  try {
    if (isReady()) return ready;
    console.error(`coarray: preparing ${name}, once, in ${entry}`);
    const work = mkdtempSync(join(entry, "work-"));
    await runStages(await plan(work));
    if (again) remove(ready);
    renameSync(work, ready);
    for (const left of filesIn(entry).filter((path) => path.startsWith(join(entry, "work-")))) remove(left);
    return ready;
  } catch (error) {
    // Two that find a stale lock at the same moment can both take it. The first to finish then wins.
    if (isReady()) return ready;
    throw error;
  } finally {
    await release().catch(() => undefined);
  }
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

async function lock(entry: string, name: string): Promise<() => Promise<void>> {
  const lockfile = await import("proper-lockfile");
  const options = { stale: STALE_MS, lockfilePath: join(entry, "lock"), onCompromised: () => undefined };
  for (let tries = 0; ; tries++) {
    try {
      return await lockfile.lock(entry, options);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      if (tries === 0) console.error(`coarray: waiting for another build of ${name}`);
      await sleep(100 + 200 * Math.random());
    }
  }
}

async function runStages(stages: BuildStep[][]): Promise<void> {
  const { SingleBar } = (await import("cli-progress")).default;
  const bar = new SingleBar({
    format: "  [{bar}] {percentage}%  {duration_formatted}",
    clearOnComplete: true,
    // `coarray serve` reads the bar from a pipe, and shows it in its page.
    noTTYOutput: process.env.COARRAY_PROGRESS === "1",
  });
  bar.start(stages.flat().length, 0);
  try {
    for (const waiting of stages) {
      const work = async (): Promise<void> => {
        for (let step; (step = waiting.shift()); bar.increment()) {
          await step().catch((error: unknown) => {
            waiting.length = 0;
            throw error;
          });
        }
      };
      await Promise.all(Array.from({ length: availableParallelism() }, work));
    }
  } finally {
    bar.stop();
  }
}
