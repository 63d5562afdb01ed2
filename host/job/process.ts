// A process of a job, on any platform: it loads the program, reserves memory, joins, and starts its images.

import { compileKernels } from "../../transport/memory/kernels.js";
import { Placement } from "../../transport/memory/placement.js";
import type { WireShare } from "../../transport/net/origin/wire-share.js";
import type { Address, Network, ProgressControl } from "../../transport/net/progress/network.js";
import type { MappedCalls, Mapper, MemoryFile } from "../../transport/shm/mapping.js";
import { createProcessMemory, type GuestMemory, type ProcessMemory } from "../../transport/shm/process-memory.js";
import { withHeapSetting } from "../base/heap-setting.js";
import { Board } from "../serve/board.js";
import type { Watching } from "../serve/call-writer.js";
import type { ProcessEnd } from "./control-channel.js";
import type { SharingOffer } from "./domains.js";
import type { CoreBinding, Departure, Hello, JobSpec, JobPlan, ToProcess } from "./messages.js";
import { ProgressThread, type Workers } from "./progress-thread.js";

/** A program that one process is ready to run. */
export interface Program {
  readonly guest?: GuestMemory;
  /** Posted to each image's worker. */
  readonly shared?: unknown;
}

/** The file in which a process offers to keep its images. */
export interface OwnFile {
  readonly file: MemoryFile;
  readonly access: string;
  readonly calls: MappedCalls;
  mapper(files: Mapper["files"]): Mapper;
  close(): void;
}

/** What differs between a process under Node and one in a page. */
export interface ProcessPlatform<Spec extends JobSpec = JobSpec> extends Workers<Spec> {
  readonly cores: number;
  load(spec: Spec, images: number): Promise<Program>;
  /** Present where processes may be able to share memory. `createFile` throws if this one cannot. */
  readonly sharing?: { readonly host: string; createFile(): OwnFile };
  /** Present where this thread may be able to yield its core. */
  watching?(memory: WebAssembly.Memory): Watching | undefined;
  /** Present where a process can have a board from the job's caller. */
  inheritBoard?(images: number): Board;
  /** Present where `reserve` may succeed if it is tried again. */
  retry?(reserve: () => ProcessMemory): Promise<ProcessMemory>;
}

/** How a process reaches the others, if there are any. */
export interface Uplink {
  readonly address: Address;
  readonly binding?: CoreBinding;
  /** Milliseconds after which a silent process counts as lost. */
  readonly silence?: number;
  connect(
    thread: ProgressThread,
    peers: Pick<Network, "addresses" | "onLost">,
  ): { progress: ProgressControl; wire: WireShare };
}

export class Process<Spec extends JobSpec = JobSpec> {
  thread: ProgressThread | undefined;
  private ready: { alone: ProcessMemory; mapped?: ProcessMemory; program: Program } | undefined;
  private file: OwnFile | undefined;
  private sigterm = false;
  private refusal: Hello["refusal"];

  constructor(
    private readonly plan: JobPlan<Spec>,
    private readonly rank: number,
    private readonly platform: ProcessPlatform<Spec>,
  ) {}

  /**
   * Call it before any connection is open, since compiling can keep the thread from its heartbeats. It does not reject:
   * the hello tells the coordinator what went wrong.
   */
  async prepare(): Promise<this> {
    try {
      const program = await this.platform.load(this.plan.spec, this.plan.starts.at(-1)!);
      const reserve = (): ProcessMemory => this.reserve(program);
      this.ready = { alone: await (this.platform.retry?.(reserve) ?? reserve()), program };
    } catch (error) {
      const code = error instanceof RangeError ? "OUT_OF_MEMORY" : "INVALID_ARGUMENT";
      this.refusal = { code, message: withHeapSetting((error as Error).message, this.plan.spec.heapSetting) };
    }
    return this;
  }

  /** Tells the coordinator that this process has had SIGTERM: now, or once the job has started. */
  hadSigterm(): void {
    this.sigterm = true;
    this.thread?.send({ kind: "sigterm" });
  }

