import type { DrawnSnapshot } from "../host/browser/named.js";
import { imageName, imageNumber } from "../transport/memory/image-names.js";
import { Cells, type Line, type PictureLines } from "./cells.js";
import { PictureCursor } from "./cursor.js";
import { element, placed, tinted } from "./dom.js";
import type { Drawing } from "./drawing.js";
import { Legend } from "./legend.js";
import { exactText, fittedText } from "./numbers.js";
import { Scale } from "./scale.js";

export type OnPoint = (point: { row: number; column: number }) => void;

/** A larger coarray is sampled, so that drawing it never holds up the page. */
const MOST_PIXELS = 1024;
/** More frames than this would hide the cells. */
const MOST_FRAMES = 256;
/** Of a value's label, in pixels: a character, and what the frame and the padding take. The style sheet sets both. */
const LABEL = { character: 7.3, margin: 8 };

/** The rows, or the columns, that the canvas has pixels for. */
type Sample = readonly Line[];
/** Neighbours in a sample that are alike. */
type Band = { readonly from: number; to: number };

/** One coarray as pixels, under a frame for each image's part. */
export class Picture {
  readonly element = element("figure", { hidden: true });
  /** Width over height. */
  aspect = 1;
  private readonly canvas = element("canvas");
  private readonly owners = element("div", { className: "owners" });
  private readonly frame = element("div", { className: "picture" }, this.canvas, this.owners);
  private readonly caption = element("figcaption");
  private readonly halos = element("input", { type: "checkbox" });
  private readonly haloSwitch = element("label", {}, this.halos, "halos");
  private readonly legend: Legend;
  private readonly cursor: PictureCursor;
  private arranged = "";
  private snapshot!: DrawnSnapshot;
  private cells!: Cells;
  private rows: Sample = [];
  private columns: Sample = [];
  private pixels!: ImageData;
  /** Where a frame holds one cell, which shows its value. */
  private labels: { label: HTMLElement; y: number; x: number }[] = [];

  /** `withHalos` has the names of the pictures whose halos the reader has turned on. */
  constructor(
    readonly drawing: Drawing,
    withHalos: Set<string>,
    onPoint?: OnPoint,
  ) {
    this.legend = new Legend(drawing.colors);
    this.cursor = new PictureCursor(
      this.frame,
      (y, x) => this.describe(y, x),
      onPoint && ((y, x) => this.point(y, x, onPoint)),
    );
    this.halos.checked = withHalos.has(drawing.name);
    this.halos.onchange = () => {
      withHalos[this.halos.checked ? "add" : "delete"](drawing.name);
      this.draw(this.snapshot);
    };
    const key = element("div", { className: "key" }, this.legend.element, this.haloSwitch);
    this.element.append(element("div", { className: "room" }, this.frame), this.caption, key);
    new ResizeObserver(() => this.label()).observe(this.frame);
  }

  draw(snapshot: DrawnSnapshot): void {
    this.snapshot = snapshot;
    const arrangement = JSON.stringify({ ...snapshot, parts: this.halos.checked });
    if (arrangement !== this.arranged) this.arrange();
    this.arranged = arrangement;
    const scale = new Scale(this.drawing, this.cells, snapshot);
    this.paint(scale);
    this.legend.show(scale, snapshot.type);
    this.label();
    this.cursor.refresh();
  }

  private paint(scale: Scale): void {
    const { rows, columns, snapshot } = this;
    const pixels = new Uint32Array(this.pixels.data.buffer);
    for (const { from, to } of bandsOf(columns, partOf)) {
      const offsets = Int32Array.from(columns.slice(from, to), ({ offset }) => offset);
      rows.forEach((row, y) => {
        const part = row.part + columns[from].part;
        if (part >= snapshot.parts.length) return;
        const run = pixels.subarray(y * columns.length + from, y * columns.length + to);
        scale.paint(run, snapshot.images[part], snapshot.parts[part], row.offset * columns[from].size, offsets);
      });
    }
    this.canvas.getContext("2d")!.putImageData(this.pixels, 0, 0);
  }

  private label(): void {
    if (this.labels.length === 0) return;
    const room = (this.frame.clientWidth / this.columns.length - LABEL.margin) / LABEL.character;
    for (const { label, y, x } of this.labels) {
      label.textContent = fittedText(this.cells.at(this.snapshot, y, x)!.value, this.snapshot.type, room);
    }
  }

