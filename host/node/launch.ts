// Node as a platform for `launch`.

import type { CoordinatorHooks } from "../job/coordinator.js";
import { launch, type Platform } from "../job/launch.js";
import { Membership } from "../job/membership.js";
import type { JobPlan } from "../job/messages.js";
import { parseTransport } from "../job/options.js";
import { loopback } from "./addresses.js";
import { usableCores } from "./cores.js";
import { defaultHeap } from "./default-heap.js";
import { checkNotBundled } from "./installation.js";
import { StreamPrinter } from "./printer.js";
import { prepareProcess } from "./process.js";
import { locateProgram } from "./program.js";
import { checkRuntime, RUNTIME } from "./runtime.js";
import { DEFAULT_NETWORK, profileFolder, type NetworkSettings, type NodeSpec } from "./spec.js";
import { nameFile, readSource } from "./stacks.js";
import { releaseTransformer } from "./transform.js";

const NODE: Platform = {
  cores: usableCores(),
  locate: locateProgram,
  defaultHeap,
  createPrinter: (images, onBroken) => new StreamPrinter(images, false, onBroken),
  start: async (plan, printer) => (await open(plan, { printer })).running,
  async withTools({ stats = false, trace, cpuProfDir, inspect }, { spec, starts }) {
    const profiles = cpuProfDir === undefined ? undefined : profileFolder("launch: cpuProfDir", cpuProfDir);
    const debugged = inspect === undefined ? undefined : { image: inspect, port: await debugPort() };
    const { Tracing } = stats || trace !== undefined ? await import("./tracing.js") : {};
    const tracing = Tracing && new Tracing(starts.at(-1)!, nameFile(spec.program), trace, stats, "the option trace");
    const tools = { profiles, inspect: debugged, observe: { ...spec.observe, trace: tracing !== undefined } };
    let transport: string | undefined;
    return {
      async start(plan, printer) {
        const { job, running } = await open(plan, { printer, report: tracing?.take.bind(tracing) }, tools);
        transport = job.domains?.describe();
        return running;
      },
      finish: async () => (await tracing?.finish(transport)) ?? [],
    };
  },
};

/** Node's own `--inspect-port`; or any free one, if this process's debugger has that. */
async function debugPort(): Promise<number> {
  return RUNTIME === "Node" && (await import("node:inspector")).url() ? 0 : process.debugPort;
}

/** One start of a launched job's images. */
async function open({ spec, starts }: JobPlan, hooks: Omit<CoordinatorHooks, "nameFile">, tools?: Partial<NodeSpec>) {
  checkNotBundled();
  const transport = spec.transport ?? parseTransport("COARRAY_TRANSPORT", process.env.COARRAY_TRANSPORT || "auto");
  const job = new Membership(starts, { ...hooks, nameFile, readSource });
  const embedded = starts.length === 2;
  const plan = { spec: { ...spec, ...tools, transport, input: false, terminals: {}, embedded }, starts };
  await startOnThisHost(job, plan, DEFAULT_NETWORK).catch((error) => job.giveUp(error));
  const running = await job.run(DEFAULT_NETWORK.patience);
  // V8 does not count shared memory, so a caller that allocates little would keep the heaps of all its finished jobs.
  // It does count this buffer, which is never touched and so costs no RAM.
  if (embedded) void running.done.then(() => void new ArrayBuffer(2 ** 27));
  return { job, running };
}

export const launchInNode = launch.bind(undefined, NODE);

/** Starts the job's only process on this thread; or if it has several, each as a child. */
export async function startOnThisHost(
  job: Membership,
  plan: JobPlan<NodeSpec>,
  network: NetworkSettings,
): Promise<void> {
  checkRuntime(plan);
  job.cleanups.push(releaseTransformer);
  if (job.placement.processes === 1) return job.include(await prepareProcess(plan, 0));
  const { ProcessListener, startChildren } = await import("./children.js");
  const listener = await new ProcessListener(network).open({ host: loopback() }, job);
  startChildren(job, plan, listener, 0, job.placement.processes);
}
