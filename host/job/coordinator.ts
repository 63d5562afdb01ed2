import { Status } from "../../transport/shm/control.js";
import type { Placement } from "../../transport/memory/placement.js";
import { RaceDetector } from "../tools/check/detector.js";
import { deserialize } from "../base/serialize.js";
import type { ImageReport, Decision } from "../rma/host.js";
import { FailureAgreement } from "../collectives/failure-agreement.js";
import { Inspector, waitsOf } from "./deadlock.js";
import type { Input } from "./input.js";
import type { Chunk, Exit, FromAgent, ToAgent } from "./messages.js";
import { withRaces } from "./races.js";
import {
  deadlockProblem,
  errorProblem,
  errorStopText,
  tabulate,
  type FileNamer,
  type OtherImages,
  type Problem,
} from "./reports.js";
import { nameImages } from "../base/phrases.js";
import type { Thrown } from "./thrown.js";

export interface CoordinatorHooks {
  /** Output in order. While a returned promise is pending, images that go on printing come to wait. */
  output(chunks: readonly Chunk[]): Promise<void> | void;
  /** News that does not end the job: an image has failed. */
  note(text: string): void;
  nameFile: FileNamer;
  /** Reports of kinds that the job itself has no use for. */
  report?(image: number, report: ImageReport): void;
  /** Must end a process that the job has given up, or at least cut it off. */
  expel?(process: number, cause: string): void;
}

export interface Outcome {
  readonly exitCode: number;
  readonly results: unknown[];
  /** Not yet shown: it belongs after all output. */
  readonly problem?: Problem;
}

const WATCH_MS = 250;
const INSPECT_MS = 300;
/** Time for what a lost process had sent to land, and for the cause of a secondary error to be reported. */
const GRACE_MS = 100;
const PING_MS = 500;
const FINISH_MS = 5000;
/** Errors that an image gets because of what another did. */
const SECONDARY = ["COLLECTIVE_MISMATCH", "FAILED_IMAGE"];

/** The one authority on which images have stopped or failed, and on when and how the job ends. */
export class Coordinator {
  readonly done: Promise<Outcome>;
  private resolve!: (outcome: Outcome) => void;
  private readonly status: Status[];
  private readonly results: unknown[];
  private readonly causes = new Map<number, string>();
  /** By process: the way to its agent, or what waits for it to join. A process that is gone has no entry. */
  private readonly agents = new Map<number, ((message: ToAgent) => void) | ToAgent[]>();
  /** Processes that another could not reach, and that have yet to show that they run. */
  private readonly unanswered = new Set<number>();
  private readonly arbiter: FailureAgreement;
  private readonly inspector = new Inspector((process, message) => this.send(process, message));
  private readonly timers = new Set<ReturnType<typeof setTimeout>>();
  private running: number;
  /** Counts what makes a search for deadlock void. */
  private changes = 0;
  /** While this is above 0, the job is about to change, or the inspector is taken. */
  private unsettled = 0;
  private outcome: Outcome | null = null;
  private races: RaceDetector | null = null;

  constructor(
    readonly placement: Placement,
    private readonly hooks: CoordinatorHooks,
  ) {
    this.done = new Promise((resolve) => (this.resolve = resolve));
    this.running = placement.images;
    this.status = new Array<Status>(placement.images).fill(Status.Running);
    this.results = new Array<unknown>(placement.images).fill(undefined);
    for (let process = 0; process < placement.processes; process++) this.agents.set(process, []);
    this.arbiter = new FailureAgreement((image, verdict) => this.answer(image, verdict));
    this.after(WATCH_MS, () => void this.watch());
  }

  /** A process joins, at any time: it is told what it has missed. `send` must keep order, and not call back. */
  attach(process: number, send: (message: ToAgent) => void): void {
    const missed = this.agents.get(process);
    if (!Array.isArray(missed)) return send({ kind: "finish" });
    this.agents.set(process, send);
    missed.forEach((message) => send(message));
  }

