import { counted } from "../host/browser/counted.js";
import { EXERCISE_SECONDS, Transcript } from "../host/browser/exercise-check.js";
import { launchWatched, type WatchedJob } from "../host/browser/launch.js";
import type { Exercise, ProgramVersion } from "../host/browser/site-settings.js";
import { TERMINATED } from "../host/job/options.js";
import type { Problem } from "../host/job/reports.js";
import { FROM_ZERO, naming, setNaming } from "../transport/memory/image-names.js";
import { compile } from "./compiler.js";
import type { Settings } from "./controls.js";
import { Display } from "./display.js";
import { byId, capitalized, showStatus } from "./dom.js";
import type { Editor, Remark } from "./editor.js";
import { Output, type Links } from "./output.js";
import type { PlaygroundProgram } from "./program.js";
import { mentionsOf, remarksIn, remarksInNotice, remarksOf, withTrapReason } from "./remarks.js";
import { inReadersTerms, servedVersion, site } from "./site.js";

const RELOAD_MS = 3000;
const VERDICTS: Record<Problem["kind"], string> = {
  deadlock: "Deadlock",
  error: "Ended by an error",
  errorStop: "Error stop",
  failure: "Failed",
  abort: "Stopped",
  race: "Data race",
};

interface Trial extends Omit<Settings, "pace"> {
  /** For an exercise: gets the lines of each image. */
  readonly printed?: Transcript;
}

const scriptAt = (source: string, file: string): string =>
  URL.createObjectURL(new Blob([`${source}\n//# sourceURL=${file}`]));

/** Runs one program at a time, and says how it went. */
export class Runner {
  private readonly output = new Output();
  private readonly display = new Display(() => {
    this.editor.offerHelp();
    this.reveal("data");
  });
  private readonly stopButton = byId<HTMLButtonElement>("stop");
  private readonly pace = crossOriginIsolated ? new Int32Array(new SharedArrayBuffer(4)) : undefined;
  /** Aborted when nothing more of a run is to be shown. */
  private current = new AbortController();
  private job: WatchedJob | undefined;
  /** The runs that the reader has stopped, or has left for another. */
  private readonly stopped = new WeakSet<AbortSignal>();
  /** The cards that are yet to be scrolled into view, once the run has something in them. */
  private unrevealed = new Set<string>();

  constructor(private readonly editor: Editor) {}

  clear(images: number): void {
    this.stopped.add(this.current.signal);
    this.unrevealed.clear();
    this.end();
    this.blank(images, "Press Run to see the data.");
    showStatus("ready", "Ready");
  }

  /** A job that has begun still shows its last frame, and the races that it has found. */
  stop(): void {
    this.stopped.add(this.current.signal);
    if (this.job !== undefined) return void this.job.terminate();
    this.end();
    showStatus("ready", "Stopped");
  }

  fail(text: string): void {
    this.unrevealed.add("output-card");
    this.report(text, "Cannot run");
  }

  /** The new pace holds at once, also for a job that is running. */
  setPace(microseconds: number): void {
    if (this.pace === undefined) return;
    Atomics.store(this.pace, 0, microseconds);
    Atomics.notify(this.pace, 0);
  }

  /** If the reader has asked for the run, its picture and its report are scrolled into view. */
  async run(program: PlaygroundProgram, settings: Settings, isAttended: boolean): Promise<void> {
    this.unrevealed = new Set(isAttended ? ["data", "output-card"] : []);
    await this.alone(async (signal) => {
      const seconds = await this.attempt(program, settings, signal);
      if (seconds === undefined) return;
      this.end();
      if (this.unrevealed.has("data")) this.reveal("output-card");
      showStatus("done", `Finished in ${seconds.toFixed(1)} s${settings.check ? ", with no race" : ""}`);
    });
  }

  /** `images` is the number on which the answer has failed. */
  async verify(answer: PlaygroundProgram, exercise: Exercise): Promise<{ passed: boolean; images?: number }> {
    const verdict = await this.alone(async (signal) => {
      this.unrevealed = new Set(["output-card"]);
      for (const images of exercise.counts) {
        const printed = new Transcript(images);
        if ((await this.attempt(answer, { images, check: true, printed }, signal)) === undefined) {
          return { passed: false, images: this.stopped.has(signal) ? undefined : images };
        }
        const fault = printed.differenceFrom(await this.solve(exercise, images, signal));
        signal.throwIfAborted();
        if (fault === undefined) continue;
        this.report(fault, "Not yet right");
        return { passed: false, images };
      }
      this.end();
      const counts = exercise.counts.map((count, k, all) =>
        k < all.length - 1 ? `${count}` : counted(count, "image"),
      );
      showStatus("done", `Passed on ${new Intl.ListFormat("en-GB").format(counts)}, with no race`);
      return { passed: true };
    });
    return verdict ?? { passed: false };
  }

  /** Ends what ran before. */
  private async alone<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result | undefined> {
    this.stopped.add(this.current.signal);
    this.end();
    const { signal } = (this.current = new AbortController());
    this.stopButton.disabled = false;
    this.editor.pin();
    try {
      return await work(signal);
    } catch (error) {
      if (!signal.aborted) this.fail((error as Error).message);
      return undefined;
    }
  }

  /** The seconds that it took, if it ended well. Any other ending has been shown. */
  private async attempt(program: PlaygroundProgram, trial: Trial, signal: AbortSignal): Promise<number | undefined> {
    this.blank(trial.images, "");
    const built = await this.build(program, signal);
    if ("url" in built) {
      const { url, source, warnings } = built;
      setNaming(built.naming ?? FROM_ZERO);
      this.blank(trial.images, "");
      if (warnings) this.output.report(warnings, this.linksTo(program.file), "warning");
      return this.follow({ ...program, source }, url, trial, signal).finally(() => URL.revokeObjectURL(url));
    }
    this.display.reset(trial.images, "The program has not run.");
    this.report(built.error, "Does not compile", program.file, remarksIn(built.error, program.file));
    return undefined;
  }

