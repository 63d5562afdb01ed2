import type { Placement } from "../../transport/memory/placement.js";
import { Status } from "../../transport/shm/control.js";
import { nameImages } from "../base/phrases.js";
import { serialize } from "../base/serialize.js";
import { FailureAgreement } from "../collectives/failure-agreement.js";
import { DECISION_TAG, INPUT_TAG, type Decision } from "../rma/host.js";
import { Calls } from "./calls.js";
import { Inspector, waitsOf } from "./deadlock.js";
import type { Printer } from "./lines.js";
import type { Exit, Report, ToCoordinator, ToProcess } from "./messages.js";
import { analyseRaces, RaceReport, type RaceAnalysis } from "./races.js";
import { deadlockProblem, errorProblem, errorStopProblem, inSequence, tabulate, warnOnce } from "./reports.js";
import type { FileNamer, OtherImages, Outcome, Problem } from "./reports.js";
import { isMismatch, isSecondary, type Thrown } from "./thrown.js";

export interface CoordinatorHooks {
  readonly printer: Pick<Printer, "print" | "say">;
  readonly nameFile: FileNamer;
  /** Present if races are to be analysed on another thread. */
  readonly races?: RaceAnalysis;
  /** Gets the reports that the job itself has no use for. */
  report?(image: number, report: Report): void;
  /** Called once, when a stop is requested. */
  stopping?(): void;
  /** Must end a process that the job has given up, or at least cut it off. */
  expel?(process: number, cause: string): void;
}

const WATCH_MS = 250;
const INSPECT_MS = 300;
/** Time for what a lost process had sent to land, and for the cause of a secondary error to be reported. */
const GRACE_MS = 100;
/** After an error, time for the other images to hand in their accesses: a race among them may be its cause. */
const RECORDS_MS = 250;
const PING_MS = 500;
const FINISH_MS = 5000;
/** How long an error is remembered after its disposal has failed: time for the others to report their mismatch. */
const UNWOUND_MS = 1000;

/** The one authority on which images have stopped or failed, and on when and how the job ends. */
export class Coordinator {
  readonly done: Promise<Outcome>;
  readonly calls: Calls;
  /** The error stop that has ended the job, if one has. A page shows its place. */
  errorStop: { readonly image: number; readonly stack: string } | undefined;
  private resolve!: (outcome: Outcome | Promise<Outcome>) => void;
  private readonly status: Status[];
  private readonly results: (Uint8Array | undefined)[];
  private readonly causes = new Map<number, string>();
  /** By process, from the start of the job until the process is gone: what sends to it. */
  private readonly processes = new Map<number, (message: ToProcess) => void>();
  /** By image: the errors that it is unwinding from, the oldest first. */
  private readonly unwinding: Thrown[][];
  /** Processes that another could not reach, and that have yet to show that they run. */
  private readonly unanswered = new Set<number>();
  private readonly agreement: FailureAgreement;
  private readonly inspector = new Inspector(this.processes);
  private readonly timers = new Set<ReturnType<typeof setTimeout>>();
  /** Counts the events that invalidate a search for deadlock. */
  private changes = 0;
  /** Pending work that may wake an image, or that uses the inspector. There is no search for deadlock meanwhile. */
  private unsettled = 0;
  /** What reports call image 0. */
  private first = 0;
  private stopping = false;
  private outcome: Outcome | null = null;
  private races: RaceAnalysis | undefined;
  private readonly raceReport: RaceReport;
  private readonly warn: ReturnType<typeof warnOnce>;

  constructor(
    private readonly placement: Placement,
    private readonly hooks: CoordinatorHooks,
  ) {
    this.done = new Promise((resolve) => (this.resolve = resolve));
    this.status = new Array<Status>(placement.images).fill(Status.Running);
    this.results = this.status.map(() => undefined);
    this.unwinding = this.status.map(() => []);
    this.agreement = new FailureAgreement((image, decision) => this.answer(image, decision));
    this.calls = new Calls(placement.images, {
      order: (order) => this.broadcast({ kind: "order", order }),
      mail: (image, tag, bytes) => this.mail(image, tag, bytes),
      aborting: (active) => this.agreement.setAborting(active),
    });
    this.raceReport = new RaceReport(hooks.nameFile, (text, image) => hooks.printer.say(text, image));
    this.warn = warnOnce(hooks.nameFile, (text, image) => hooks.printer.say(text, image));
  }

