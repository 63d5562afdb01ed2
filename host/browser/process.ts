// A page as a platform for a process of a job: each image is a Web Worker.

import { FROM_ZERO } from "../../transport/memory/image-names.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { FromImage, ImageStart, JobSpec } from "../job/messages.js";
import { invalid } from "../job/options.js";
import type { ProcessPlatform, Program } from "../job/process.js";
import { crashed, type ImageWorker } from "../job/progress-thread.js";
import type { Surroundings } from "./messages.js";
import { ModuleGraph } from "./modules.js";
import { fetchProgram, LoadError } from "./sources.js";
import { nameFile } from "./stacks.js";

const WASM_MAGIC = [0, 0x61, 0x73, 0x6d];
/** A page holds about 125 memories, and those of jobs that have just ended go up to two seconds later. */
const MEMORY_PATIENCE_MS = 4000;
const RETRY_MS = 200;
const NO_ROOM = "the page has no room for this job's memory: lower `heap` or `images`, or end other jobs";

const delay = (milliseconds = 0): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class PagePlatform implements ProcessPlatform {
  readonly cores = navigator.hardwareConcurrency;
  /** How the loaded program's language speaks of images. */
  naming = FROM_ZERO;
  private readonly over = new Int32Array(new SharedArrayBuffer(4));

  constructor(private readonly surroundings: Surroundings) {}

  /** As under Node, a program that is not there is the caller's mistake, and one that does not load fails its job. */
  async load({ program: url, heap, observe }: JobSpec, images: number): Promise<Program> {
    const response = await fetchProgram(url).catch((error: Error) => Promise.reject(invalid(error.message)));
    const bytes = new Uint8Array(await response.clone().arrayBuffer());
    if (WASM_MAGIC.every((byte, k) => bytes[k] === byte) || nameFile(url).endsWith(".wasm")) {
      const guest = await (
        await import("../abi/load.js")
      ).loadGuest(bytes, nameFile(url), heap, images, observe?.check);
      this.naming = (await import("../wasm/naming.js")).namingOf(guest);
      return { guest, shared: { guest } };
    }
    try {
      return {
        shared: { modules: await new ModuleGraph(this.surroundings.importMap, observe?.check).load(url, response) },
      };
    } catch (error) {
      if (!(error instanceof LoadError)) throw error;
      return { shared: error };
    }
  }

  async retry(reserve: () => ProcessMemory): Promise<ProcessMemory> {
    for (let waited = 0; ; waited += RETRY_MS) {
      try {
        return reserve();
      } catch (error) {
        // Without a cause, it is the heap that is too large for any memory.
        if (!(error instanceof RangeError) || error.cause === undefined) throw error;
        if (waited >= MEMORY_PATIENCE_MS) throw new RangeError(NO_ROOM, { cause: error });
        await delay(RETRY_MS);
      }
    }
  }

  startWorker(start: ImageStart, onMessage: (message: FromImage) => void): ImageWorker {
    const { shared, image } = start;
    if (shared instanceof LoadError) {
      queueMicrotask(() => onMessage(crashed(shared.message, shared.stack)));
      return { post: () => undefined, terminate: delay };
    }
    const worker = new Worker(this.surroundings.runtime, { name: `image ${image}` });
    worker.onmessage = ({ data }) => onMessage(data);
    worker.onerror = (event) => {
      event.preventDefault();
      onMessage(crashed(`its worker crashed${event.message ? `: ${event.message}` : ""}`));
    };
    worker.postMessage({ role: "image", ...start, over: this.over });
    // The worker goes when this one does. If it ended just before, Chromium could miss that, and keep both for ever.
    const terminate = (): Promise<void> => delay().then(() => void (worker.onmessage = null));
    return { post: (message) => worker.postMessage(message), terminate };
  }

  /** Call when the page is about to terminate this worker. */
  close(): void {
    Atomics.store(this.over, 0, 1);
    Atomics.notify(this.over, 0);
  }
}
