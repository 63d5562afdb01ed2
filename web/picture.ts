import type { DrawnSnapshot as Snapshot } from "../host/browser/named.js";
import { heatRamp, imageRamps, SHADES } from "./colors.js";
import { element, imageNumber, tinted } from "./dom.js";
import type { Drawing } from "./drawing.js";

export type OnPoint = (point: { row: number; column: number }) => void;

/** A larger coarray is sampled, so that drawing it never holds up the page. */
const MOST_PIXELS = 1024;
const VALUE = new Intl.NumberFormat("en", { useGrouping: false });

/** How the images' parts tile the picture: `down` by `across` tiles, each of `rows` by `columns` shown cells. */
interface Tiling {
  down: number;
  across: number;
  rows: number;
  columns: number;
  /** The first shown cell of a part, and the distance between its rows. */
  origin: number;
  stride: number;
  /** Whether all the tiles lie in one part, as a distributed array's do. They may then have fractions of cells. */
  whole: boolean;
  owners: readonly number[];
}

/** One coarray as pixels, under a frame for each image's part. */
export class Picture {
  readonly element = element("figure", { hidden: true });
  private readonly canvas = element("canvas");
  private readonly owners = element("div", { className: "owners" });
  private readonly frame = element("div", { className: "picture", role: "img" }, this.canvas, this.owners);
  private readonly caption = element("figcaption");
  private arranged = "";
  private tiling!: Tiling;
  private pixels!: ImageData;

  constructor(
    readonly drawing: Drawing,
    onPoint?: OnPoint,
  ) {
    this.element.append(this.frame, this.caption);
    if (onPoint !== undefined) this.listen(onPoint);
  }

  draw(snapshot: Snapshot): void {
    const arrangement = `${snapshot.type} ${describeShape(snapshot.shape)}`;
    if (arrangement + (snapshot.blocks?.grid ?? snapshot.coshape) !== this.arranged)
      this.arrange(snapshot, arrangement);
    const parts = snapshot.parts.map(asNumbers);
    const [low, high] = this.drawing.range ?? (this.drawing.colors === "images" ? [0, 1] : extremes(parts));
    const { owners, whole } = this.tiling;
    owners.forEach((owner, k) => this.paint(parts[whole ? 0 : k], k, owner, low, SHADES / (high - low || 1)));
    this.canvas.getContext("2d")!.putImageData(this.pixels, 0, 0);
    // One colour says little about one number.
    if (whole || parts[0]?.length !== 1) return;
    this.owners.querySelectorAll("b").forEach((label, k) => (label.textContent = VALUE.format(parts[k][0])));
  }

  private paint(part: ArrayLike<number>, tile: number, owner: number, low: number, scale: number): void {
    const { down, across, rows, columns, origin, stride, whole } = this.tiling;
    const { colors } = this.drawing;
    const { data, width, height } = this.pixels;
    const pixels = new Uint32Array(data.buffer);
    const edges = (size: number, tiles: number, k: number) =>
      [k, k + 1].map((edge) => Math.ceil((edge * size) / tiles));
    const [top, bottom] = edges(height, down, Math.floor(tile / across));
    const [left, right] = edges(width, across, tile % across);
    const [y0, x0] = whole ? [0, 0] : [top, left];
    const [rowSkip, skip] = [Math.round(rows * down) / height, Math.round(columns * across) / width];
    const first = (owner * SHADES) % imageRamps.length;
    const ramp = colors === "heat" ? heatRamp : imageRamps.subarray(first, first + SHADES);
    for (let y = top; y < bottom; y++) {
      const from = origin + Math.floor((y - y0) * rowSkip) * stride;
      const to = y * width;
      for (let x = left; x < right; x++) {
        const shade = Math.max(0, (part[from + (((x - x0) * skip) | 0)] - low) * scale);
        pixels[to + x] =
          colors === "images" ? imageRamps[(shade >>> 0) % imageRamps.length] : ramp[Math.min(shade, SHADES - 1) | 0];
      }
    }
  }