  /** Call for each process when the job starts. `send` must keep order, and not call back. */
  attach(process: number, send: (message: ToProcess) => void): void {
    if (this.processes.set(process, send).size === 1) this.after(WATCH_MS, () => void this.watch());
    if (this.stopping) send({ kind: "stopping" });
  }

  /** Makes `stopRequested` true. */
  requestStop(): void {
    if (this.stopping) return;
    this.stopping = true;
    this.broadcast({ kind: "stopping" });
    this.hooks.stopping?.();
  }

  receive(process: number, message: ToCoordinator): void {
    if (!this.processes.has(process)) return;
    if (message.kind === "output") {
      const written = this.hooks.printer.print(message.chunks);
      void Promise.resolve(written).then(() => this.send(process, { kind: "written" }));
    } else if (message.kind === "finished") this.dismiss(process);
    else if (message.kind === "report") this.report(message.image, message.report);
    else if (this.outcome !== null) return;
    else if (message.kind === "sigterm") this.requestStop();
    else if (message.kind === "pong") this.unanswered.delete(process);
    else if (message.kind === "survey") this.inspector.answer(process, message.serial, message.survey);
    else if (message.kind === "unreachable") this.unreachable(process, message.process, message.cause);
  }

  /** A process has died or is out of reach. All its images fail, the stopped ones too: their memory is gone. */
  lost(process: number, cause: string): void {
    if (!this.processes.has(process)) return;
    this.hooks.expel?.(process, cause);
    this.dismiss(process);
    if (this.outcome !== null) return;
    void this.races?.giveUp(`process ${process} was lost, with part of its record`);
    this.unsettle(GRACE_MS, () => {
      this.broadcast({ kind: "lost", process });
      this.fail(this.placement.imagesOf(process), `process ${process} ${cause}`);
    });
  }

  /** An image that was still running when the job ended stays so. */
  isRunning(image: number): boolean {
    return this.status[image] === Status.Running;
  }

  /** Gives `takeInput` a serialized value. */
  input(images: readonly number[], bytes: Uint8Array): void {
    if (this.outcome === null) for (const image of images) this.mail(image, INPUT_TAG, bytes);
  }

  /** Ends the job from outside. */
  abort(exitCode: number, text?: string): void {
    this.finish(exitCode, text === undefined ? undefined : { kind: "abort", image: 0, text });
  }

  /** A table of what each image does now. */
  async describe(): Promise<string> {
    this.changes++;
    this.unsettled++;
    const waits = waitsOf(await this.inspector.survey(INSPECT_MS));
    this.unsettled--;
    const waiting = new Set(waits.map((wait) => wait.image));
    const running = this.imagesThatAre(Status.Running).filter((image) => !waiting.has(image));
    const table = tabulate(waits, { running, ...this.endedImages() }, this.hooks.nameFile, this.first);
    const hidden = this.hiddenError();
    return hidden === undefined ? table : `${table}\nwhile unwinding from ${hidden.text}`;
  }

  private report(image: number, report: Report): void {
    if (report.kind === "check") void this.check(image, report);
    else if (report.kind === "numbering") this.first = this.raceReport.first = report.first;
    else if (report.kind === "warning") this.warn(image, report);
    else if (report.kind === "trace" || report.kind === "named" || report.kind === "slow")
      this.hooks.report?.(image, report);
    else if (this.outcome !== null) return;
    else if (report.kind === "exit") this.exited(image, report.exit);
    else if (report.kind === "unwinding") this.unwinding[image].push(report.thrown);
    else if (report.kind === "agreement" || report.kind === "progress") this.agreement.report(image, report);
    else if (report.kind === "waiting" || report.kind === "noticed") return;
    else if (report.kind !== "unwound") this.calls.report(image, report);
    else if (!report.disposalFailed) this.unwinding[image].pop();
    else this.after(UNWOUND_MS, () => this.unwinding[image].shift());
  }

