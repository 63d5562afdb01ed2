import { launchWatched, type PageJob } from "../host/browser/launch.js";
import type { SiteSettings } from "../host/browser/site-settings.js";
import { nameFile } from "../host/browser/stacks.js";
import { nameImages, type Problem } from "../host/job/reports.js";
import type { Program } from "./demos.js";
import { byId, element, showStatus } from "./dom.js";
import { drawingsOf } from "./drawing.js";
import type { Editor } from "./editor.js";
import { Output } from "./output.js";
import { Picture } from "./picture.js";

const VERDICTS = { deadlock: "Deadlock", error: "Ended by an error", errorStop: "Error stop", failure: "Failed", race: "Data race", abort: "Stopped" };

/** Runs one program at a time, and shows what it does. */
export class Runner {
  private readonly output = new Output();
  private readonly pictures = byId("pictures");
  private readonly stopButton = byId<HTMLButtonElement>("stop");
  /** Aborted when the reader stops a run or starts another. */
  private current = new AbortController();

  constructor(private readonly editor: Editor) {}

  clear(images: number): void {
    this.end();
    this.output.reset([...Array(images).keys()]);
    this.editor.mark([]);
    this.showNoPictures("Press Run to see the data.");
    showStatus("ready", "Ready");
  }

  stop(): void {
    this.end();
    showStatus("ready", "Stopped");
  }

  fail(text: string): void {
    this.end();
    this.output.report(text);
    showStatus("failed", "Cannot run");
  }

  async run(program: Program, images: number, site: SiteSettings): Promise<void> {
    this.clear(images);
    const { signal } = (this.current = new AbortController());
    this.stopButton.disabled = false;
    this.showNoPictures("");
    showStatus("running", "Starting");
    const url = site.program?.url ?? URL.createObjectURL(new Blob([`${program.source}\n//# sourceURL=${program.file}`]));
    let problem: Problem | undefined;
    const job = await launchWatched(url, {
      images, heap: site.heap, args: site.program?.args,
      onOutput: (image, line) => signal.aborted || this.output.line(image, line),
    }, { onProblem: (found) => (problem = found) }).finally(() => URL.revokeObjectURL(url));
    if (signal.aborted) return job.terminate();
    signal.onabort = () => void job.terminate();
    showStatus("running", `Running on ${images} image${images === 1 ? "" : "s"}`);

    const began = performance.now();
    const ended = job.done.then((result) => ({ ...result, seconds: (performance.now() - began) / 1000 }));
    const [{ exitCode, seconds }] = await Promise.all([ended, this.draw(job, program, signal)]);
    if (signal.aborted) return;
    this.end();
    this.output.flush();
    if (problem !== undefined) this.explain(problem, program.file);
    else if (exitCode !== 0) showStatus("failed", `Ended with exit code ${exitCode}`);
    else showStatus("done", `Finished in ${seconds.toFixed(1)} s`);
  }

  private end(): void {
    this.current.abort();
    if (document.activeElement === this.stopButton) byId("run").focus();
    this.stopButton.disabled = true;
  }

  /** Draws a frame whenever the page can show one, and a last one when the job has ended. */
  private async draw(job: PageJob, { source }: Program, signal: AbortSignal): Promise<void> {
    const onPoint = source.includes("takeInput") ? (point: object) => job.send(point) : undefined;
    const pictures = drawingsOf(source).map((drawing) => new Picture(drawing, onPoint));
    this.pictures.replaceChildren(...pictures.map((picture) => picture.element));
    let running = true;
    // A hidden tab gets no frames, and must still finish.
    let wake = (): void => undefined;
    void job.done.finally(() => {
      running = false;
      wake();
    });
    for (let last = false; !last; ) {
      last = !running;
      const frame = new Promise<void>((resolve) => (last ? resolve() : requestAnimationFrame((wake = () => resolve()))));
      const snapshots = await Promise.all(pictures.map(({ drawing }) => job.read(drawing.name)));
      if (signal.aborted) return;
      snapshots.forEach((snapshot, k) => snapshot && pictures[k].draw(snapshot));
      await frame;
    }
    if (!signal.aborted && pictures.every((picture) => picture.element.hidden)) {
      this.showNoPictures("A coarray is drawn here if it is allocated with a name, as in allocate(type, shape, { name: \"u\" }).");
    }
  }

  private showNoPictures(why: string): void {
    this.pictures.dataset.empty = why;
    this.pictures.replaceChildren();
  }

  /** Shows a report, with its lines marked in the editor, and each mention of one as a link. */
  private explain({ kind, text, places = [] }: Problem, file: string): void {
    const parts = text.split(/([^\s(]+:\d+(?::\d+)?)/).map((part, k) => {
      const [name, line] = part.split(":");
      return k % 2 === 1 && name === file ? element("button", { onclick: () => this.editor.goTo(Number(line)) }, part) : part;
    });
    this.output.report(...parts);
    this.editor.mark(places.filter(({ frame }) => nameFile(frame.file) === file).map(({ images, what, frame }) => (
      { line: frame.line, message: kind === "deadlock" ? `${nameImages(images)}: ${what}` : what }
    )));
    showStatus("failed", VERDICTS[kind]);
  }
}