  private arrange(snapshot: Snapshot, arrangement: string): void {
    const { name, halo } = this.drawing;
    const { down, across, rows, columns, owners, whole } = (this.tiling = tile(snapshot, halo));
    const fit = (cells: number, tiles: number): number =>
      Math.round(tiles * Math.max(1, Math.min(cells, Math.floor(MOST_PIXELS / tiles))));
    this.arranged = arrangement + (snapshot.blocks?.grid ?? snapshot.coshape);
    this.pixels = new ImageData((this.canvas.width = fit(columns, across)), (this.canvas.height = fit(rows, down)));
    const aspect = (across * columns) / (down * rows) || 1;
    this.frame.style.setProperty("--aspect", String(Math.min(4, Math.max(1 / 2, aspect))));
    this.frame.ariaLabel = `The coarray ${name}, in ${owners.length} parts`;
    this.owners.style.setProperty("--columns", String(across));
    const frameOf = (image: number): HTMLElement =>
      tinted(element("div", {}, element("span", {}, `${imageNumber(image)}`), element("b")), image);
    this.owners.replaceChildren(...owners.map(frameOf));
    this.caption.replaceChildren(element("b", {}, name), ` ${arrangement} ${whole ? "in all" : "on each image"}`);
    this.element.hidden = false;
  }

  private listen(onPoint: OnPoint): void {
    const point = (y: number, x: number): void => {
      const { down, across, rows, columns } = this.tiling;
      onPoint({ row: Math.floor(y * down * rows), column: Math.floor(x * across * columns) });
    };
    Object.assign(this.frame, { tabIndex: 0, role: "button" });
    this.frame.onpointerdown = ({ offsetX, offsetY }) =>
      point(offsetY / this.frame.clientHeight, offsetX / this.frame.clientWidth);
    this.frame.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || (event.key !== "Enter" && event.key !== " ")) return;
      event.preventDefault();
      point(0.5, 0.5);
    };
  }
}

/** Fortran, which counts images from 1, has the axes the other way round. */
function describeShape(shape: readonly number[]): string {
  if (imageNumber(0) === 0) return `[${shape.join(", ")}]`;
  return shape.length === 0 ? "scalar" : `(${shape.toReversed().join(", ")})`;
}

/** The last axis runs across, and all others down; so do the coshape's, if it has several. Vectors lie end to end. */
function tile({ shape, coshape, parts, images, blocks }: Snapshot, halo: number): Tiling {
  const stride = shape.at(-1) ?? 1;
  const height = shape.slice(0, -1).reduce((a, b) => a * b, 1);
  if (blocks !== undefined) {
    const { grid, images: all } = blocks;
    const across = grid.at(-1) ?? 1;
    // Blocks along a middle axis take turns in every plane, so the frames show the first of them.
    const owners = all.filter((_, k) => grid.length < 3 || k % (all.length / grid[0]) < across);
    const down = owners.length / across;
    return { down, across, rows: height / down, columns: stride / across, origin: 0, stride, whole: true, owners };
  }
  const across = coshape.length > 1 || shape.length < 2 ? coshape.at(-1)! : 1;
  const top = height > 2 * halo ? halo : 0,
    left = stride > 2 * halo ? halo : 0;
  return {
    down: parts.length / across,
    across,
    rows: height - 2 * top,
    columns: stride - 2 * left,
    origin: top * stride + left,
    stride,
    whole: false,
    owners: images,
  };
}

function asNumbers(part: Snapshot["parts"][number]): ArrayLike<number> {
  if (part instanceof BigInt64Array || part instanceof BigUint64Array) return Float64Array.from(part, Number);
  return part ?? [];
}

function extremes(parts: readonly ArrayLike<number>[]): [number, number] {
  let low = Infinity,
    high = -Infinity;
  for (const part of parts) {
    for (let k = 0; k < part.length; k++) {
      if (part[k] < low) low = part[k];
      if (part[k] > high) high = part[k];
    }
  }
  return [low, high];
}