  private async check(image: number, { events, confirm }: Extract<Report, { kind: "check" }>): Promise<void> {
    this.races ??= this.hooks.races ?? analyseRaces(this.placement.images);
    this.unsettled++;
    this.raceReport.add(await this.races.take(image, events));
    this.unsettled--;
    if (confirm) this.answer(image, { kind: "continue" });
  }

  private answer(image: number, decision: Decision): void {
    this.mail(image, DECISION_TAG, serialize(decision));
  }

  private mail(image: number, tag: number, bytes: Uint8Array): void {
    if (tag !== INPUT_TAG) this.changes++;
    this.send(this.placement.processOf(image), { kind: "mail", image, tag, bytes });
  }

  private exited(image: number, exit: Exit): void {
    if (exit.kind === "threw") return this.threw(image, exit.thrown);
    if (exit.kind === "errorStop") this.errorStop = { image, stack: exit.stack ?? "" };
    if (exit.kind === "errorStop") return this.finish(exit.code, errorStopProblem(image, exit.message, this.first));
    if (exit.kind === "fail") return this.fail([image], "it called failImage()");
    this.results[image] = exit.result;
    this.end([image], Status.Stopped);
  }

  private threw(image: number, thrown: Thrown): void {
    const finish = (): void => {
      const problem = errorProblem(image, thrown, this.hooks.nameFile, this.first);
      const cause = thrown.code?.endsWith("FAILED_IMAGE") ? this.causes.get(thrown.about ?? -1) : undefined;
      const text = cause ? `${problem.text}\n  image ${thrown.about! + this.first} failed: ${cause}` : problem.text;
      this.finish(1, inSequence(isMismatch(thrown) ? this.hiddenError() : undefined, { ...problem, text }));
    };
    if (isSecondary(thrown)) this.unsettle(GRACE_MS, finish);
    else finish();
  }

  /** An error that some image is unwinding from. It is the likely cause of a deadlock or a mismatch. */
  private hiddenError(): Problem | undefined {
    const all = this.unwinding.flatMap((errors, image) => errors.map((thrown) => ({ image, thrown })));
    const first = all.find(({ thrown }) => !isSecondary(thrown)) ?? all.find(({ thrown }) => !isMismatch(thrown));
    return first && errorProblem(first.image, first.thrown, this.hooks.nameFile);
  }

  /**
   * Two processes cannot talk, so one has to go: the peer if it does not answer here either, and otherwise the one
   * with the higher number, since process 0 may hold the coordinator.
   */
  private unreachable(process: number, peer: number, cause: string): void {
    const decide = (): void => {
      if (!this.processes.has(process) || !this.processes.has(peer)) return;
      const loser = this.unanswered.has(peer) ? peer : Math.max(process, peer);
      this.lost(loser, `lost its connection to process ${loser === peer ? process : peer}: ${cause}`);
    };
    this.unanswered.add(peer);
    this.send(peer, { kind: "ping" });
    // If the peer is dead, its control connection is about to say so.
    this.unsettle(GRACE_MS, () => {
      if (this.unanswered.has(peer) && this.processes.has(peer)) this.unsettle(PING_MS, decide);
      else decide();
    });
  }

  private fail(images: readonly number[], cause: string): void {
    const fresh = images.filter((image) => this.status[image] !== Status.Failed);
    if (fresh.length === 0) return;
    for (const image of fresh) this.causes.set(image, cause);
    void this.hooks.printer.say(`${nameImages(fresh.map((image) => image + this.first))} failed: ${cause}`);
    this.end(fresh, Status.Failed);
  }

