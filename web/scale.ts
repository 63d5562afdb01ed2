// From the values of a picture to their colours.

import type { DrawnSnapshot } from "../host/browser/named.js";
import type { Cells, CellValue } from "./cells.js";
import { heatRamp, imageRamps, NOT_FINITE, pixelOf, SHADES } from "./colors.js";
import type { Drawing } from "./drawing.js";

/** Where all values are equal: bright enough to show whose they are. */
const EVEN_SHADE = 0.7 * SHADES;
const NOT_FINITE_PIXELS = new Map([...NOT_FINITE].map(([value, color]) => [value, pixelOf(color)]));

export class Scale {
  /** Of the finite cells. If there are none, `least` is greater than `greatest`. */
  least: CellValue = Infinity;
  greatest: CellValue = -Infinity;
  /** Which of NaN and the infinities some cell has. */
  readonly notFinite = new Set<number>();
  /** The values of the darkest and the brightest shade. */
  readonly low: CellValue;
  readonly high: CellValue;
  private readonly colors: Drawing["colors"];

  constructor({ colors, range }: Drawing, cells: Cells, snapshot: DrawnSnapshot) {
    cells.forEachRun(snapshot, (values, from, to) => this.include(values, from, to));
    [this.low, this.high] = range ?? (colors === "images" ? [0, 1] : [this.least, this.greatest]);
    this.colors = colors;
  }

  /** Gives each of `pixels` the colour of the value at `start` and its offset, among the `values` that `image` holds. */
  paint(pixels: Uint32Array, image: number, values: ArrayLike<CellValue>, start: number, offsets: Int32Array): void {
    const { colors } = this;
    // Halves, since the difference of two floats can overflow.
    const low = Number(this.low) / 2;
    const span = Number(this.high) / 2 - low;
    // A field of zeros is usually one that is yet to be filled.
    const even = colors === "heat" && low === 0 ? 0 : EVEN_SHADE;
    const ramp = colors === "heat" ? heatRamp : imageRamps;
    const first = colors === "owner" ? (image * SHADES) % ramp.length : 0;
    const wraps = colors === "images";
    for (let k = 0; k < pixels.length; k++) {
      const value = Number(values[start + offsets[k]]);
      const shade = span === 0 ? even : ((value * 0.5 - low) / span) * SHADES;
      if (!Number.isFinite(value)) pixels[k] = NOT_FINITE_PIXELS.get(value)!;
      else if (shade <= 0) pixels[k] = ramp[first];
      else pixels[k] = ramp[wraps ? (shade >>> 0) % ramp.length : first + (shade < SHADES ? shade | 0 : SHADES - 1)];
    }
  }

  private include(values: ArrayLike<CellValue>, from: number, to: number): void {
    let { least, greatest } = this;
    for (let k = from; k < to; k++) {
      const value = values[k];
      if (value >= least && value <= greatest) continue;
      if (typeof value === "number" && !Number.isFinite(value)) this.notFinite.add(value);
      else [least, greatest] = [value < least ? value : least, value > greatest ? value : greatest];
    }
    [this.least, this.greatest] = [least, greatest];
  }
}
