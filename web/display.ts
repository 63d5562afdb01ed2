import type { ActivityView } from "../host/browser/activity.js";
import type { WatchedJob } from "../host/browser/launch.js";
import type { Language } from "../host/browser/site-settings.js";
import { naming } from "../transport/memory/image-names.js";
import { byId } from "./dom.js";
import { drawingOf, drawingsOf, MOST_DRAWINGS, type Drawing } from "./drawing.js";
import { Picture } from "./picture.js";
import type { PlaygroundProgram } from "./program.js";
import { Timeline } from "./timeline.js";
import { TrafficMatrix } from "./traffic.js";

/** Figures that change more often cannot be read. */
const TRAFFIC_MS = 200;
/** A job that has drawn nothing by then is told why. */
const PATIENCE_MS = 2000;
const HOW_TO_DRAW: Record<Language, string> = {
  typescript: 'A coarray of real numbers is drawn here if it has a name: allocate("f64", shape, { name: "u" }).',
  assemblyscript: 'A coarray is drawn here if it has a name: allocate<f64>(shape, { name: "u" }).',
  fortran: "Coarrays of integers, logicals and reals are drawn here, and this program has none.",
  c: "A C program's data has no names, so none is drawn. The timeline and the traffic show what it does.",
  wasm: "Coarrays that have names are drawn here, and this program has none.",
};
const ABOUT_MESSAGES =
  "Each arrow is a message, from its send to its receive. A dashed one has not been received. Collectives show as waits.";
/** The pixels that a caption and a legend take. */
const CAPTION = 44;
const OPTIONS = "It takes halo=N, range=LOW..HIGH, and colors=heat, owner or images.";

/** The pictures, the timeline and the traffic matrix. */
export class Display {
  private readonly frame = byId("pictures");
  private readonly timeline = new Timeline(byId("timeline"));
  private readonly traffic = new TrafficMatrix(byId("traffic"));
  private readonly withHalos = new Set<string>();
  private pictures = new Map<string, Picture>();

  constructor(private readonly onPicture: () => void) {
    new ResizeObserver(() => this.layOut()).observe(this.frame);
  }

  /** `note` stands where the pictures will be. */
  reset(images: number, note: string): void {
    showNote(note);
    // An MPI program has no pictures, so the style sheet gives their room to the timeline.
    document.body.classList.toggle("messages", naming.noun === "rank");
    this.pictures = new Map();
    this.frame.replaceChildren();
    byId("readout").textContent = "";
    this.timeline.draw(images);
    this.traffic.reset(images);
    byId("dropped").textContent = "";
  }

  /** Draws a frame whenever the page can show one, and a last one when the job has ended. */
  async follow(job: WatchedJob, { source, language }: PlaygroundProgram, signal: AbortSignal): Promise<void> {
    const onPoint = source.includes("takeInput") ? (point: object) => job.send(point) : undefined;
    const asked = drawingsOf(source);
    const { pictures } = this;
    const add = (drawing: Drawing): void => {
      if (pictures.has(drawing.name) || pictures.size === MOST_DRAWINGS) return;
      pictures.set(drawing.name, new Picture(drawing, this.withHalos, onPoint));
      this.frame.append(pictures.get(drawing.name)!.element);
    };
    asked.forEach(add);
    const began = performance.now();
    let state = "running" as JobState;
    // A hidden tab gets no frames, and must still finish.
    let wake = (): void => undefined;
    void job.done
      .catch(() => undefined)
      .then((result) => {
        state = result?.exitCode === 0 ? "finished" : "failed";
        wake();
      });
    for (let last = false, counted = 0, laidOut = ""; !last;) {
      last = state !== "running";
      const frame = last || new Promise<void>((resolve) => requestAnimationFrame((wake = () => resolve())));
      const { snapshots, names = [], activity } = await job.look([...pictures.keys()]);
      if (signal.aborted) return;
      if (asked.length === 0) for (const name of names) add(drawingOf(name));
      for (const [name, picture] of pictures) if (snapshots.has(name)) picture.draw(snapshots.get(name)!);
      const shapes = String([...pictures.values()].map(({ element, aspect }) => element.hidden || aspect));
      if (shapes !== laidOut) this.layOut();
      laidOut = shapes;
      if (snapshots.size > 0) this.onPicture();
      if (last || performance.now() - began > PATIENCE_MS) {
        const excess = asked.length > MOST_DRAWINGS ? ` Only ${MOST_DRAWINGS} pictures are drawn.` : "";
        showNote(
          (explain([...pictures.values()], names, last ? state : "running", HOW_TO_DRAW[language]) + excess).trim(),
        );
      }
      if (activity !== undefined) this.timeline.draw(activity.lanes.length, activity, last);
      if (activity !== undefined && (last || performance.now() - counted > TRAFFIC_MS)) {
        counted = performance.now();
        this.traffic.draw(activity.traffic);
        byId("dropped").textContent = remarkOn(activity);
      }
      await frame;
    }
  }

  /** Chooses the number of columns in which the smallest picture is largest. */
  private layOut(): void {
    const aspects = [...this.pictures.values()].flatMap(({ element, aspect }) => (element.hidden ? [] : aspect));
    const { clientWidth, clientHeight } = this.frame;
    const sizes = aspects.map((_, k) => {
      const [width, height] = [clientWidth / (k + 1), clientHeight / Math.ceil(aspects.length / (k + 1)) - CAPTION];
      return Math.min(...aspects.map((aspect) => Math.min(width, height * aspect) / Math.sqrt(aspect)));
    });
    this.frame.style.setProperty("--columns", String(sizes.indexOf(Math.max(...sizes)) + 1 || 1));
  }
}

type JobState = "running" | "finished" | "failed";

function remarkOn({ dropped, isCloseUp, arrows }: ActivityView): string {
  if (dropped > 0) return `${dropped.toLocaleString("en")} events dropped`;
  if (isCloseUp) return "zoomed in";
  return arrows === null && naming.noun === "rank" ? "too many to draw" : "";
}

function showNote(note: string): void {
  if (byId("note").textContent !== note) byId("note").textContent = note;
}

/** Why a picture is missing, or not as it was asked for. `names` are those of the job's coarrays. */
function explain(pictures: readonly Picture[], names: readonly string[], state: JobState, howToDraw: string): string {
  if (naming.noun === "rank") return ABOUT_MESSAGES;
  if (names.length === 0 && state === "failed") return "The program ended before it had a coarray to draw.";
  if (pictures.length === 0) return howToDraw;
  const missing = pictures.filter(({ element }) => element.hidden).map(({ drawing }) => drawing.name);
  // A missing picture's coarray may be yet to come.
  const tooEarly = state !== "finished" && missing.length < pictures.length;
  const known = names.length === 0 ? howToDraw : `The program has ${names.join(", ")}.`;
  const absences = (tooEarly ? [] : missing).map((name) =>
    names.includes(name)
      ? `${name} was freed before it could be drawn, or is too large to keep.`
      : `@draw asks for ${name}, but no coarray has that name${state === "running" ? " so far" : ""}. ${known}`,
  );
  const mistakes = pictures.flatMap(({ drawing }) => drawing.mistakes);
  return [...absences, ...(mistakes.length > 0 ? [`@draw has no ${mistakes.join(" or ")}. ${OPTIONS}`] : [])].join(" ");
}
