import { byteCount } from "./format.js";
import { picture, text } from "./svg.js";

const PANEL_WIDTH = 230,
  PANEL_HEIGHT = 130,
  LEFT = 70,
  TOP = 62,
  GAP_X = 50,
  GAP_Y = 56;
const TIMES = ["1 ns", "10 ns", "100 ns", "1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s", "10 s"];

/**
 * A panel for each curve `{ call, placement, points: { size, ours, peer }[] }`: calls down, placements across. Both axes
 * are logarithmic, and the same in every panel. Times are in nanoseconds.
 */
export function sizeChart(curves) {
  const [calls, placements] = ["call", "placement"].map((key) => [...new Set(curves.map((curve) => curve[key]))]);
  const all = curves.flatMap(({ points }) => points);
  const decades = all.flatMap(({ ours, peer }) => [ours, peer].filter(Number.isFinite).map(Math.log10));
  const [low, high] = [Math.floor(Math.min(2, ...decades)), Math.ceil(Math.max(3, ...decades))];
  const sizes = [...new Set(all.map(({ size }) => size))].sort((a, b) => a - b);
  const octaves = Math.log2(sizes.at(-1) / sizes[0]) || 1;

  const key = (x, side, name) =>
    `<polyline points="${x},18 ${x + 28},18" class="${side}"/>${text(x + 34, 22, "", name)}`;
  const shapes = [key(LEFT, "ours", "coarray"), key(LEFT + 110, "peer", "Open MPI")];
  for (const { call, placement, points } of curves) {
    const left = LEFT + placements.indexOf(placement) * (PANEL_WIDTH + GAP_X),
      top = TOP + calls.indexOf(call) * (PANEL_HEIGHT + GAP_Y);
    const x = (size) => Math.round(left + (Math.log2(size / sizes[0]) / octaves) * PANEL_WIDTH),
      y = (decade) => Math.round(top + ((high - decade) / (high - low)) * PANEL_HEIGHT);
    shapes.push(text(left, top - 10, "title", `${call}: ${placement}`));
    for (let decade = low; decade <= high; decade++) {
      shapes.push(`<line x1="${left}" x2="${left + PANEL_WIDTH}" y1="${y(decade)}" y2="${y(decade)}"/>`);
      if (left === LEFT) shapes.push(text(left - 8, y(decade) + 4, "end", TIMES[decade]));
    }
    for (const size of new Set([sizes[0], sizes[sizes.length >> 1], sizes.at(-1)])) {
      shapes.push(`<line x1="${x(size)}" x2="${x(size)}" y1="${top}" y2="${y(low)}"/>`);
      shapes.push(text(x(size), y(low) + 16, "middle", byteCount(size)));
    }
    for (const side of ["peer", "ours"]) {
      const measured = points.filter((point) => Number.isFinite(point[side]));
      const path = measured.map((point) => `${x(point.size)},${y(Math.log10(point[side]))}`);
      shapes.push(`<polyline points="${path.join(" ")}" class="${side}"/>`);
    }
  }
  const width = LEFT + placements.length * (PANEL_WIDTH + GAP_X) - 14,
    height = TOP + calls.length * (PANEL_HEIGHT + GAP_Y) - 24;
  return picture("Time against size, for coarray and Open MPI; lower is better", width, height, shapes);
}
