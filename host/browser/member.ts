// The job's worker as a process of a job: it holds the memory, and starts a worker for each image.

import { compileKernels } from "../../transport/memory/kernels.js";
import type { Placement } from "../../transport/memory/placement.js";
import { createProcessMemory, type ProcessMemory } from "../../transport/shm/process-memory.js";
import type { Address } from "../../transport/net/progress/network.js";
import type { WireShare } from "../../transport/net/origin/wire-share.js";
import type { ImageWorker, StartWorker } from "../job/agent.js";
import type { MemberPlatform } from "../job/member.js";
import type { JobSpec } from "../job/messages.js";
import { spinTime } from "../job/options.js";
import type { FromImageWorker, ImageOrder, Program, Surroundings } from "./messages.js";
import { NamedCoarrays } from "./named.js";
import { prepareProgram } from "./program.js";

/** A page holds about 125 memories, and those of jobs that have just ended go up to two seconds later. */
const MEMORY_PATIENCE_MS = 4000;
const RETRY_MS = 200;
const NO_ROOM = "the page has no room for this job's memory: lower `heap` or `images`, or end other jobs";

type Preparation = Parameters<MemberPlatform["prepare"]>;

/** How a tab reaches the other processes of its job. */
export interface Uplink {
  readonly address: Address;
  /** Makes this thread the progress thread, and returns what the images need to use the wire. */
  connect(...preparation: Preparation): WireShare;
}

export class PagePlatform implements MemberPlatform {
  readonly address: Address;
  /** Present once the job has begun, if it has no other process. */
  named: NamedCoarrays | undefined;
  private program!: Program;
  private readonly over = new Int32Array(new SharedArrayBuffer(4));

  constructor(
    private readonly spec: JobSpec,
    private readonly placement: Placement,
    private readonly process: number,
    private readonly surroundings: Surroundings,
    private readonly uplink?: Uplink,
  ) {
    this.address = uplink?.address ?? "";
  }

  async reserve(): Promise<ProcessMemory> {
    const { spec, placement } = this;
    this.program = await prepareProgram(spec, placement.images, this.surroundings);
    const guest = this.program.kind === "compiled" ? this.program.guest : undefined;
    for (let waited = 0; ; waited += RETRY_MS) {
      try {
        return createProcessMemory(placement, this.process, spec.heap, compileKernels(), guest, spec.observe?.check);
      } catch (error) {
        // Without a cause, it is the heap that is too large for any memory.
        if (!(error instanceof RangeError) || error.cause === undefined) throw error;
        if (waited < MEMORY_PATIENCE_MS) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        else throw new RangeError(NO_ROOM, { cause: error });
      }
    }
  }

  prepare(...preparation: Preparation): StartWorker {
    const { spec, placement, program, over } = this;
    const spin = spinTime(placement.images, placement.processes, navigator.hardwareConcurrency);
    const wire = this.uplink?.connect(...preparation);
    if (wire === undefined) this.named = new NamedCoarrays(preparation[0].process);
    return (start, onMessage, onDeath) => {
      if (program.kind === "broken") {
        queueMicrotask(() => onMessage({ kind: "exit", exit: { kind: "threw", thrown: program.thrown } }));
        return { terminate: async () => undefined };
      }
      const heard = (message: FromImageWorker): void =>
        message.kind === "named" ? this.named?.add(message.coarray) : onMessage(message);
      return this.startWorker({ kind: "image", ...start, spec, spin, program, over, wire }, heard, onDeath);
    };
  }

  /** Call when the page is about to terminate this worker. */
  close(): void {
    Atomics.store(this.over, 0, 1);
    Atomics.notify(this.over, 0);
  }

  private startWorker(
    order: ImageOrder,
    heard: (message: FromImageWorker) => void,
    onDeath: (cause: string) => void,
  ): ImageWorker {
    const worker = new Worker(this.surroundings.runtime, { name: `image ${order.image}` });
    worker.onmessage = ({ data }) => heard(data);
    worker.onerror = (event) => {
      event.preventDefault();
      onDeath(`its worker crashed${event.message ? `: ${event.message}` : ""}`);
    };
    worker.postMessage(order);
    return {
      // The worker goes when this one does. If it ended just before, Chromium could miss that, and keep both for ever.
      async terminate() {
        await new Promise((resolve) => setTimeout(resolve));
        worker.onmessage = null;
      },
    };
  }
}
