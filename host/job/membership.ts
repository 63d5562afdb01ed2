import { Placement } from "../../transport/memory/placement.js";
import { CoarrayError } from "../base/errors.js";
import { nameNumbers } from "../base/phrases.js";
import type { SharedBoard } from "../serve/dispatcher.js";
import { channelPair, type CoordinatorEnd } from "./control-channel.js";
import { Coordinator, type CoordinatorHooks } from "./coordinator.js";
import { Domains } from "./domains.js";
import type { Chunk, Departure, Hello } from "./messages.js";
import type { Process, Uplink } from "./process.js";
import type { RunningJob } from "./running-job.js";

/** A child of the coordinator's process. `ended` gives a cause, as in "was killed by SIGKILL". */
export interface Child {
  readonly ended: Promise<string>;
  kill(): void;
}

/** How long a child's exit may follow the loss of its connection, and still be taken as the cause. */
const EXPLAIN_MS = 100;
export const NOT_BEGUN = "the job was ended before it began";

/** The coordinator's side of the control connections: it gathers the processes, starts them, and dismisses them. */
export class Membership {
  readonly placement: Placement;
  readonly coordinator: Coordinator;
  /** What `close` calls, and waits for. */
  readonly cleanups: ((departure: Departure) => unknown)[] = [];
  /** Set where tabs join. While some are missing, it says how many have come. */
  attendance: (() => string | undefined) | undefined;
  /** Set where tabs join, which are told the last words of an image that stops the job. */
  onOutput: ((chunks: readonly Chunk[]) => void) | undefined;
  /** Set where every process has inherited a board from the caller. */
  board: SharedBoard | undefined;
  /** Known once all have joined. */
  domains: Domains | undefined;
  /** Processes that have yet to say whether they could map their domain. */
  private readonly mapping = new Set<number>();
  private readonly members = new Map<number, { channel: CoordinatorEnd; hello: Hello }>();
  /** The connections of tabs, from when each is given its rank, which is before its hello. */
  private readonly tabs = new Set<CoordinatorEnd>();
  private readonly children = new Map<number, Child>();
  /** Gives the reason if the job cannot start. */
  private readonly gathered: Promise<Error | undefined>;
  private resolveGathered!: (error?: Error) => void;
  private gathering = true;
  /** Hands a process on this thread what has been sent to it. */
  private flush: (() => void) | undefined;

  constructor(
    starts: readonly number[],
    readonly hooks: CoordinatorHooks,
  ) {
    this.placement = new Placement(starts);
    this.gathered = new Promise((resolve) => (this.resolveGathered = resolve));
    this.coordinator = new Coordinator(this.placement, {
      ...hooks,
      failed: (text) => this.tellTabs(text),
      printer: {
        print: (chunks) => (this.onOutput?.(chunks), hooks.printer.print(chunks)),
        say: (text, image) => {
          if (image === undefined) this.tellTabs(text);
          return hooks.printer.say(text, image);
        },
      },
      expel: (process, cause) => {
        leave(this.members.get(process)?.channel, 1, `the job has given up process ${process}, which ${cause}`);
        this.children.get(process)?.kill();
      },
    });
    void this.coordinator.done.then(() => this.endGathering());
  }

  /** The hellos of the processes that have joined, by rank. */
  get hellos(): Hello[] {
    return [...this.members.values()].map(({ hello }) => hello).sort((a, b) => a.process - b.process);
  }

  /** Who is missing, until the job has begun. */
  get absence(): string | undefined {
    if (!this.gathering) return undefined;
    const missing = [...Array(this.placement.processes).keys()].filter((process) => !this.members.has(process));
    if (missing.length === 0) return "the processes did not map their memory";
    return this.attendance?.() ?? `${nameNumbers(missing, "process", "processes")} did not join`;
  }

  /** Runs a process of the job on the coordinator's own thread. */
  include(process: Pick<Process, "run">, uplink?: Uplink): void {
    const [near, far, flush] = channelPair();
    this.flush = flush;
    this.admit(near);
    const running = process.run(far, uplink);
    this.cleanups.push(() => running);
  }

  adopt(process: number, child: Child): void {
    this.children.set(process, child);
    this.cleanups.push(() => (child.kill(), child.ended));
    // A child that has joined counts as lost only when its connection closes, since that may still hold output.
    void child.ended.then((cause) => this.members.has(process) || this.lost(process, cause));
  }

  /** Takes a new connection. If it is a tab's, `tab` is the rank that the tab was given. */
  admit(channel: CoordinatorEnd, tab?: number): void {
    let process = tab;
    if (tab !== undefined) this.tabs.add(channel);
    channel.start(
      (message) => {
        if (this.members.get(process!)?.channel === channel) {
          if (message.kind === "mapped") return this.mapped(process!, message.obstacle);
          return this.coordinator.receive(process!, message);
        }
        if (message.kind !== "hello") return leave(channel, 1, "a process must begin with a hello");
        const objection = this.objection(message);
        if (objection !== undefined) return leave(channel, 1, objection);
        this.members.set((process = message.process), { channel, hello: message });
        if (message.refusal !== undefined) this.giveUp(new CoarrayError(message.refusal.code, message.refusal.message));
        else if (this.members.size === this.placement.processes) this.formDomains();
      },
      (reason) => {
        if (process === undefined) return;
        const ended = this.children.get(process)?.ended;
        const cause =
          tab === undefined
            ? `lost its connection to the job: ${reason}`
            : "was a tab, which was closed or lost its connection";
        if (ended === undefined) return this.lost(process, cause);
        const late = new Promise<string>((resolve) => setTimeout(resolve, EXPLAIN_MS, cause));
        void Promise.race([ended, late]).then((known) => this.lost(process!, known));
      },
    );
  }