  receive(process: number, message: FromAgent): void {
    if (!this.agents.has(process)) return;
    if (message.kind === "output") {
      const written = this.hooks.output(message.chunks);
      void Promise.resolve(written).then(() => this.send(process, { kind: "written" }));
    } else if (message.kind === "finished") this.dismiss(process);
    else if (message.kind === "report") this.report(message.image, message.report);
    else if (this.outcome !== null) return;
    else if (message.kind === "exit") this.exited(message.image, message.exit);
    else if (message.kind === "pong") this.unanswered.delete(process);
    else if (message.kind === "survey") this.inspector.answer(process, message.serial, message.survey);
    else this.unreachable(process, message.process, message.cause);
  }

  /** A process has died or is out of reach. All its images fail, the stopped ones too: their memory is gone. */
  lost(process: number, cause: string): void {
    if (!this.agents.has(process)) return;
    this.hooks.expel?.(process, cause);
    this.dismiss(process);
    if (this.outcome !== null) return;
    this.races?.giveUp(`process ${process} was lost, with part of its record`);
    this.unsettle(GRACE_MS, () => {
      for (const other of this.agents.keys()) this.send(other, { kind: "lost", process });
      this.fail(this.placement.imagesOf(process), `process ${process} ${cause}`);
    });
  }

  /** True also of an image that the job's end has cut off. */
  isRunning(image: number): boolean {
    return this.status[image] === Status.Running;
  }

  /** Passes on what `packInput` made. */
  input({ images, bytes }: Input): void {
    if (this.outcome !== null) return;
    for (const image of images) this.send(this.placement.processOf(image), { kind: "input", image, bytes });
  }

  /** Ends the job from outside. */
  abort(exitCode: number, text?: string): void {
    this.finish(exitCode, text === undefined ? undefined : { kind: "abort", image: 0, text });
  }

  /** A table of what each image does now. */
  async describe(): Promise<string> {
    this.changes++;
    this.unsettled++;
    const waits = waitsOf(await this.inspector.survey([...this.agents.keys()], INSPECT_MS));
    this.unsettled--;
    const waiting = new Set(waits.map((wait) => wait.image));
    const running = this.imagesThatAre(Status.Running).filter((image) => !waiting.has(image));
    return tabulate(waits, { running, ...this.endedImages() }, this.hooks.nameFile);
  }

  private report(image: number, report: ImageReport): void {
    if (report.kind === "check") {
      (this.races ??= new RaceDetector(this.placement.images)).take(image, report.events);
      if (report.confirm) this.answer(image, { kind: "continue" });
    } else if (report.kind !== "progress" && report.kind !== "appeal") this.hooks.report?.(image, report);
    else if (this.outcome === null) this.arbiter.report(image, report);
  }

  private answer(image: number, verdict: Decision): void {
    this.changes++;
    this.send(this.placement.processOf(image), { kind: "verdict", image, verdict });
  }

  private exited(image: number, exit: Exit): void {
    if (exit.kind === "threw") return this.threw(image, exit.thrown);
    if (exit.kind === "errorStop") {
      if (exit.message === undefined) return this.finish(exit.code);
      return this.finish(exit.code, { kind: "errorStop", image, text: errorStopText(image, exit.message) });
    }
    if (exit.kind === "fail") return this.fail([image], "it called failImage()");
    if (exit.result !== undefined) this.results[image] = deserialize(exit.result);
    this.end([image], Status.Stopped);
  }

  private threw(image: number, thrown: Thrown): void {
    const finish = (): void => {
      const problem = errorProblem(image, thrown, this.hooks.nameFile);
      const cause = thrown.code?.endsWith("FAILED_IMAGE") ? this.causes.get(thrown.about ?? -1) : undefined;
      const text = cause ? `${problem.text}\n  image ${thrown.about} failed: ${cause}` : problem.text;
      this.finish(1, { ...problem, text });
    };
    if (SECONDARY.includes(thrown.code ?? "")) this.unsettle(GRACE_MS, finish);
    else finish();
  }

