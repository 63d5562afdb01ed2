import type { ProgressControl } from "../../transport/net/progress/network.js";
import { Status } from "../../transport/shm/control.js";
import { InboxBacklog } from "../../transport/shm/inbox-backlog.js";
import { LocalProcess } from "../../transport/shm/local-process.js";
import { LostMemory } from "../../transport/shm/lost-memory.js";
import { FROM_JOB } from "../../transport/shm/message.js";
import type { MappedCalls } from "../../transport/shm/mapping.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { Board } from "../serve/board.js";
import type { Watching, WriterHooks } from "../serve/call-writer.js";
import { OrderRelay } from "../serve/order-relay.js";
import type { Parcel } from "../serve/parcels.js";
import { SpoolReader } from "../tools/trace/spool.js";
import type { FromImage, ImageStart, JobSpec, Report, ToCoordinator, ToProcess, Wait } from "./messages.js";
import { OutputRelay } from "./output.js";

export interface ImageWorker {
  post(message: Parcel | null): void;
  /** Resolves once all that the worker posted has been handed on. */
  terminate(): Promise<void>;
}

export interface Workers<Spec extends JobSpec> {
  startWorker(start: ImageStart<Spec>, onMessage: (message: FromImage) => void): ImageWorker;
}

/** The report for an image whose worker could not make its own. */
export function crashed(text: string, stack = ""): Report {
  return { kind: "exit", exit: { kind: "threw", thrown: { text, stack } } };
}

/** A killed thread that has not ended by then is asleep in the kernel, and will not return from it. */
const DYING_MS = 2000;

interface Probe {
  readonly serial: number;
  readonly asked: Set<number>;
  readonly waits: Wait[];
  timer?: ReturnType<typeof setTimeout>;
}

/**
 * The thread of a process that runs no image. It starts their workers, stands between them and the coordinator, and
 * serves the sockets. It sends the heartbeats, so nothing on it may block or take long.
 */
export class ProgressThread {
  readonly process: LocalProcess;
  readonly backlog: InboxBacklog;
  /** Present where the job may be called. */
  private orders: OrderRelay | undefined;
  private readonly images: readonly number[];
  private readonly output: OutputRelay;
  private readonly lostMemory: LostMemory;
  private progress: ProgressControl | undefined;
  /** By image, for those whose program has not ended. */
  private readonly workers = new Map<number, ImageWorker>();
  /** By image, if they are traced. */
  private readonly spools = new Map<number, SpoolReader>();
  private readonly terminations: (Promise<void> | undefined)[] = [];
  private probe: Probe | null = null;
  /** While a lost process is dying: the messages that came after the news. */
  private held: ToProcess[] | null = null;

  constructor(
    memory: ProcessMemory,
    readonly send: (message: ToCoordinator) => void,
    calls?: MappedCalls,
  ) {
    this.process = new LocalProcess(memory, null, calls);
    this.backlog = new InboxBacklog(this.process);
    this.lostMemory = new LostMemory(this.process);
    this.images = this.process.placement.imagesOf(memory.process);
    this.output = new OutputRelay(this.images, (chunks) => send({ kind: "output", chunks }));
  }

  /** Call before `start`, for a job that may be called. */
  takeOrders(board: Board, watching?: Watching): OrderRelay {
    const hooks: WriterHooks = {
      post: (input) => this.workers.forEach((worker) => worker.post(input)),
      onResult: (image, result) => this.send({ kind: "report", image, report: { kind: "answered", result } }),
    };
    return (this.orders = new OrderRelay(board, this.process.control, hooks, watching));
  }

  start<Spec extends JobSpec>(
    platform: Workers<Spec>,
    common: Omit<ImageStart<Spec>, "image" | "output" | "board" | "spool">,
    progress?: ProgressControl,
  ): void {
    this.progress = progress;
    for (const image of this.images) {
      const onMessage = (message: FromImage): void => this.heard(image, message);
      if (common.spec.observe?.trace) this.spools.set(image, new SpoolReader());
      const spool = this.spools.get(image)?.buffer;
      try {
        const start = { ...common, image, output: this.output.words, board: this.orders?.board.share, spool };
        this.workers.set(image, platform.startWorker(start, onMessage));
      } catch (error) {
        return onMessage(crashed(`cannot start a thread: ${(error as Error).message}`));
      }
    }
  }

