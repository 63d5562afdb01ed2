import { onTestFinished } from "vitest";
import { startJob } from "../support/cli.js";

/** Runs a program inside a test, and gives its exit code and the lines that it printed. */
export async function run(program, placement, args = []) {
  const lines = [];
  const job = startJob(program, placement, args, (line) => lines.push(line));
  onTestFinished(job.terminate);
  return { exitCode: (await job.done).exitCode, lines };
}