  private end(images: readonly number[], status: Status.Stopped | Status.Failed): void {
    for (const image of images) this.status[image] = status;
    if (!this.status.includes(Status.Running)) {
      if (this.status.includes(Status.Stopped)) return this.finish(0);
      return this.finish(1, { kind: "failure", image: images[0], text: "every image has failed (FAILED_IMAGE)" });
    }
    this.broadcast({ kind: "status", images, status });
    const [image] = images;
    const [code, how] =
      status === Status.Failed ? ["FAILED_IMAGE", `failed: ${this.causes.get(image)}`] : ["STOPPED_IMAGE", "stopped"];
    this.calls.ended(images, { image, thrown: ownError(code, `image ${image} has ${how} (${code})`) });
    for (const image of images) this.agreement.ended(image, status);
  }

  private async watch(): Promise<void> {
    const { changes } = this;
    const unchanged = (): boolean => this.changes === changes && this.unsettled === 0;
    const waits = unchanged() && !this.calls.idle ? await this.inspector.findDeadlock(unchanged) : null;
    const deadlock = waits && deadlockProblem(waits, this.endedImages(), this.hooks.nameFile, this.first);
    // In a served call, it costs only that call.
    const fatal =
      deadlock !== null && !this.calls.abort({ image: deadlock.image, thrown: ownError("DEADLOCK", deadlock.text) });
    if (fatal) this.finish(1, inSequence(this.hiddenError(), deadlock));
    else if (this.outcome === null) this.after(WATCH_MS, () => void this.watch());
  }

  private finish(exitCode: number, problem?: Problem): void {
    if (this.outcome !== null) return;
    this.outcome = { exitCode, results: this.results, problem };
    this.changes++;
    this.inspector.cancel();
    this.clearTimers();
    this.after(FINISH_MS, () => {
      for (const process of this.processes.keys()) this.lost(process, "did not end with the job");
    });
    if (this.processes.size === 0) this.settle();
    const dismissAll = (): void => this.broadcast({ kind: "finish" });
    const isMistake = problem?.kind === "error" || problem?.kind === "errorStop";
    if (isMistake && this.races !== undefined && this.processes.size > 0) this.after(RECORDS_MS, dismissAll);
    else dismissAll();
  }

  private dismiss(process: number): void {
    this.processes.delete(process);
    if (this.processes.size === 0) this.settle();
  }

  private settle(): void {
    const { outcome, races, raceReport } = this;
    if (outcome === null) return;
    this.clearTimers();
    this.resolve(races?.finish().then((verdict) => raceReport.conclude(outcome, verdict)) ?? outcome);
  }

  private send(process: number, message: ToProcess): void {
    this.processes.get(process)?.(message);
  }

  private broadcast(message: ToProcess): void {
    this.changes++;
    for (const send of this.processes.values()) send(message);
  }

  private endedImages(): OtherImages {
    return { stopped: this.imagesThatAre(Status.Stopped), failed: this.imagesThatAre(Status.Failed) };
  }

  private imagesThatAre(status: Status): number[] {
    return [...this.status.keys()].filter((image) => this.status[image] === status);
  }

  /** Does `act` later, and suspends the search for deadlock until then. */
  private unsettle(milliseconds: number, act: () => void): void {
    this.changes++;
    this.unsettled++;
    this.after(milliseconds, () => {
      this.unsettled--;
      act();
    });
  }

  private after(milliseconds: number, act: () => void): void {
    const overdue = performance.now() + milliseconds + GRACE_MS;
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      // This thread was blocked, as by a terminal, so the answer that `act` would miss may be waiting to be read.
      if (milliseconds >= PING_MS && performance.now() > overdue) this.after(milliseconds, act);
      else act();
    }, milliseconds);
    this.timers.add(timer);
  }

  private clearTimers(): void {
    for (const timer of this.timers) clearTimeout(timer);
    this.timers.clear();
  }
}

function ownError(code: string, text: string): Thrown {
  return { name: "CoarrayError", code, text, stack: "" };
}