  receive(message: ToProcess): void {
    if (message.kind === "written") this.output.written();
    else if (message.kind === "ping") this.send({ kind: "pong" });
    else if (message.kind === "stopping") this.process.control.requestStop();
    else if (this.held !== null) this.held.push(message);
    else if (message.kind === "lost") void this.cutOff(message.process);
    else if (message.kind === "status") this.ended(message.images, message.status);
    else if (message.kind === "mail") this.backlog.send(message.image, FROM_JOB, message.tag, message.bytes);
    else if (message.kind === "order") this.orders?.obey(message.order);
    else if (message.kind === "probe") this.inspect(message.serial, message.patience);
    else if (message.kind === "finish") void this.stop().then(() => this.send({ kind: "finished" }));
  }

  /** Ends every image of the process, and sends what they printed and traced. */
  async stop(): Promise<void> {
    clearTimeout(this.probe?.timer);
    this.probe = null;
    this.progress?.close();
    for (const image of this.images) {
      this.backlog.abandon(image);
      this.retire(image);
    }
    await Promise.all(this.terminations);
    if (this.process.calls !== undefined) this.process.mutexes.abandon(this.images);
    for (const [image, spool] of this.spools) {
      const batch = spool.unsent();
      if (batch !== undefined) this.heard(image, { kind: "trace", batch });
    }
    this.output.flush();
  }

  /** A silent process could wake, and write into the memory that it shares. It must be dead before its images fail. */
  private async cutOff(lost: number): Promise<void> {
    const { calls, processMemory } = this.process;
    const peer = processMemory.peers?.[lost];
    const held: ToProcess[] = (this.held = []);
    if (peer) calls!.kill(peer);
    else await this.progress?.drop(lost);
    for (const deadline = performance.now() + DYING_MS; peer && !calls!.isDead(peer) && performance.now() < deadline;) {
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    void this.lostMemory.add(lost);
    this.held = null;
    for (const message of held) this.receive(message);
  }

  private heard(image: number, message: FromImage): void {
    if (message.kind === "write") this.output.accept(message);
    else if (message.kind === "answers") this.orders!.writer.collect();
    else if (message.kind !== "waiting") this.send({ kind: "report", image, report: message });
    else if (message.serial === this.probe?.serial && this.probe.asked.delete(image)) {
      this.probe.waits.push({ ...message, image });
      if (this.probe.asked.size === 0) this.answer(this.probe);
    }
    if (message.kind === "trace") this.spools.get(image)!.heard(message.batch);
    if (message.kind === "exit") this.retire(image);
  }

  private retire(image: number): void {
    const worker = this.workers.get(image);
    // `terminate` may hand on the image's "exit" before it returns, as under Deno, and that retires the image again.
    this.workers.delete(image);
    this.terminations.push(worker?.terminate());
    // A thread that sleeps in a system call ends only when it comes out.
    this.process.control.wake(image);
  }

  private ended(images: readonly number[], status: Status.Stopped | Status.Failed): void {
    for (const image of images) {
      this.process.control.end(image, status);
      this.backlog.abandon(image);
    }
  }

  private inspect(serial: number, patience: number): void {
    clearTimeout(this.probe?.timer);
    const probe: Probe = { serial, asked: new Set(patience > 0 ? this.workers.keys() : []), waits: [] };
    if (probe.asked.size === 0) return this.answer(probe);
    this.probe = probe;
    probe.timer = setTimeout(() => this.answer(probe), patience);
    for (const image of probe.asked) this.process.control.inspect(image, serial);
  }

  private answer({ serial, asked, waits, timer }: Probe): void {
    clearTimeout(timer);
    this.probe = null;
    const { control } = this.process;
    // An image that has exited is not blocked until the coordinator has announced it: that will wake others.
    const blocked = (image: number): boolean =>
      control.statusOf(image) !== Status.Running || (this.workers.has(image) && control.isAsleep(image));
    const traffic = this.progress?.traffic() ?? null;
    const quiet = asked.size === 0 && this.images.every(blocked) && this.backlog.idle && (traffic?.idle ?? true);
    this.send({ kind: "survey", serial, survey: { quiet, waits, traffic } });
  }
}
