import { startJob } from "../node/job.js";
import { parseDuration, parseFlags, parseInteger, UsageError } from "./command.js";
import { FLAGS, HELP, networkOf, planOf, tabsOf, type Values } from "./run-options.js";
import { supervise } from "./supervise.js";
import { Tracing } from "./tracing.js";

export async function run(args: string[]): Promise<number> {
  const { values, operands } = parseFlags(args, FLAGS, true);
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const network = networkOf(values);
  const timeout = values.timeout === undefined ? undefined : parseDuration("--timeout", values.timeout);
  const seat = mayBeOneOfSeveral(values) ? await (await import("./run-cluster.js")).findSeat(values) : undefined;
  // A launcher's only process, such as an interactive shell's, may still start processes of its own.
  const plan = planOf(values, operands, seat?.size === 1 && values.procs !== undefined ? undefined : seat?.size);
  const images = plan.starts.at(-1)!;
  const startTracing = plan.spec.observe?.trace
    ? () => new Tracing(images, operands[0], values.trace, values.stats ?? false)
    : undefined;
  const supervision = { images, tag: values.tag ?? false, timeout, startTracing };
  if (values.tabs !== undefined) {
    if (seat !== undefined && seat.size > 1) throw new UsageError("--tabs is for a job that no launcher has started");
    const port = values.port === undefined ? undefined : parseInteger("--port", values.port, 0, 65535);
    const { startWithTabs } = await import("./run-tabs.js");
    return supervise((hooks) => startWithTabs(plan, hooks, network, tabsOf(values), port), supervision);
  }
  return seat === undefined || seat.size === 1
    ? supervise((hooks) => startJob(plan, hooks, network), supervision)
    : (await import("./run-cluster.js")).runInCluster(values, plan, network, seat, supervision);
}

/** A first look, which spares a plain run the loading of the network's code. */
function mayBeOneOfSeveral({ rank, size, address }: Values): boolean {
  const launched = Object.keys(process.env).some((name) => /^(PMI|OMPI|SLURM)_/.test(name));
  return launched || (rank ?? size ?? address) !== undefined;
}
