import { exitProcess } from "../node/exit.js";
import { startJob } from "../node/job.js";
import { parseDuration, parseFlags } from "./command.js";
import { FLAGS, HELP, networkOf, planOf } from "./run-options.js";
import { supervise } from "./supervise.js";

export async function run(args: string[]): Promise<number> {
  const { values, operands } = parseFlags(args, FLAGS, true);
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const network = networkOf(values);
  const timeout = values.timeout === undefined ? undefined : parseDuration("--timeout", values.timeout);
  const plan = planOf(values, operands);
  const supervision = { images: plan.starts.at(-1)!, tag: values.tag ?? false, timeout };
  return exitProcess(await supervise((hooks) => startJob(plan, hooks, network), supervision));
}
