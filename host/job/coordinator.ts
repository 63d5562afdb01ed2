import type { Placement } from "../../transport/memory/placement.js";
import { Status } from "../../transport/shm/control.js";
import { serialize } from "../base/serialize.js";
import { isMismatch, isSecondary, jobError, type Thrown } from "../base/thrown.js";
import { FailureAgreement } from "../collectives/failure-agreement.js";
import { NoticeTag, type Decision } from "../rma/host.js";
import { CallRunner } from "../serve/calls.js";
import { Dispatcher, type SharedBoard } from "../serve/dispatcher.js";
import { Arbiter } from "./arbiter.js";
import { Inspector, waitsOf } from "./deadlock.js";
import type { Printer } from "./lines.js";
import type { Exit, Report, ToCoordinator, ToProcess } from "./messages.js";
import type { SourceReader } from "./findings.js";
import { analyseRaces, RaceReport, type RaceAnalysis } from "./races.js";
import { deadlockProblem, errorProblem, errorStopProblem, inSequence, tabulate, warnOnce } from "./reports.js";
import type { FileNamer, Outcome, Problem } from "./reports.js";
import { Roster, type Ended } from "./roster.js";
import { Timers } from "./timers.js";
import { UnwindingErrors } from "./unwinding.js";

export interface CoordinatorHooks {
  readonly printer: Pick<Printer, "print" | "say">;
  readonly nameFile: FileNamer;
  readonly readSource?: SourceReader;
  /** Present if races are to be analysed on another thread. */
  readonly races?: RaceAnalysis;
  /** Gets the reports that the job itself has no use for. */
  report?(image: number, report: Report): void;
  /** Called once, when a stop is requested. */
  stopping?(): void;
  /** Must end a process that the job has given up, or at least cut it off. */
  expel?(process: number, cause: string): void;
  /** Gets the line that says that images have failed. The printer gets it too. */
  failed?(text: string): void;
}

/** The pause between two searches for deadlock. */
const WATCH_MS = 250;
/** Time for the images to say what they wait for, when the user asks. */
const INSPECT_MS = 300;
/** Time for what a lost process had sent to land, and for the cause of a secondary error to be reported. */
const GRACE_MS = 100;
/** After an error, time for the other images to hand in their accesses: a race among them may be its cause. */
const RECORDS_MS = 250;
/** Time for a process to end with the job, before it is given up. */
const FINISH_MS = 5000;

/**
 * The one authority on which images have stopped or failed, and on when and how the job ends. It hands each other
 * message to the part whose job that is.
 */
export class Coordinator {
  readonly done: Promise<Outcome>;
  readonly calls: CallRunner;
  /** The error stop that has ended the job, if one has. A page shows its place. */
  errorStop: { readonly image: number; readonly stack: string } | undefined;
  private resolve!: (outcome: Outcome | Promise<Outcome>) => void;
  /** By process, from the start of the job until the process is gone: what sends to it. */
  private readonly processes = new Map<number, (message: ToProcess) => void>();
  private readonly timers = new Timers();
  private readonly inspector = new Inspector(this.processes);
  private readonly arbiter = new Arbiter(this.processes, this.defer.bind(this), this.lost.bind(this));
  private readonly agreement = new FailureAgreement((image, decision) => this.answer(image, decision));
  private readonly roster: Roster;
  private readonly unwinding: UnwindingErrors;
  private readonly dispatcher: Dispatcher;
  private readonly raceReport: RaceReport;
  private readonly warn: ReturnType<typeof warnOnce>;
  private races: RaceAnalysis | undefined;
  private raced = false;
  private stopping = false;
  private outcome: Outcome | null = null;

  constructor(
    private readonly placement: Placement,
    private readonly hooks: CoordinatorHooks,
  ) {
    const { images, processes } = placement;
    const say: Printer["say"] = (text, image) => hooks.printer.say(text, image);
    this.done = new Promise((resolve) => (this.resolve = resolve));
    this.roster = new Roster(images);
    this.unwinding = new UnwindingErrors(images, this.timers, hooks.nameFile);
    this.dispatcher = new Dispatcher((order) => this.broadcast({ kind: "order", order }), processes > 1);
    this.calls = new CallRunner(images, {
      order: (order) => (this.inspector.changed(), this.dispatcher.send(order)),
      mail: (image, tag, bytes) => this.mail(image, tag, bytes),
      aborting: (active) => this.agreement.setAborting(active),
    });
    this.raceReport = new RaceReport(hooks.nameFile, say, hooks.readSource);
    this.warn = warnOnce(hooks.nameFile, say);
  }

