import { ratio } from "./format.js";
import { picture, text } from "./svg.js";

const WIDTH = 720,
  LEFT = 200,
  RIGHT = 50,
  LINE = 20;

/** Panels of `{ title, bars: [label, ratio][] }` on one logarithmic axis, with bars that start at 1. */
export function chart(panels) {
  panels = panels
    .map(({ title, bars }) => ({ title, bars: bars.filter(([, value]) => Number.isFinite(value)) }))
    .filter(({ bars }) => bars.length > 0);
  const powers = panels.flatMap(({ bars }) => bars.map(([, value]) => Math.log2(value)));
  const low = Math.floor(Math.min(-1, ...powers) - 0.5),
    high = Math.ceil(Math.max(1, ...powers));
  const x = (power) => Math.round(LEFT + ((power - low) / (high - low)) * (WIDTH - LEFT - RIGHT));

  const shapes = [text(x(0) - 8, 22, "end", "← coarray is faster"), text(x(0) + 8, 22, "start", "slower →")];
  let y = 30;
  for (const { title, bars } of panels) {
    shapes.push(text(16, (y += LINE), "title", title));
    const top = y + 8,
      bottom = top + bars.length * LINE;
    for (let power = low; power <= high; power++) {
      shapes.push(`<line x1="${x(power)}" x2="${x(power)}" y1="${top}" y2="${bottom}"${power ? "" : ' class="par"'}/>`);
      shapes.push(text(x(power), bottom + 15, "middle", power < 0 ? `1/${2 ** -power}` : 2 ** power));
    }
    bars.forEach(([label, value], k) => {
      const end = x(Math.log2(value)),
        row = top + k * LINE,
        faster = value <= 1;
      const box = `x="${Math.min(end, x(0))}" y="${row + 3}" width="${Math.max(1, Math.abs(end - x(0)))}" height="14"`;
      shapes.push(text(LEFT - 16, row + 15, "end", label), `<rect ${box} class="${faster ? "faster" : "slower"}"/>`);
      shapes.push(text(end + (faster ? -5 : 5), row + 15, faster ? "end" : "start", ratio(value)));
    });
    y = bottom + LINE + 4;
  }
  return picture("Time of coarray over the time of its peer; lower is better", WIDTH, y + 4, shapes);
}
