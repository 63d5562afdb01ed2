// `coarray run`: reads the flags, chooses how the processes start, and leaves the running job to supervise.ts.
import { startOnThisHost } from "../node/launch.js";
import { parseDuration, parseFlags, UsageError } from "./command.js";
import { compileFirst } from "./compile-first.js";
import { FLAGS, HELP, networkOf, planOf, type Values } from "./run-options.js";
import { supervise } from "./supervise.js";

export { exitProcess } from "../node/process.js";

export async function run(args: string[]): Promise<number> {
  const token = process.env.COARRAY_TOKEN;
  // The secret is kept from the program and its children, whether or not this job needs it.
  delete process.env.COARRAY_TOKEN;
  const { values, operands } = parseFlags(args, FLAGS, true, HELP);
  if (operands.length > 0) operands[0] = await compileFirst(operands[0], values.check);
  const network = networkOf(values);
  const timeout = parseDuration("--timeout", values.timeout);
  const cluster = mayBeOneOfSeveral(values) ? await import("./run-cluster.js") : undefined;
  const own = await cluster?.findRank(values);
  // A launcher's only process, such as an interactive shell's, may still start processes of its own.
  const plan = planOf(values, operands, own?.size === 1 && values.procs !== undefined ? undefined : own?.size);
  const run = { values, program: operands[0], plan, network, timeout };
  if (own !== undefined && own.size > 1) {
    if (values.tabs !== undefined) throw new UsageError("--tabs is for a job that no launcher has started");
    return cluster!.runInCluster(run, own, token);
  }
  if (values.tabs === undefined) return supervise(run, (job) => startOnThisHost(job, plan, network));
  const { startWithTabs } = await import("./run-tabs.js");
  return supervise(run, (job) => startWithTabs(job, run), { heartbeats: true });
}

/** A cheap test, so that a plain run need not load the network's code. */
function mayBeOneOfSeveral({ rank, size, address }: Values): boolean {
  const launched = Object.keys(process.env).some((name) => /^(PMI|OMPI|SLURM)_/.test(name));
  return launched || (rank ?? size ?? address) !== undefined;
}
