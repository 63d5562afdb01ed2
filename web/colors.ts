const IMAGE_COLORS = ["#4c9be8", "#f2a03d", "#3fbf8f", "#e873b0", "#a98af0", "#d9cb45", "#4fcbdb", "#f0786a"];
const GROUND = "#0b0e14";
export const HEAT = [GROUND, "#33135c", "#8c2468", "#dc4c3e", "#fa9d1b", "#fdf6b2"];
/** For a legend, in which grey stands for the colour of any image. */
export const OWNER_SHADES = [GROUND, "#d0d4dc"];
/** Colours that no ramp has. */
export const NOT_FINITE = new Map([
  [-Infinity, "#0000ff"],
  [Infinity, "#00ffff"],
  [NaN, "#00ff00"],
]);

/** Colours in a ramp. */
export const SHADES = 256;

export function imageColor(image: number): string {
  return IMAGE_COLORS[image % IMAGE_COLORS.length];
}

export const heatRamp = ramp(HEAT);

/** From the dark ground, through the colour of an image, to nearly white: `SHADES` pixels for each image in turn. */
export const imageRamps = Uint32Array.from(
  IMAGE_COLORS.flatMap((color) => [...ramp([GROUND, color, "#ffffff"], 0.72)]),
);

export function pixelOf(color: string): number {
  return ramp([color, color])[0];
}

/** Pixels as a canvas stores them, evenly spaced along the first `reach` of the way through `stops`. */
function ramp(stops: readonly string[], reach = 1): Uint32Array {
  const channel = (stop: number, k: number): number => parseInt(stops[stop].slice(1 + 2 * k, 3 + 2 * k), 16);
  const bytes = new Uint8ClampedArray(SHADES * 4).fill(255);
  for (let shade = 0; shade < SHADES; shade++) {
    const position = (shade / SHADES) * reach * (stops.length - 1);
    const stop = Math.floor(position);
    for (let k = 0; k < 3; k++) {
      bytes[shade * 4 + k] = channel(stop, k) + (channel(stop + 1, k) - channel(stop, k)) * (position - stop);
    }
  }
  return new Uint32Array(bytes.buffer);
}
