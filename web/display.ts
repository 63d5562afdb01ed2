import type { WatchedJob } from "../host/browser/launch.js";
import { byId } from "./dom.js";
import { drawingsOf } from "./drawing.js";
import { Picture } from "./picture.js";
import { Timeline } from "./timeline.js";
import { TrafficMatrix } from "./traffic.js";

/** Figures that change more often cannot be read. */
const TRAFFIC_MS = 200;
const HOW_TO_DRAW = 'A coarray is drawn here if it has a name: allocate("f64", shape, { name: "u" }).';

/** The pictures, the timeline and the traffic matrix. */
export class Display {
  private readonly pictures = byId("pictures");
  private readonly timeline = new Timeline(byId("timeline"));
  private readonly traffic = new TrafficMatrix(byId("traffic"));

  /** `note` stands where the pictures will be. */
  reset(images: number, note: string): void {
    this.showNote(note);
    this.timeline.draw(images);
    this.traffic.reset(images);
    byId("dropped").textContent = "";
  }

  /** Draws a frame whenever the page can show one, and a last one when the job has ended. */
  async follow(job: WatchedJob, source: string, signal: AbortSignal): Promise<void> {
    const onPoint = source.includes("takeInput") ? (point: object) => job.send(point) : undefined;
    const pictures = drawingsOf(source).map((drawing) => new Picture(drawing, onPoint));
    const names = pictures.map(({ drawing }) => drawing.name);
    if (pictures.length === 0) this.showNote(HOW_TO_DRAW);
    this.pictures.replaceChildren(...pictures.map((picture) => picture.element));
    let running = true;
    // A hidden tab gets no frames, and must still finish.
    let wake = (): void => undefined;
    void job.done
      .catch(() => undefined)
      .then(() => {
        running = false;
        wake();
      });
    for (let last = false, counted = 0; !last;) {
      last = !running;
      const frame = last || new Promise<void>((resolve) => requestAnimationFrame((wake = () => resolve())));
      const { snapshots, activity } = await job.look(names);
      if (signal.aborted) return;
      names.forEach((name, k) => snapshots.has(name) && pictures[k].draw(snapshots.get(name)!));
      if (activity !== undefined) this.timeline.draw(activity.lanes.length, activity, last);
      if (activity !== undefined && (last || performance.now() - counted > TRAFFIC_MS)) {
        counted = performance.now();
        this.traffic.draw(activity.traffic);
        const { dropped } = activity;
        if (dropped > 0) byId("dropped").textContent = `${dropped.toLocaleString("en")} events dropped`;
      }
      await frame;
    }
    if (!signal.aborted && pictures.every((picture) => picture.element.hidden)) this.showNote(HOW_TO_DRAW);
  }

  private showNote(note: string): void {
    this.pictures.dataset.empty = note;
    this.pictures.replaceChildren();
  }
}
