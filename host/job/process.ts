// A process of a job, on any platform: it loads the program, reserves memory, joins, and starts its images.

import { compileKernels } from "../../transport/memory/kernels.js";
import { Placement } from "../../transport/memory/placement.js";
import type { WireShare } from "../../transport/net/origin/wire-share.js";
import type { Address, Network, ProgressControl } from "../../transport/net/progress/network.js";
import { createProcessMemory, type GuestMemory, type ProcessMemory } from "../../transport/shm/process-memory.js";
import type { ProcessEnd } from "./control-channel.js";
import type { Binding, Departure, Hello, JobSpec, Plan, ToProcess } from "./messages.js";
import { ProgressThread, type Workers } from "./progress-thread.js";

/** A program that one process is ready to run. */
export interface Program {
  readonly guest?: GuestMemory;
  /** Posted to each image's worker. */
  readonly shared?: unknown;
}

/** What differs between a process under Node and one in a page. */
export interface ProcessPlatform<Spec extends JobSpec = JobSpec> extends Workers<Spec> {
  readonly cores: number;
  load(spec: Spec, images: number): Promise<Program>;
  /** Present where `reserve` may succeed if it is tried again. */
  retry?(reserve: () => ProcessMemory): Promise<ProcessMemory>;
}

/** How a process reaches the others, if there are any. */
export interface Uplink {
  readonly address: Address;
  readonly binding?: Binding;
  connect(
    thread: ProgressThread,
    peers: Pick<Network, "addresses" | "onLost">,
  ): { progress: ProgressControl; wire: WireShare };
}

export class Process<Spec extends JobSpec = JobSpec> {
  thread: ProgressThread | undefined;
  private ready: { processMemory: ProcessMemory; shared: unknown } | undefined;
  private refusal: Hello["refusal"];

  constructor(
    private readonly plan: Plan<Spec>,
    private readonly rank: number,
    private readonly platform: ProcessPlatform<Spec>,
  ) {}

  /**
   * Call it before any connection is open, since compiling can keep the thread from its heartbeats. It does not reject:
   * the hello tells the coordinator what went wrong.
   */
  async prepare(): Promise<this> {
    const { spec, starts } = this.plan;
    const placement = new Placement(starts);
    try {
      const { guest, shared } = await this.platform.load(spec, placement.images);
      const reserve = (): ProcessMemory =>
        createProcessMemory(placement, this.rank, spec.heap, compileKernels(), guest, spec.observe?.check);
      this.ready = { processMemory: await (this.platform.retry?.(reserve) ?? reserve()), shared };
    } catch (error) {
      const code = error instanceof RangeError ? "OUT_OF_MEMORY" : "INVALID_ARGUMENT";
      this.refusal = { code, message: (error as Error).message };
    }
    return this;
  }

  /** Joins the job, and runs the images until the coordinator dismisses this process or is lost. */
  async run(channel: ProcessEnd, uplink?: Uplink): Promise<Departure> {
    const { rank: process, refusal, plan } = this;
    this.thread = this.ready && new ProgressThread(this.ready.processMemory, (message) => channel.send(message));
    const { address = "", binding } = uplink ?? {};
    const departure = await new Promise<Departure>((resolve) => {
      channel.start(
        (message) => {
          if (message.kind === "leave") resolve(message);
          else if (message.kind === "start") this.start(message, uplink);
          else this.thread?.receive(message);
        },
        (reason) => resolve({ exitCode: 1, reason: `process ${process} lost its connection to the job: ${reason}` }),
      );
      channel.send({ kind: "hello", process, starts: plan.starts, address, binding, refusal });
    });
    channel.close();
    await this.thread?.stop();
    // The caller may keep this object, and must not keep the memory with it.
    this.ready = this.thread = undefined;
    return departure;
  }

  private start({ addresses, crowd }: Extract<ToProcess, { kind: "start" }>, uplink?: Uplink): void {
    const thread = this.thread!;
    const onLost = (process: number, cause: string): void => thread.send({ kind: "unreachable", process, cause });
    const { progress, wire } = uplink?.connect(thread, { addresses, onLost }) ?? {};
    // In milliseconds. Spinning pays only while every image has a core.
    const spin = crowd > this.platform.cores ? 0 : addresses.length === 1 ? 0.5 : 0.2;
    thread.start(this.platform, { ...this.ready!, spec: this.plan.spec, spin, wire }, progress);
  }
}