  /** Gives the processes `patience` milliseconds to join. Resolves to the reason if the job cannot start. */
  async gather(patience = Infinity): Promise<Error | undefined> {
    const expire = (): void => this.giveUp(new Error(`${this.absence} within ${patience / 1000} s`));
    const timer = patience === Infinity ? undefined : setTimeout(expire, patience);
    return this.gathered.finally(() => clearTimeout(timer));
  }

  /** For `launch`: gathers the processes, or rejects with the reason. The job calls `close` itself when it ends. */
  async run(patience?: number): Promise<RunningJob> {
    const { coordinator } = this;
    const obstacle = await this.gather(patience);
    const done = coordinator.done.then((outcome) => this.close(outcome.exitCode).then(() => outcome));
    if (obstacle !== undefined) throw await done.then(() => obstacle);
    const { calls } = coordinator;
    return {
      done,
      input: (images, bytes) => coordinator.input(images, bytes),
      abort: (exitCode, text) => coordinator.abort(exitCode, text),
      serving: () => calls.serving(),
      broken: () => calls.broken(),
      call: (request) => {
        const outcome = calls.call(request);
        try {
          // The input must be copied before the caller goes on.
          this.flush?.();
        } catch (error) {
          coordinator.abort(1, `cannot give the images the input of a call: ${(error as Error).message}`);
        }
        return outcome;
      },
      abortCall: () => calls.abortCall(),
      recovered: () => calls.recovered(),
      close: () => calls.close(),
    };
  }

  /** Dismisses every process with the job's exit code. `reason` is for a job that never began. `report` is for tabs. */
  async close(exitCode: number, reason?: string, report?: string): Promise<void> {
    this.giveUp(new Error(NOT_BEGUN));
    for (const tab of this.tabs) leave(tab, exitCode, reason, report);
    for (const { channel } of this.members.values()) if (!this.tabs.has(channel)) leave(channel, exitCode, reason);
    await Promise.all(this.cleanups.splice(0).map((cleanUp) => cleanUp({ exitCode, reason, report })));
  }

  /** Ends the job, unless it has begun. */
  giveUp(error: Error): void {
    if (!this.gathering) return;
    this.endGathering(error);
    this.coordinator.abort(1);
  }

  private tellTabs(text: string): void {
    for (const tab of this.tabs) tab.send({ kind: "notice", text });
  }

  private endGathering(error?: Error): void {
    this.gathering = false;
    this.resolveGathered(error);
  }

  private lost(process: number, cause: string): void {
    this.giveUp(new Error(`process ${process} ${cause}, before the job began`));
    this.coordinator.lost(process, cause);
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

  private formDomains(): void {
    const domains = (this.domains = new Domains(this.hellos.map((hello) => hello.offer)));
    for (const [process, { channel }] of this.members) {
      const files = domains.filesFor(process);
      if (files === undefined) continue;
      this.mapping.add(process);
      channel.send({ kind: "map", files });
    }
    if (this.mapping.size === 0) this.start(domains);
  }

  private mapped(process: number, obstacle?: string): void {
    if (!this.mapping.delete(process) || !this.gathering) return;
    if (obstacle !== undefined) this.domains!.dissolve(process, obstacle);
    if (this.mapping.size === 0) this.start(this.domains!);
  }

  private start({ leaders: domains, refusal }: Domains): void {
    if (refusal !== undefined) return this.giveUp(new CoarrayError("INVALID_ARGUMENT", refusal));
    const { hellos } = this;
    const addresses = hellos.map((hello) => hello.address);
    const crowds = new Map<string | undefined, number>();
    for (const { binding, process } of hellos) {
      crowds.set(binding?.where, (crowds.get(binding?.where) ?? 0) + this.placement.imagesOf(process).length);
    }
    // Images can sleep on a word of another process only if they are of one domain.
    const sharedBoard = this.board !== undefined && new Set(domains).size === 1;
    if (sharedBoard) this.coordinator.callThrough(this.board!);
    for (const [process, { channel, hello }] of this.members) {
      channel.send({ kind: "start", addresses, domains, sharedBoard, crowd: crowds.get(hello.binding?.where)! });
      this.coordinator.attach(process, (message) => channel.send(message));
    }
    this.endGathering();
  }
}

export function leave(channel: CoordinatorEnd | undefined, exitCode: number, reason?: string, report?: string): void {
  channel?.send({ kind: "leave", exitCode, reason, report });
  channel?.close();
}