  /** Joins the job, and runs the images until the coordinator dismisses this process or is lost. */
  async run(channel: ProcessEnd, uplink?: Uplink): Promise<Departure> {
    const { rank: process, refusal, plan } = this;
    const { address = "", binding } = uplink ?? {};
    const departure = await new Promise<Departure>((resolve) => {
      channel.start(
        (message) => {
          if (message.kind === "leave") resolve(message);
          else if (message.kind === "start") this.start(message, channel, uplink);
          else if (message.kind === "map") channel.send({ kind: "mapped", obstacle: this.map(message.files) });
          else this.thread?.receive(message);
        },
        (reason) => resolve({ exitCode: 1, reason: `process ${process} lost its connection to the job: ${reason}` }),
      );
      channel.send({ kind: "hello", process, starts: plan.starts, address, binding, refusal, offer: this.offer() });
    });
    channel.close();
    await this.thread?.stop();
    // The caller may keep this object, and must not keep the memory with it.
    this.ready = this.thread = undefined;
    return departure;
  }

  private reserve({ guest }: Program, mapper?: Mapper): ProcessMemory {
    const { spec, starts } = this.plan;
    return createProcessMemory(new Placement(starts), this.rank, spec.heap, compileKernels(), guest, mapper);
  }

  private offer(): SharingOffer | undefined {
    const { sharing } = this.platform;
    if (sharing === undefined || this.ready === undefined) return undefined;
    const { heap, observe, transport } = this.plan.spec;
    const offer = { host: sharing.host, required: transport === "shared" };
    try {
      const { file, access } = (this.file = sharing.createFile());
      const bytes = `${this.ready.program.guest?.reserved ?? 0} + ${heap} bytes${observe?.check ? ", checked" : ""}`;
      return { ...offer, file, terms: `${access}, with ${bytes}` };
    } catch (error) {
      return { ...offer, obstacle: (error as Error).message };
    }
  }

  /** Returns why not, if the domain's memory cannot be mapped. */
  private map(files: Mapper["files"]): string | undefined {
    try {
      this.ready!.mapped = this.reserve(this.ready!.program, this.file!.mapper(files));
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  private start(orders: Extract<ToProcess, { kind: "start" }>, channel: ProcessEnd, uplink?: Uplink): void {
    const { addresses, domains, crowd, sharedBoard } = orders;
    const { alone, mapped, program } = this.ready!;
    const reach = domains.filter((leader) => leader === domains[this.rank]).length;
    const [memory, calls] = reach > 1 ? [mapped!, this.file!.calls] : [alone];
    this.file?.close();
    const processMemory = { ...memory, domains };
    const thread = (this.thread = new ProgressThread(processMemory, (message) => channel.send(message), calls));
    if (this.sigterm) this.hadSigterm();
    thread.process.mutexes.patience = (uplink?.silence ?? Infinity) / 2;
    const onLost = (process: number, cause: string): void => thread.send({ kind: "unreachable", process, cause });
    const { progress, wire } = (reach < domains.length && uplink?.connect(thread, { addresses, onLost })) || {};
    // In milliseconds. Spinning pays only while every image has a core.
    const spin = crowd > this.platform.cores ? 0 : wire === undefined ? 0.5 : 0.2;
    if (this.plan.spec.results) {
      const { starts } = this.plan;
      const [first, end] = starts.slice(this.rank);
      const board = sharedBoard ? this.platform.inheritBoard!(starts.at(-1)!) : Board.create(first, end - first);
      const relay = thread.takeOrders(board, this.platform.watching?.(memory.memories[0].memory));
      // Between calls, the caller needs a core too.
      if ((sharedBoard || domains.length === 1) && crowd < this.platform.cores) relay.allowSpinning();
    }
    thread.start(this.platform, { processMemory, shared: program.shared, spec: this.plan.spec, spin, wire }, progress);
  }
}