  /** Call for each process when the job starts. `send` must keep order, and not call back. */
  attach(process: number, send: (message: ToProcess) => void): void {
    if (this.processes.set(process, send).size === 1) this.timers.after(WATCH_MS, () => void this.watch());
    if (this.stopping) send({ kind: "stopping" });
  }

  /** Every process has mapped this board, so calls need not pass through their progress threads. */
  callThrough(board: SharedBoard): void {
    this.dispatcher.writeOn(board, (image, result) => this.report(image, { kind: "answered", result }));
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
    else if (message.kind === "pong") this.arbiter.answered(process);
    else if (message.kind === "survey") this.inspector.answer(process, message.serial, message.survey);
    else if (message.kind === "unreachable") this.arbiter.unreachable(process, message.process, message.cause);
  }

  /** A process has died or is out of reach. All its images fail, the stopped ones too: their memory is gone. */
  lost(process: number, cause: string): void {
    if (!this.processes.has(process)) return;
    this.hooks.expel?.(process, cause);
    this.dismiss(process);
    if (this.outcome !== null) return;
    void this.races?.giveUp(`process ${process} was lost, with part of its record`);
    this.defer(GRACE_MS, () => {
      this.broadcast({ kind: "lost", process });
      this.fail(this.placement.imagesOf(process), `process ${process} ${cause}`, true);
    });
  }

  /** An image that was still running when the job ended stays so. */
  isRunning(image: number): boolean {
    return this.roster.statusOf(image) === Status.Running;
  }

  /** Gives `takeInput` a serialized value. */
  input(images: readonly number[], bytes: Uint8Array): void {
    this.dispatcher.sentInput();
    if (this.outcome === null) for (const image of images) this.mail(image, NoticeTag.Input, bytes);
  }

  /** Ends the job from outside. */
  abort(exitCode: number, text?: string): void {
    this.finish(exitCode, text === undefined ? undefined : { kind: "abort", image: 0, text });
  }

  /** A table of what each image does now. */
  async describe(): Promise<string> {
    const { roster, inspector } = this;
    const resume = inspector.suspend();
    const waits = waitsOf(await inspector.survey(INSPECT_MS).finally(resume));
    const waiting = new Set(waits.map((wait) => wait.image));
    const running = roster.thatAre(Status.Running).filter((image) => !waiting.has(image));
    const table = tabulate(waits, { running, ...roster.ended }, this.hooks.nameFile, roster.naming);
    const hidden = this.unwinding.likelyCause();
    return hidden === undefined ? table : `${table}\nwhile unwinding from ${hidden.text}`;
  }

  private report(image: number, report: Report): void {
    if (report.kind === "check") void this.check(image, report);
    else if (report.kind === "naming") this.roster.naming = this.raceReport.naming = report.naming;
    else if (report.kind === "warning") this.warn(image, report);
    else if (report.kind === "trace" || report.kind === "named") this.hooks.report?.(image, report);
    else if (this.outcome !== null) return;
    else if (report.kind === "exit") this.exited(image, report.exit);
    else if (report.kind === "noticed") this.roster.noticed(image, report.image);
    else if (report.kind === "unwinding") this.unwinding.begin(image, report.thrown);
    else if (report.kind === "unwound") this.unwinding.end(image, report.disposalFailed);
    else if (report.kind === "agreement" || report.kind === "progress") this.agreement.report(image, report);
    else if (report.kind !== "waiting") this.calls.report(image, report);
  }

  private async check(image: number, { events, confirm }: Extract<Report, { kind: "check" }>): Promise<void> {
    this.races ??= this.hooks.races ?? analyseRaces(this.placement.images);
    const resume = this.inspector.suspend();
    const findings = await this.races.take(image, events);
    this.raced ||= findings.length > 0;
    this.raceReport.add(findings);
    resume();
    if (confirm) this.answer(image, { kind: "continue" });
  }

  private answer(image: number, decision: Decision): void {
    this.mail(image, NoticeTag.Decision, serialize(decision));
  }

  private mail(image: number, tag: number, bytes: Uint8Array): void {
    if (tag !== NoticeTag.Input) this.inspector.changed();
    this.send(this.placement.processOf(image), { kind: "mail", image, tag, bytes });
  }

