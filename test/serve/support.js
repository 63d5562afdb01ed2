import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { launch } from "../../dist/index.js";
import { program } from "../job/support.js";

/** Launches `program(body)` for the length of a test. The job's `lines` are what it has printed. */
export async function start(body, options) {
  const lines = [];
  const job = await launch(join(program(body), "main.ts"), {
    images: 2,
    onOutput: (_, line) => lines.push(line),
    ...options,
  });
  onTestFinished(() => job.terminate());
  return Object.assign(job, { lines });
}

export const serving = (handler, options) =>
  start(`await coarray.serve(${handler}); export default "closed";`, options);

export const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

/** Calls pass through a process's own board, through one that the caller shares, and through sockets. */
export const PLACEMENTS = [{}, { processes: 2, transport: "shared" }, { processes: 2, transport: "websocket" }];
