import { Status } from "../../transport/shm/control.js";
import { InboxBacklog } from "../../transport/shm/inbox-backlog.js";
import { LocalProcess } from "../../transport/shm/local-process.js";
import { FROM_JOB } from "../../transport/shm/mailbox.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { ProgressControl } from "../../transport/net/progress/network.js";
import { serialize } from "../base/serialize.js";
import { INPUT_TAG, DECISION_TAG, type Decision } from "../rma/host.js";
import type { FromAgent, FromImage, ImageStart, Wait, ToAgent } from "./messages.js";
import { OutputRelay } from "./output.js";

export interface ImageWorker {
  /** Ends the thread. Resolves once all that it posted has been handed to `onMessage`. */
  terminate(): Promise<void>;
}

/** Starts the worker of one image. `onDeath` is for a thread that ends without being asked to. */
export type StartWorker = (
  start: Pick<ImageStart, "share" | "image" | "output">,
  onMessage: (message: FromImage) => void,
  onDeath: (cause: string) => void,
) => ImageWorker;

interface Probe {
  readonly serial: number;
  readonly asked: Set<number>;
  readonly waits: Wait[];
  timer?: ReturnType<typeof setTimeout>;
}

/** The thread of a process that runs no image: it starts their workers, and speaks for them to the coordinator. */
export class Agent {
  readonly process: LocalProcess;
  readonly courier: InboxBacklog;
  /** Set before `start`, in a job of several processes. */
  progress: ProgressControl | null = null;
  private readonly output = new OutputRelay((chunks) => this.send({ kind: "output", chunks }));
  /** The workers whose program has not ended. */
  private readonly workers = new Map<number, ImageWorker>();
  private readonly terminations: Promise<void>[] = [];
  private probe: Probe | null = null;

  constructor(
    share: ProcessMemory,
    private readonly send: (message: FromAgent) => void,
  ) {
    this.process = new LocalProcess(share, null);
    this.courier = new InboxBacklog(this.process);
  }

  start(startWorker: StartWorker): void {
    const { share } = this.process;
    for (const image of this.images) {
      const onDeath = (text: string): void =>
        this.heard(image, { kind: "exit", exit: { kind: "threw", thrown: { text, stack: "" } } });
      try {
        const start = { share, image, output: this.output.buffer };
        this.workers.set(
          image,
          startWorker(start, (message) => this.heard(image, message), onDeath),
        );
      } catch (error) {
        return onDeath(`cannot start a thread: ${(error as Error).message}`);
      }
    }
  }

  receive(message: ToAgent): void {
    if (message.kind === "written") this.output.written();
    else if (message.kind === "lost") this.progress?.drop(message.process);
    else if (message.kind === "status") this.ended(message.images, message.status);
    else if (message.kind === "verdict") this.deliver(message.image, message.verdict);
    else if (message.kind === "input") this.courier.send(message.image, FROM_JOB, INPUT_TAG, message.bytes);
    else if (message.kind === "ping") this.send({ kind: "pong" });
    else if (message.kind === "probe") this.inspect(message.serial, message.patience);
    else void this.stop().then(() => this.send({ kind: "finished" }));
  }

  /** Ends every image of the process, and sends what they printed. */
  async stop(): Promise<void> {
    clearTimeout(this.probe?.timer);
    this.probe = null;
    this.progress?.close();
    for (const image of this.images) {
      this.courier.abandon(image);
      this.retire(image);
    }
    await Promise.all(this.terminations);
    this.output.flush();
  }

  private get images(): number[] {
    return this.process.placement.imagesOf(this.process.share.process);
  }

  private heard(image: number, message: FromImage): void {
    if (message.kind === "output") {
      this.output.accept(message.ticket, { image, stream: message.stream, bytes: message.bytes });
    } else if (message.kind === "exit") {
      this.send({ kind: "exit", image, exit: message.exit });
      this.retire(image);
    } else if (message.report.kind !== "waiting") {
      this.send({ kind: "report", image, report: message.report });
    } else if (message.report.serial === this.probe?.serial && this.probe.asked.delete(image)) {
      const { activity, what, stack } = message.report;
      this.probe.waits.push({ image, activity, what, stack });
      if (this.probe.asked.size === 0) this.answer(this.probe);
    }
  }

  private deliver(image: number, verdict: Decision): void {
    this.courier.send(image, FROM_JOB, DECISION_TAG, serialize(verdict));
  }

  private retire(image: number): void {
    const worker = this.workers.get(image);
    if (worker !== undefined) this.terminations.push(worker.terminate());
    this.workers.delete(image);
  }

  private ended(images: readonly number[], status: Status.Stopped | Status.Failed): void {
    for (const image of images) {
      this.process.control.end(image, status);
      if (this.process.has(image)) this.courier.abandon(image);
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
    // An image that has ended, and of which this process has not been told so yet, is news on its way.
    const blocked = (image: number): boolean =>
      control.statusOf(image) !== Status.Running || (this.workers.has(image) && control.isAsleep(image));
    const traffic = this.progress?.traffic() ?? null;
    const quiet = asked.size === 0 && this.images.every(blocked) && this.courier.idle && (traffic?.idle ?? true);
    this.send({ kind: "survey", serial, survey: { quiet, waits, traffic } });
  }
}
