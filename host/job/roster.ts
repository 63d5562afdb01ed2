import type { Placement } from "../../transport/memory/placement.js";
import { CoarrayError } from "../base/errors.js";
import type { ControlChannel } from "./control-channel.js";
import { Coordinator, type CoordinatorHooks } from "./coordinator.js";
import type { FromMember, Hello, ToMember } from "./messages.js";
import { nameImages } from "../base/phrases.js";

export type MemberChannel = ControlChannel<FromMember, ToMember>;

/** The coordinator's side of the control connections: it gathers the processes, starts them, and sends them home. */
export class Roster {
  readonly coordinator: Coordinator;
  /** Resolves when all processes have joined. Rejects if the job cannot start; the caller must then `dismiss`. */
  readonly started: Promise<void>;
  private settle!: { resolve(): void; reject(error: Error): void };
  private readonly members = new Map<number, { channel: MemberChannel; hello: Hello }>();
  private readonly timer: ReturnType<typeof setTimeout> | undefined;
  private gathering = true;

  /** `patience` is how long processes may take to join, in milliseconds; it may be Infinity. */
  constructor(
    private readonly placement: Placement,
    hooks: CoordinatorHooks,
    patience: number,
  ) {
    this.started = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    this.coordinator = new Coordinator(placement, {
      ...hooks,
      expel: (process, cause) => {
        const channel = this.members.get(process)?.channel;
        if (channel !== undefined) leave(channel, 1, `the job has given up process ${process}, which ${cause}`);
        hooks.expel?.(process, cause);
      },
    });
    if (patience === Infinity) return;
    this.timer = setTimeout(() => {
      const absent = nameImages(this.missing, "process", "processes");
      this.giveUp(new Error(`${absent} did not join within ${patience / 1000} s`));
    }, patience);
  }

  /** The processes that have not joined. */
  get missing(): number[] {
    return [...Array(this.placement.processes).keys()].filter((process) => !this.members.has(process));
  }

  /** Of those that have joined, in order. */
  get hellos(): Hello[] {
    return [...this.members.values()].map(({ hello }) => hello).sort((a, b) => a.process - b.process);
  }

  /** Takes a new connection. `explain` may know a better cause for its loss than the connection does. */
  admit(channel: MemberChannel, explain?: (process: number) => Promise<string | undefined>): void {
    channel.start(
      (hello) => {
        const objection = hello.kind === "hello" ? this.objection(hello) : "a process must begin with a hello";
        if (objection !== undefined) return leave(channel, 1, objection);
        const { process, refusal } = hello as Hello;
        this.members.set(process, { channel, hello: hello as Hello });
        channel.start(
          (message) => message.kind === "hello" || this.coordinator.receive(process, message),
          async (reason) =>
            this.lost(process, (await explain?.(process)) ?? `lost its connection to the job: ${reason}`),
        );
        if (refusal !== undefined) this.giveUp(new CoarrayError(refusal.code, refusal.message));
        else if (this.members.size === this.placement.processes) this.start();
      },
      () => undefined,
    );
  }

  /** `cause` goes on from "process 3", as in "was killed by SIGKILL". */
  lost(process: number, cause: string): void {
    if (this.gathering) this.giveUp(new Error(`process ${process} ${cause}, before the job began`));
    else this.coordinator.lost(process, cause);
  }

  /** Lets every process go, with the job's exit code. `reason` is for a job that never began. */
  dismiss(exitCode: number, reason?: string): void {
    this.giveUp(new Error("the job was ended before it began"));
    for (const { channel } of this.members.values()) leave(channel, exitCode, reason);
  }

  /** Makes `started` reject, unless the job has begun. */
  giveUp(error: Error): void {
    if (!this.gathering) return;
    this.gathering = false;
    clearTimeout(this.timer);
    this.settle.reject(error);
    this.coordinator.abort(1);
  }

  private objection({ process, starts }: Hello): string | undefined {
    const { images, processes } = this.placement;
    if (String(starts) !== String(this.placement.starts)) {
      return `process ${process} does not agree with the job, which has ${images} images in ${processes} processes`;
    }
    if (!Number.isInteger(process) || process < 0 || process >= processes) return `the job has no process ${process}`;
    if (this.members.has(process)) return `process ${process} has joined already: each needs a rank of its own`;
    return this.gathering ? undefined : "the job has ended";
  }

  private start(): void {
    this.gathering = false;
    clearTimeout(this.timer);
    const addresses = this.hellos.map((hello) => hello.address);
    const crowds = new Map<string | undefined, number>();
    for (const { binding, process } of this.hellos) {
      crowds.set(binding?.where, (crowds.get(binding?.where) ?? 0) + this.placement.imagesOf(process).length);
    }
    for (const [process, { channel, hello }] of this.members) {
      channel.send({ kind: "start", addresses, crowd: crowds.get(hello.binding?.where)! });
      this.coordinator.attach(process, (message) => channel.send(message));
    }
    this.settle.resolve();
  }
}

function leave(channel: MemberChannel, exitCode: number, reason?: string): void {
  channel.send({ kind: "leave", exitCode, reason });
  channel.close();
}
