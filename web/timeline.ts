import { BIN_MS, BINS, LEAST_BINS, type ActivityView, type Lane } from "../host/browser/activity.js";
import type { Arrow } from "../host/browser/arrows.js";
import { counted } from "../host/browser/counted.js";
import { imageName, imageNumber, naming } from "../transport/memory/image-names.js";
import { imageColor } from "./colors.js";

const LEFT = 34,
  RIGHT = 12,
  TOP = 8,
  BOTTOM = 20;
const LEAST_TICK_PIXELS = 64;
const ARROWHEAD = [-0.45, 0.45];
const CROSS = [1, 3, 5, 7].map((eighths) => (eighths * Math.PI) / 4);

type Point = readonly [x: number, y: number];

/** A lane for each image. Where a column of pixels holds many events, their shares are stacked. */
export class Timeline {
  private readonly context: CanvasRenderingContext2D;
  private shown: Parameters<Timeline["draw"]> = [0];
  private colors: Record<string, string> = {};

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.context = canvas.getContext("2d")!;
    const refresh = (): void => {
      this.colors = Object.fromEntries(
        ["compute", "move", "wait", "raised", "quiet", "text", "bad"].map((name) => {
          canvas.style.color = `var(--${name})`;
          return [name, getComputedStyle(canvas).color];
        }),
      );
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      this.draw(...this.shown);
    };
    new ResizeObserver(refresh).observe(canvas);
    new MutationObserver(refresh).observe(document.documentElement, { attributes: true });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh);
  }

  /** With `ended`, a job that was shorter than the window is stretched to fill it. */
  draw(images: number, view?: ActivityView, ended = false): void {
    this.shown = [images, view, ended];
    const { context, canvas, colors } = this;
    const width = canvas.width / devicePixelRatio - LEFT - RIGHT;
    const height = canvas.height / devicePixelRatio - TOP - BOTTOM;
    const bins = ended && view ? Math.min(BINS, Math.max(LEAST_BINS, ...view.lanes.map((lane) => lane.end))) : BINS;
    const pitch = height / images,
      thickness = Math.max(1, Math.round(Math.min(22, pitch * 0.72)));
    const middle = (image: number): number => (image + 0.5) * pitch;
    context.reset();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, LEFT * devicePixelRatio, TOP * devicePixelRatio);
    Object.assign(context, { font: "11px system-ui, sans-serif", textBaseline: "middle", textAlign: "center" });
    for (let image = 0; image < images; image++) {
      const top = Math.round(middle(image) - thickness / 2);
      this.fill(imageColor(image), -LEFT + 10, top, 18, thickness);
      context.fillStyle = "#0b0e14";
      if (thickness >= 10) context.fillText(String(imageNumber(image)), -LEFT + 19, top + thickness / 2 + 1);
      this.fill(colors.raised, 0, top, width, thickness);
      if (view !== undefined) this.drawLane(view.lanes[image], top, thickness, width, bins / width);
    }
    this.drawAxis(view?.offset ?? 0, bins * (view?.binMs ?? BIN_MS), width, height);
    const arrows = view?.arrows ?? [];
    const pointAt = (bin: number, image: number): Point => [Math.max(0, (bin * width) / bins), middle(image)];
    for (const { from, to, start, end, message } of arrows) {
      const isLost = end === null && view!.isComplete;
      const style = { strokeStyle: isLost ? colors.bad : colors.text, lineWidth: message ? 1.5 : 1 };
      Object.assign(context, style, { globalAlpha: message ? 1 : 0.6 });
      // A message that is still on its way reaches to the present.
      const tip = pointAt(end ?? Math.min(bins, Math.max(start, view!.lanes[to].end)), to);
      this.drawLine(pointAt(start, from), tip, end === null ? [4, 3] : [], isLost ? CROSS : ARROWHEAD);
    }
    canvas.ariaLabel = `What each ${naming.noun} did, over time.${view?.isComplete ? describeMessages(arrows) : ""}`;
  }

  private drawLane(
    { moving, waiting, start, end }: Lane,
    top: number,
    thickness: number,
    width: number,
    binsPerPixel: number,
  ): void {
    const left = Math.max(0, Math.floor(start / binsPerPixel)),
      right = Math.min(width, Math.ceil(end / binsPerPixel));
    if (left >= right) return;
    this.fill(this.colors.compute, left, top, right - left, thickness);
    const heightAt = (shares: Uint8ClampedArray, x: number): number => {
      const first = Math.floor(x * binsPerPixel);
      const last = Math.min(BINS, Math.max(first + 1, Math.floor((x + 1) * binsPerPixel)));
      let sum = 0;
      for (let bin = first; bin < last; bin++) sum += shares[bin];
      return (thickness * sum) / 255 / (last - first);
    };
    for (const [shares, color] of [
      [waiting, this.colors.wait],
      [moving, this.colors.move],
    ] as const) {
      this.context.fillStyle = color;
      // Neighbouring columns of one height become one rectangle.
      for (let x = left, from = left, tall = 0; x <= right; x++) {
        const next = x === right ? -1 : Math.round(heightAt(shares, x));
        if (next === tall) continue;
        if (tall > 0) this.context.fillRect(from, shares === waiting ? top : top + thickness - tall, x - from, tall);
        [from, tall] = [x, next];
      }
    }
  }

  private drawAxis(offset: number, span: number, width: number, height: number): void {
    const { context } = this;
    const least = (LEAST_TICK_PIXELS / Math.max(width, 1)) * span;
    const power = Math.floor(Math.log10(least));
    const tick = [1, 2, 5, 10].map((factor) => factor * 10 ** power).find((milliseconds) => milliseconds >= least)!;
    const label = (time: number): string => (tick < 20 ? `${+time.toFixed(3)} ms` : `${time / 1000} s`);
    context.fillStyle = this.colors.quiet;
    for (let k = Math.ceil(offset / tick); k * tick <= offset + span; k++) {
      const x = Math.round(((k * tick - offset) / span) * width);
      const text = label(k * tick);
      context.fillRect(x, height, 1, 3);
      context.fillText(text, Math.min(x, width + RIGHT - 2 - context.measureText(text).width / 2), height + 11);
    }
  }

  /** `tip` gives the angles of the short strokes at the end of the line. */
  private drawLine([fromX, fromY]: Point, [x, y]: Point, dashes: number[], tip: readonly number[]): void {
    const { context } = this;
    const angle = Math.atan2(y - fromY, x - fromX);
    context.setLineDash(dashes);
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(x, y);
    context.stroke();
    context.setLineDash([]);
    context.beginPath();
    for (const turn of tip) {
      context.moveTo(x, y);
      context.lineTo(x - 6 * Math.cos(angle + turn), y - 6 * Math.sin(angle + turn));
    }
    context.stroke();
  }

  private fill(color: string, ...rectangle: [number, number, number, number]): void {
    this.context.fillStyle = color;
    this.context.fillRect(...rectangle);
  }
}

/** For those who cannot see the arrows. */
function describeMessages(arrows: readonly Arrow[]): string {
  const messages = arrows.filter(({ message }) => message !== undefined).sort((a, b) => a.start - b.start);
  const routes = messages.map(
    ({ from, to, end }) => `${imageName(from)} to ${imageName(to)}${end === null ? ", never received" : ""}`,
  );
  return routes.length === 0 ? "" : ` ${counted(routes.length, "message")}: ${routes.join("; ")}.`;
}