  private exited(image: number, exit: Exit): void {
    if (exit.kind === "threw") this.threw(image, exit.thrown);
    else if (exit.kind === "fail") this.fail([image], "it called failImage()", false);
    else if (exit.kind === "errorStop") {
      this.errorStop = { image, stack: exit.stack ?? "" };
      this.finish(exit.code, errorStopProblem(image, exit.message, this.roster.naming));
    } else {
      this.roster.stop(image, exit.result);
      this.announceEnd([image], Status.Stopped);
    }
  }

  private threw(image: number, thrown: Thrown): void {
    const finish = (): void => {
      const problem = errorProblem(image, thrown, this.hooks.nameFile, this.roster.naming);
      const cause = thrown.code?.endsWith("FAILED_IMAGE") && this.roster.describeFailure([thrown.about ?? -1]);
      const text = cause ? `${problem.text}\n  ${cause}` : problem.text;
      this.finish(1, inSequence(isMismatch(thrown) ? this.unwinding.likelyCause() : undefined, { ...problem, text }));
    };
    if (isSecondary(thrown)) this.defer(GRACE_MS, finish);
    else finish();
  }

  private fail(images: readonly number[], cause: string, lost: boolean): void {
    const fresh = this.roster.fail(images, cause, lost);
    if (fresh.length === 0) return;
    const text = this.roster.describeFailure(fresh)!;
    void this.hooks.printer.say(text, fresh[0]);
    this.hooks.failed?.(text);
    this.announceEnd(fresh, Status.Failed);
  }

  private announceEnd(images: readonly number[], status: Ended): void {
    const { roster } = this;
    if (!roster.anyRunning) {
      const problem = roster.verdict();
      return this.finish(problem === undefined ? 0 : 1, problem);
    }
    this.broadcast({ kind: "status", images, status });
    this.calls.ended(images, roster.callFailure(images[0]));
    for (const image of images) this.agreement.ended(image, status);
  }

  private async watch(): Promise<void> {
    const waits = this.calls.idle ? null : await this.inspector.findDeadlock();
    const deadlock = waits && deadlockProblem(waits, this.roster.ended, this.hooks.nameFile, this.roster.naming);
    // A deadlock inside a served call fails only that call.
    const fatal =
      deadlock !== null && !this.calls.fail({ image: deadlock.image, thrown: jobError("DEADLOCK", deadlock.text) });
    if (fatal) this.finish(1, inSequence(this.unwinding.likelyCause(), deadlock));
    else if (this.outcome === null) this.timers.after(WATCH_MS, () => void this.watch());
  }

  private finish(exitCode: number, problem?: Problem): void {
    if (this.outcome !== null) return;
    const { timers, processes } = this;
    this.outcome = { exitCode, results: this.roster.results, problem };
    this.calls.break();
    this.inspector.changed();
    this.inspector.cancel();
    timers.clear();
    timers.after(FINISH_MS, () => {
      for (const process of processes.keys()) this.lost(process, "did not end with the job");
    });
    if (processes.size === 0) this.settle();
    const dismissAll = (): void => this.broadcast({ kind: "finish" });
    const isMistake = problem?.kind === "error" || problem?.kind === "errorStop";
    if (isMistake && this.races !== undefined && processes.size > 0) timers.after(RECORDS_MS, dismissAll);
    else dismissAll();
  }

  private dismiss(process: number): void {
    this.processes.delete(process);
    if (this.processes.size === 0) this.settle();
  }

  private settle(): void {
    const { outcome, races, raceReport } = this;
    if (outcome === null) return;
    this.timers.clear();
    const concluded = races
      ?.finish()
      .then((verdict) => ({
        ...raceReport.conclude(outcome, verdict),
        raced: this.raced || verdict.findings.length > 0,
      }));
    this.resolve(concluded ?? outcome);
  }

  private send(process: number, message: ToProcess): void {
    this.processes.get(process)?.(message);
  }

  private broadcast(message: ToProcess): void {
    this.inspector.changed();
    for (const send of this.processes.values()) send(message);
  }

  /** Does `act` later, and suspends the search for deadlock until then. */
  private defer(milliseconds: number, act: () => void): void {
    const resume = this.inspector.suspend();
    this.timers.after(milliseconds, () => (resume(), act()));
  }
}
