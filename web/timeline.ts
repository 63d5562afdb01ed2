import { BIN_MS, BINS, type ActivityView, type Arrow, type Lane } from "../host/browser/activity.js";
import { imageNumber } from "../transport/memory/image-names.js";
import { imageColor } from "./colors.js";

const LEFT = 34,
  RIGHT = 12,
  TOP = 8,
  BOTTOM = 20;
const LEAST_BINS = 25;
const TICKS_MS = [20, 50, 100, 200, 500, 1000];

/** A lane for each image. Where a column of pixels holds many events, their shares are stacked. */
export class Timeline {
  private readonly context: CanvasRenderingContext2D;
  private shown: Parameters<Timeline["draw"]> = [0];
  private colors: Record<string, string> = {};

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.context = canvas.getContext("2d")!;
    const refresh = (): void => {
      this.colors = Object.fromEntries(
        ["compute", "move", "wait", "raised", "quiet", "text"].map((name) => {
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
    this.drawAxis(view, bins, width, height);
    for (const arrow of view?.arrows ?? []) if (arrow.start >= 0) this.drawArrow(arrow, width / bins, middle);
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

  private drawAxis(view: ActivityView | undefined, bins: number, width: number, height: number): void {
    const { context } = this;
    const offset = view?.offset ?? 0,
      span = bins * BIN_MS;
    const tick = TICKS_MS.find((milliseconds) => (milliseconds / span) * width >= 64) ?? 2000;
    context.fillStyle = this.colors.quiet;
    for (let time = Math.ceil(offset / tick) * tick; time <= offset + span; time += tick) {
      const x = Math.round(((time - offset) / span) * width);
      context.fillRect(x, height, 1, 3);
      context.fillText(`${time / 1000} s`, Math.min(x, width - 6), height + 11);
    }
  }

  private drawArrow({ from, to, start, end }: Arrow, pixelsPerBin: number, middle: (image: number) => number): void {
    const { context } = this;
    const [x, y] = [end * pixelsPerBin, middle(to)];
    const angle = Math.atan2(y - middle(from), x - start * pixelsPerBin);
    context.strokeStyle = this.colors.text;
    context.globalAlpha = 0.6;
    context.beginPath();
    context.moveTo(start * pixelsPerBin, middle(from));
    context.lineTo(x, y);
    for (const turn of [-0.45, 0.45]) {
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
