import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { Membership } from "../job/membership.js";
import type { JobPlan } from "../job/messages.js";
import { resolutionFlags } from "./flags.js";
import { ownFile } from "./installation.js";
import type { ProcessListener } from "./listener.js";
import { checkRuntime } from "./runtime.js";
import { CallersBoard, DOORBELL_DESCRIPTOR } from "./shared-board.js";
import type { NodeSpec } from "./spec.js";

export { ProcessListener } from "./listener.js";

/** What a child is told, over a pipe: a command line or an environment would show the secret. */
export interface Orders extends Pick<ProcessListener, "address" | "secret" | "network"> {
  readonly plan: JobPlan<NodeSpec>;
  readonly rank: number;
}

/** The flags of this process that its images would have had as threads, and that a child is therefore given. */
const ENGINE_FLAG = /^--(max[-_](old|semi)|stack[-_]|expose[-_]gc|perf[-_]|(no-|disable-)?wasm)/;

/** Starts the processes from `first` up to `end`, which join at `listener`. */
export function startChildren(
  job: Membership,
  plan: JobPlan<NodeSpec>,
  listener: ProcessListener,
  first: number,
  end: number,
) {
  checkRuntime(plan);
  const { address, secret, network } = listener;
  const script = fileURLToPath(ownFile("child.js"));
  const flags = [...process.execArgv.filter((flag) => ENGINE_FLAG.test(flag)), ...resolutionFlags()];
  const mayShare = plan.spec.results && plan.spec.transport !== "websocket";
  const board = (job.board = mayShare ? CallersBoard.create(job.placement.images) : undefined);
  if (board !== undefined) job.cleanups.push(() => board.close());
  const inherited = board === undefined ? [] : [board.descriptor, "pipe" as const];
  for (let rank = first; rank < end; rank++) {
    const child = spawn(process.execPath, [...flags, script], {
      stdio: [rank === 0 && plan.spec.input ? "inherit" : "ignore", "inherit", "inherit", "ipc", ...inherited],
    });
    // A child that could not be started may have no pipes.
    const doorbell = child.stdio?.at(DOORBELL_DESCRIPTOR) as Readable | null | undefined;
    if (doorbell) board!.listenTo(doorbell);
    const ended = new Promise<string>((resolve) => {
      child.on("error", (error) => child.pid === undefined && resolve(`could not be started: ${error.message}`));
      child.on("exit", (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
    });
    // A child that is gone already is dealt with through `ended`.
    child.send?.({ plan, rank, address, secret, network } satisfies Orders, () => undefined);
    job.adopt(rank, { ended, kill: () => child.kill("SIGKILL") });
  }
}
