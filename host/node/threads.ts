import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { ImageWorker } from "../job/agent.js";
import type { FromImage } from "../job/messages.js";
import type { NodeStart } from "./spec.js";
import { transform, type TransformRequest } from "./transform.js";

/** A thread that is inside a system call cannot be ended, and is left behind after this long. */
const TERMINATE_MS = 400;
/** What the image's loader needs. */
const FLAGS = ["--experimental-vm-modules", "--experimental-import-meta-resolve"];

const stuck = new Set<Worker>();

/** Whether a thread was left behind. Node cannot exit in its usual way while one is. */
export function hasStuckThreads(): boolean {
  return stuck.size > 0;
}

export function startThread(
  start: Omit<NodeStart, "port">,
  onMessage: (message: FromImage) => void,
  onDeath: (cause: string) => void,
): ImageWorker {
  const { image, spec } = start;
  const { port1: port, port2 } = new MessageChannel();
  const profile =
    spec.profiles === undefined
      ? []
      : ["--cpu-prof", `--cpu-prof-dir=${spec.profiles}`, `--cpu-prof-name=image-${image}.cpuprofile`];
  const worker = new Worker(new URL("./worker.js", import.meta.url), {
    workerData: { ...start, port: port2 } satisfies NodeStart,
    transferList: [port2],
    execArgv: [...FLAGS, ...profile],
  });
  const receive = (message: FromImage | ({ kind: "transform" } & TransformRequest)): void => {
    if (message.kind !== "transform") return onMessage(message);
    void transform(message).then((result) => port.postMessage({ url: message.url, result }));
  };
  const drain = (): void => {
    for (let entry; (entry = receiveMessageOnPort(port)) !== undefined;) receive(entry.message);
    port.close();
  };
  let asked = false;
  let cause: string | undefined;
  port.on("message", receive);
  worker.on("error", (error: NodeJS.ErrnoException) => {
    cause =
      error.code === "ERR_WORKER_OUT_OF_MEMORY"
        ? "out of JavaScript memory: raise the limit with NODE_OPTIONS=--max-old-space-size=MEGABYTES"
        : `its thread crashed: ${error?.message ?? error}`;
  });
  const exited = new Promise<void>((resolve) =>
    worker.on("exit", (code) => {
      stuck.delete(worker);
      drain();
      if (!asked) onDeath(cause ?? `its thread ended with code ${code}, before the program did`);
      resolve();
    }),
  );
  return {
    terminate() {
      asked = true;
      void worker.terminate();
      return new Promise((resolve) => {
        const timer = setTimeout(
          () => {
            stuck.add(worker);
            worker.unref();
            resolve(drain());
          },
          spec.profiles === undefined ? TERMINATE_MS : 10 * TERMINATE_MS,
        );
        void exited.then(() => resolve(clearTimeout(timer)));
      });
    },
  };
}