  private async build(
    { kind, source, file, language }: PlaygroundProgram,
    signal: AbortSignal,
  ): Promise<ProgramVersion> {
    if (kind !== "served" && language === "typescript") return { source, url: scriptAt(source, file) };
    showStatus("running", "Compiling");
    if (kind === "served") {
      const version = await servedVersion((text) => signal.aborted || showStatus("running", `Compiling: ${text}`));
      signal.throwIfAborted();
      this.editor.replace(version.source, true);
      this.editor.pin();
      return version;
    }
    const { wasm, diagnostics } = await compile(file, source);
    signal.throwIfAborted();
    const messages = diagnostics.replace(/ in (\S+)\((\d+),(\d+)\)/g, " in $1:$2:$3").trim();
    if (wasm === null) return { source, error: messages };
    return { source, url: URL.createObjectURL(new Blob([wasm as BlobPart])), warnings: messages };
  }

  private async follow(
    program: PlaygroundProgram,
    url: string,
    { images, check, printed }: Trial,
    signal: AbortSignal,
  ): Promise<number | undefined> {
    const { file } = program;
    showStatus("running", "Starting");
    // On a static host the service worker is about to reload the page. If it does not, the launch says what is wrong.
    if (!crossOriginIsolated) await new Promise((resolve) => setTimeout(resolve, RELOAD_MS));
    let problem: Problem | undefined;
    const limit = printed && AbortSignal.timeout(1000 * EXERCISE_SECONDS);
    const onOutput = (image: number, line: string, stream: string): void => {
      printed?.onOutput(image, line, stream);
      if (!signal.aborted) this.output.line(image, line);
    };
    const remarks: Remark[] = [];
    const onNotice = (text: string, image?: number): void => {
      if (signal.aborted) return;
      if (image === undefined) return this.output.report(text, this.linksTo(file), "warning");
      for (const line of text.split("\n")) this.output.line(image, line);
      remarks.push(...remarksInNotice(text, file));
      this.editor.mark(remarks);
    };
    const job = await launchWatched(
      url,
      { images, check, heap: site.heap, args: site.program?.args, signal: limit, onOutput },
      {
        pace: printed && this.pace ? new SharedArrayBuffer(4) : this.pace?.buffer,
        onProblem: (found) => (problem = withTrapReason(found)),
        onNotice,
      },
    );
    if (signal.aborted) return job.terminate().then(() => undefined);
    this.job = job;
    showStatus("running", `${printed ? "Checking" : "Running"} on ${counted(images, naming.noun)}`);

    const began = performance.now();
    const ended = job.done.then(({ exitCode }) => ({ exitCode, seconds: (performance.now() - began) / 1000 }));
    const [{ exitCode, seconds }] = await Promise.all([ended, this.display.follow(job, program, signal)]);
    if (signal.aborted) return undefined;
    this.job = undefined;
    if (problem !== undefined) {
      // Races were printed as they were found.
      if (check) this.output.withdraw(problem.text);
      this.report(problem.text, VERDICTS[problem.kind], file, remarksOf(problem, file));
    } else if (exitCode === 0) {
      return seconds;
    } else if (limit?.aborted) {
      this.report(
        `On ${counted(images, "image")}, it did not end within ${EXERCISE_SECONDS} seconds.`,
        "Not yet right",
      );
    } else {
      this.end();
      if (exitCode === TERMINATED) showStatus("ready", "Stopped");
      else showStatus("failed", `Ended with exit code ${exitCode}`);
    }
    return undefined;
  }

  /** What each image prints in the solution. */
  private async solve({ solution }: Exercise, images: number, signal: AbortSignal): Promise<Transcript> {
    const printed = new Transcript(images);
    const url = scriptAt(solution, "solution.ts");
    const launching = launchWatched(url, { images, heap: site.heap, signal, onOutput: printed.onOutput }, {});
    const { exitCode, error } = await launching.then(({ done }) => done).finally(() => URL.revokeObjectURL(url));
    if (exitCode === 0) return printed;
    throw new Error(`The exercise is at fault: its solution fails on ${counted(images, "image")}.\n${error ?? ""}`);
  }

  private blank(images: number, note: string): void {
    this.output.reset([...Array(images).keys()]);
    byId("noun").textContent = `${capitalized(naming.noun)}s`;
    this.editor.mark([]);
    this.display.reset(images, note);
  }

  private end(): void {
    this.current.abort();
    void this.job?.terminate();
    this.job = undefined;
    this.output.flush();
    if (document.activeElement === this.stopButton) byId("run").focus();
    this.stopButton.disabled = true;
  }

  /** Ends the run with a report, in which each mention of a line of `file` leads to it. */
  private report(text: string, verdict: string, file?: string, remarks: readonly Remark[] = []): void {
    this.end();
    this.output.report(inReadersTerms(text), file === undefined ? undefined : this.linksTo(file));
    this.editor.mark(remarks.map((remark) => ({ ...remark, message: inReadersTerms(remark.message) })));
    showStatus("failed", verdict);
    this.reveal("output-card");
  }

  private linksTo(file: string): Links {
    return { mentions: mentionsOf(file), goTo: (line) => this.editor.goTo(line) };
  }

  private reveal(card: string): void {
    if (this.unrevealed.delete(card)) byId(card).scrollIntoView({ block: "nearest" });
  }
}
