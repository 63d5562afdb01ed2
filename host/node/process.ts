// Node as a platform for a process of a job: each image is a worker thread.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { Guest } from "../abi/load.js";
import type { FromImage, ImageStart, JobPlan } from "../job/messages.js";
import { Process, type Program } from "../job/process.js";
import { crashed, type ImageWorker } from "../job/progress-thread.js";
import { usableCores } from "./cores.js";
import { watching } from "./event-loop.js";
import { loaderFlags } from "./flags.js";
import { mapProfile, type MapNotice } from "./profiles.js";
import { isCompiled } from "./program.js";
import { readText } from "./resolve.js";
import { RUNTIME } from "./runtime.js";
import type { Booted, NodeSpec, NodeStart } from "./spec.js";
import { isTypeScript, transform, type TransformRequest } from "./transform.js";
import { exitAtOnce } from "./wasi.js";

/** A thread that is inside a system call cannot be ended, and is left behind after this long. */
const TERMINATE_MS = 400;
const OUT_OF_MEMORY = "out of JavaScript memory: raise the limit with NODE_OPTIONS=--max-old-space-size=MEGABYTES";

/** The workers that have not exited, and those that have yet to load the runtime. */
const live = new Set<Worker>();
const booting = new Set<Worker>();

export async function prepareProcess(plan: JobPlan<NodeSpec>, rank: number): Promise<Process<NodeSpec>> {
  const mayShare = plan.starts.length > 2 && plan.spec.transport !== "websocket";
  const files = mayShare ? await import("../../transport/shm/node-memory-file.js") : undefined;
  const sharing = files && { host: files.hostIdentity(), createFile: () => new files.OwnMemoryFile() };
  const { inheritBoard } = mayShare && plan.spec.results ? await import("./shared-board.js") : {};
  const platform = { cores: usableCores(), load: prepareProgram, startWorker, sharing, watching, inheritBoard };
  const own = new Process(plan, rank, platform);
  if (plan.spec.grace !== undefined) process.on("SIGTERM", () => own.hadSigterm());
  return own.prepare();
}

async function prepareProgram(spec: NodeSpec, images: number): Promise<Program> {
  const { program: url } = spec;
  if (isCompiled(url)) return (await import("./prepare-guest.js")).prepareGuest(spec, images);
  // Compiled while the workers start.
  if (isTypeScript(url)) void transform(url, readText(fileURLToPath(url), spec.pinned));
  return {};
}

/** Ends this process, even if an image is stuck in a system call such as a read of standard input. */
export async function exitProcess(code: number): Promise<never> {
  if (live.size > 0 && RUNTIME === "Node") {
    // The listeners remove temporary files, and `exitAtOnce` would not run them.
    process.emit("exit", code);
    exitAtOnce(code);
  }
  return process.exit(code);
}

/**
 * V8 frees dead arrays on a thread of its own, which gets no core while the images spin. The arrays that messages come
 * in then pile up, until every few hundred of them cost a full collection. The flag that prevents this waits for the
 * last worker, since a change of flags voids the compiled code that Node keeps for its own modules.
 */
function booted(worker: Worker): void {
  if (booting.delete(worker) && booting.size === 0 && RUNTIME === "Node") {
    setFlagsFromString("--no-concurrent-array-buffer-sweeping");
  }
}

function startWorker(start: ImageStart<NodeSpec>, onMessage: (message: FromImage) => void): ImageWorker {
  const { profiles } = start.spec;
  const profileName = `image-${start.image}.cpuprofile`;
  const profile = ["--cpu-prof", `--cpu-prof-dir=${profiles}`, `--cpu-prof-name=${profileName}`];
  const maps: MapNotice[] = [];
  const { port1: port, port2 } = new MessageChannel();
  const entry = new URL("./index.js", import.meta.url);
  const slots = new Set([start.processMemory.slots]);
  const worker = new Worker(entry, {
    workerData: {
      ...start,
      processMemory: { ...start.processMemory, slots: [] },
      slots,
      entry: entry.href,
      port: port2,
    } satisfies NodeStart,
    transferList: [port2],
    resourceLimits: { stackSizeMb: (start.shared as Guest | undefined)?.callStack },
    env: { ...process.env, ...start.spec.env },
    execArgv: [...loaderFlags(), ...(profiles === undefined ? [] : profile)],
  });
  live.add(worker);
  if (!start.spec.embedded) booting.add(worker);
  const receive = (message: FromImage | TransformRequest | MapNotice | Booted): void => {
    if (message.kind === "map") maps.push(message);
    else if (message.kind === "booted") booted(worker);
    else if (message.kind !== "transform") onMessage(message);
    else void transform(message.url, message.source).then((result) => message.replyTo.postMessage(result));
  };
  const drain = (): void => {
    for (let entry; (entry = receiveMessageOnPort(port)) !== undefined;) receive(entry.message);
    port.close();
  };
  let cause: string | undefined;
  let terminated: (() => void) | undefined;
  port.on("message", receive);
  worker.on("error", (error: NodeJS.ErrnoException) => {
    cause =
      error?.code === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY : `its thread crashed: ${error?.message ?? error}`;
  });
  worker.on("exit", (code) => {
    live.delete(worker);
    booted(worker);
    drain();
    if (profiles !== undefined) mapProfile(join(profiles, profileName), maps);
    if (terminated === undefined)
      onMessage(crashed(cause ?? `its thread ended with code ${code}, before the program did`));
    terminated?.();
  });
  const terminate = (): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(() => terminated!(), profiles === undefined ? TERMINATE_MS : 10 * TERMINATE_MS);
      terminated = () => {
        clearTimeout(timer);
        worker.unref();
        resolve(drain());
      };
      void worker.terminate();
    });
  return { post: (message) => port.postMessage(message), terminate };
}
