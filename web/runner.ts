import { launchWatched, type WatchedJob } from "../host/browser/launch.js";
import type { SiteSettings } from "../host/browser/site-settings.js";
import { nameFile } from "../host/browser/stacks.js";
import { TERMINATED } from "../host/job/options.js";
import { type Problem } from "../host/job/reports.js";
import { nameImages } from "../host/base/phrases.js";
import { compile } from "./compiler.js";
import type { Program } from "./demos.js";
import { Display } from "./display.js";
import { byId, counted, element, showStatus } from "./dom.js";
import type { Editor, Remark } from "./editor.js";
import { Output } from "./output.js";

/** Microseconds that each transfer is made to take, for each position of the slider. */
const PACES = [0, 500, 5000, 40_000, 250_000];
const RELOAD_MS = 3000;
const VERDICTS: Record<Problem["kind"], string> = {
  deadlock: "Deadlock",
  error: "Ended by an error",
  errorStop: "Error stop",
  failure: "Failed",
  abort: "Stopped",
  race: "Data race",
};

/** Runs one program at a time, and says how it went. */
export class Runner {
  private readonly output = new Output();
  private readonly display = new Display();
  private readonly stopButton = byId<HTMLButtonElement>("stop");
  private readonly slider = byId<HTMLInputElement>("slow");
  /** Aborted when nothing more of a run is to be shown. */
  private current = new AbortController();
  private job: WatchedJob | undefined;
  private pace: Int32Array<SharedArrayBuffer> | undefined;

  constructor(private readonly editor: Editor) {
    this.slider.oninput = () => this.setPace();
  }

  clear(images: number): void {
    this.end();
    this.output.reset([...Array(images).keys()]);
    this.editor.mark([]);
    this.display.reset(images, "Press Run to see the data.");
    showStatus("ready", "Ready");
  }

  /** A job that has begun still shows its last frame, and the races that it has found. */
  stop(): void {
    if (this.job !== undefined) return void this.job.terminate();
    this.end();
    showStatus("ready", "Stopped");
  }

  fail(text: string): void {
    this.report(text, "", [], "Cannot run");
  }

  async run(program: Program, images: number, site: SiteSettings): Promise<void> {
    this.clear(images);
    const { signal } = (this.current = new AbortController());
    this.stopButton.disabled = false;
    this.display.reset(images, "");
    try {
      const url = site.program?.url ?? (await this.publish(program, signal));
      if (url !== null) await this.follow(program, url, images, site, signal).finally(() => URL.revokeObjectURL(url));
    } catch (error) {
      if (!signal.aborted) this.fail((error as Error).message);
    }
  }

  /** A URL from which the program can be launched; null if it does not compile. */
  private async publish({ source, file, language }: Program, signal: AbortSignal): Promise<string | null> {
    if (language === "typescript") return URL.createObjectURL(new Blob([`${source}\n//# sourceURL=${file}`]));
    showStatus("running", "Compiling");
    const { wasm, diagnostics } = await compile(file, source);
    signal.throwIfAborted();
    if (wasm !== null) return URL.createObjectURL(new Blob([wasm as BlobPart]));
    const text = diagnostics.replace(/ in (\S+)\((\d+),(\d+)\)/g, " in $1:$2:$3").trim();
    const errors = [...text.matchAll(/^ERROR (.*)$[^]*? in (\S+):(\d+):/gm)].filter((match) => match[2] === file);
    this.report(
      text,
      file,
      errors.map(([, message, , line]) => ({ line: Number(line), message })),
      "Does not compile",
    );
    return null;
  }

  private async follow(
    program: Program,
    url: string,
    images: number,
    site: SiteSettings,
    signal: AbortSignal,
  ): Promise<void> {
    showStatus("running", "Starting");
    if (crossOriginIsolated) this.pace ??= new Int32Array(new SharedArrayBuffer(4));
    // On a static host the service worker is about to reload the page. If it does not, the launch says what is wrong.
    else await new Promise((resolve) => setTimeout(resolve, RELOAD_MS));
    this.setPace();
    const check = byId("check").matches(":checked");
    let problem: Problem | undefined;
    const job = await launchWatched(
      url,
      {
        images,
        check,
        heap: site.heap,
        args: site.program?.args,
        onOutput: (image, line) => signal.aborted || this.output.line(image, line),
      },
      { pace: this.pace?.buffer, onProblem: (found) => (problem = found) },
    );
    if (signal.aborted) return job.terminate();
    this.job = job;
    showStatus("running", `Running on ${counted(images, "image")}`);

    const began = performance.now();
    const ended = job.done.then(({ exitCode }) => ({ exitCode, seconds: (performance.now() - began) / 1000 }));
    const [{ exitCode, seconds }] = await Promise.all([ended, this.display.follow(job, program.source, signal)]);
    if (signal.aborted) return;
    if (problem !== undefined) return this.explain(problem, program.file);
    this.end();
    const clean = check ? ", with no race" : "";
    if (exitCode === 0) showStatus("done", `Finished in ${seconds.toFixed(1)} s${clean}`);
    else if (exitCode === TERMINATED) showStatus("ready", "Stopped");
    else showStatus("failed", `Ended with exit code ${exitCode}`);
  }

  private setPace(): void {
    const microseconds = PACES[this.slider.valueAsNumber];
    const text = microseconds === 0 ? "full speed" : `${microseconds / 1000} ms for each transfer`;
    this.slider.title = this.slider.ariaValueText = text;
    if (this.pace === undefined) return;
    Atomics.store(this.pace, 0, microseconds);
    Atomics.notify(this.pace, 0);
  }

  private end(): void {
    this.current.abort();
    void this.job?.terminate();
    this.job = undefined;
    this.output.flush();
    if (document.activeElement === this.stopButton) byId("run").focus();
    this.stopButton.disabled = true;
  }

  private explain({ kind, text, places = [] }: Problem, file: string): void {
    const remarks = places
      .filter(({ frame }) => nameFile(frame.file) === file)
      .map(({ images, what, frame }) => ({
        line: frame.line,
        message: kind === "error" ? what : `${nameImages(images)}: ${what}`,
      }));
    this.report(text, file, remarks, VERDICTS[kind]);
  }

  /** Ends the run with a report, in which each mention of a line of `file` leads to it. */
  private report(text: string, file: string, remarks: readonly Remark[], verdict: string): void {
    this.end();
    this.output.report(
      ...text.split(/([^\s(]{1,255}:\d+(?::\d+)?)/).map((part, k) => {
        const [name, line] = part.split(":");
        const onclick = (): void => this.editor.goTo(Number(line));
        return k % 2 === 1 && name === file ? element("button", { onclick }, part) : part;
      }),
    );
    this.editor.mark(remarks);
    showStatus("failed", verdict);
  }
}