  /**
   * Two processes cannot talk, so one has to go: the peer if it does not answer here either, and otherwise the one
   * with the higher number, since process 0 may hold the coordinator.
   */
  private unreachable(process: number, peer: number, cause: string): void {
    const decide = (): void => {
      if (!this.agents.has(process) || !this.agents.has(peer)) return;
      const loser = this.unanswered.has(peer) ? peer : Math.max(process, peer);
      this.lost(loser, `lost its connection to process ${loser === peer ? process : peer}: ${cause}`);
    };
    this.unanswered.add(peer);
    this.send(peer, { kind: "ping" });
    // If the peer is dead, its control connection is about to say so.
    this.unsettle(GRACE_MS, () => {
      if (this.unanswered.has(peer) && this.agents.has(peer)) this.unsettle(PING_MS, decide);
      else decide();
    });
  }

  private fail(images: readonly number[], cause: string): void {
    const fresh = images.filter((image) => this.status[image] !== Status.Failed);
    if (fresh.length === 0) return;
    for (const image of fresh) this.causes.set(image, cause);
    this.hooks.note(`${nameImages(fresh)} failed: ${cause}`);
    this.end(fresh, Status.Failed);
  }

  private end(images: readonly number[], status: Status.Stopped | Status.Failed): void {
    this.changes++;
    for (const image of images) {
      if (this.status[image] === Status.Running) this.running--;
      this.status[image] = status;
    }
    if (this.running === 0) {
      if (this.status.includes(Status.Stopped)) return this.finish(0);
      return this.finish(1, { kind: "failure", image: images[0], text: "every image has failed (FAILED_IMAGE)" });
    }
    for (const process of this.agents.keys()) this.send(process, { kind: "status", images, status });
    for (const image of images) this.arbiter.ended(image, status);
  }

  private async watch(): Promise<void> {
    const { changes } = this;
    const unchanged = (): boolean => this.changes === changes && this.unsettled === 0;
    const waits = unchanged() ? await this.inspector.findDeadlock([...this.agents.keys()], unchanged) : null;
    if (waits !== null) this.finish(1, deadlockProblem(waits, this.endedImages(), this.hooks.nameFile));
    else if (this.outcome === null) this.after(WATCH_MS, () => void this.watch());
  }

  private finish(exitCode: number, problem?: Problem): void {
    if (this.outcome !== null) return;
    this.outcome = { exitCode, results: this.results, problem };
    this.changes++;
    this.inspector.cancel();
    this.clearTimers();
    this.after(FINISH_MS, () => {
      for (const process of this.agents.keys()) this.lost(process, "did not end with the job");
    });
    if (this.agents.size === 0) this.settle();
    for (const [process, agent] of this.agents) {
      if (Array.isArray(agent)) this.dismiss(process);
      else agent({ kind: "finish" });
    }
  }

  private dismiss(process: number): void {
    this.agents.delete(process);
    if (this.agents.size === 0) this.settle();
  }

  private settle(): void {
    if (this.outcome === null) return;
    this.clearTimers();
    this.resolve(this.races === null ? this.outcome : withRaces(this.outcome, this.races, this.hooks.nameFile));
  }

  private send(process: number, message: ToAgent): void {
    const agent = this.agents.get(process);
    if (!Array.isArray(agent)) agent?.(message);
    else if (message.kind !== "probe") agent.push(message);
  }

  private endedImages(): OtherImages {
    return { stopped: this.imagesThatAre(Status.Stopped), failed: this.imagesThatAre(Status.Failed) };
  }

  private imagesThatAre(status: Status): number[] {
    return [...this.status.keys()].filter((image) => this.status[image] === status);
  }

  /** Does `act` later, and takes no wait for a deadlock until then. */
  private unsettle(milliseconds: number, act: () => void): void {
    this.changes++;
    this.unsettled++;
    this.after(milliseconds, () => {
      this.unsettled--;
      act();
    });
  }

  private after(milliseconds: number, act: () => void): void {
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      act();
    }, milliseconds);
    this.timers.add(timer);
  }

  private clearTimers(): void {
    for (const timer of this.timers) clearTimeout(timer);
    this.timers.clear();
  }
}