  private arrange(): void {
    const { snapshot, drawing, canvas } = this;
    const { rows, columns, hasHalos } = (this.cells = new Cells(snapshot, drawing.halo, this.halos.checked));
    [this.rows, this.columns] = [sample(rows), sample(columns)];
    this.pixels = new ImageData((canvas.width = this.columns.length || 1), (canvas.height = this.rows.length || 1));
    this.aspect = Math.min(4, Math.max(1 / 2, columns.count / rows.count || 1));
    this.element.style.setProperty("--aspect", String(this.aspect));
    this.element.classList.toggle("wide", this.aspect > 2);
    this.frame.ariaLabel = `The coarray ${drawing.name}. The arrow keys read its elements.`;
    this.cursor.resize(rows.count, columns.count);
    this.drawFrames();
    const whose = snapshot.axes ? "in all" : "on each image";
    const sampled = Math.max(rows.count, columns.count) > MOST_PIXELS ? ", sampled" : "";
    const about = ` ${snapshot.type} ${describeShape(snapshot.shape)} ${whose}${sampled}`;
    this.caption.replaceChildren(element("b", {}, drawing.name), about);
    this.haloSwitch.hidden = !hasHalos;
    this.element.hidden = false;
  }

  private drawFrames(): void {
    const { rows, columns } = this;
    const place = <E extends HTMLElement>(target: E, down: Band, across: Band): E =>
      placed(target, [down.from, down.to, rows.length], [across.from, across.to, columns.length]);
    const [downs, acrosses] = [rows, columns].map((lines) => bandsOf(lines, partOf));
    this.labels = [];
    this.owners.replaceChildren();
    if (downs.length * acrosses.length > MOST_FRAMES) return;

    const [allRows, allColumns] = [rows, columns].map(({ length }) => ({ from: 0, to: length }));
    for (const band of halosOf(rows)) this.owners.append(place(element("i"), band, allColumns));
    for (const band of halosOf(columns)) this.owners.append(place(element("i"), allRows, band));
    const isWhole = rows.length === this.cells.rows.count && columns.length === this.cells.columns.count;
    const tiles = downs.flatMap((down) => acrosses.map((across) => [down, across]));
    const isSingle = isWhole && tiles.length === rows.length * columns.length;
    for (const [down, across] of tiles) {
      const image = this.snapshot.images[rows[down.from].part + columns[across.from].part];
      if (image === undefined) continue;
      const label = element("b");
      const frame = element("div", {}, element("span", {}, `${imageNumber(image)}`), label);
      this.owners.append(place(tinted(frame, image), down, across));
      // One colour says little about one number.
      if (isSingle) this.labels.push({ label, y: down.from, x: across.from });
    }
  }

  private describe(y: number, x: number): string {
    const cell = this.cells.at(this.snapshot, y, x);
    if (cell === undefined) return "No image is here.";
    const { image, index, value, inHalo } = cell;
    const fortran = isFortran() && index.length > 0;
    const subscripts = fortran
      ? `(${index
          .map((k) => k + 1)
          .reverse()
          .join(", ")})`
      : `[${index.join(", ")}]`;
    const name = this.drawing.name + (index.length > 0 ? subscripts : "");
    const where = `${inHalo ? "in the halo of" : "on"} ${imageName(image)}${fortran ? ", counting from 1" : ""}`;
    return `${name} = ${exactText(value, this.snapshot.type)} ${where}`;
  }

  /** A program knows its picture without the halos. */
  private point(y: number, x: number, onPoint: OnPoint): void {
    const [row, column] = [this.cells.rows.at(y).inner, this.cells.columns.at(x).inner];
    if (row !== undefined && column !== undefined) onPoint({ row, column });
  }
}

const partOf = ({ part }: Line): number => part;
/** Fortran counts images from 1, and has its axes the other way round. */
const isFortran = (): boolean => imageNumber(0) === 1;

function describeShape(shape: readonly number[]): string {
  if (!isFortran()) return `[${shape.join(", ")}]`;
  return shape.length === 0 ? "scalar" : `(${shape.toReversed().join(", ")})`;
}

function sample(lines: PictureLines): Sample {
  const length = Math.min(lines.count, MOST_PIXELS);
  return Array.from({ length }, (_, k) => lines.at(Math.floor(((k + 0.5) * lines.count) / length)));
}

function bandsOf(lines: Sample, kindOf: (line: Line) => unknown): Band[] {
  const bands: Band[] = [];
  lines.forEach((line, k) => {
    if (k > 0 && kindOf(line) === kindOf(lines[k - 1])) bands.at(-1)!.to++;
    else bands.push({ from: k, to: k + 1 });
  });
  return bands;
}

function halosOf(lines: Sample): Band[] {
  return bandsOf(lines, ({ inner }) => inner === undefined).filter(({ from }) => lines[from].inner === undefined);
}
