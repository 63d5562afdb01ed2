// @draw u halo=1 colors=heat range=0..1.5
import { init, takeInput } from "coarray";

const world = await init();
const { image, size } = world;
const n = 512, steps = 12_000;
const rows = Math.ceil(n / size), width = n + 2;
const above = (image + size - 1) % size;
const below = (image + 1) % size;

// A band of rows, with a rim of halo cells around it.
let u = world.allocate("f64", [rows + 2, width], { name: "u" });
let next = world.allocate("f64", [rows + 2, width]);
let added = 0;

for (let step = 0; step < steps; step++) {
  moveTorches(step);
  // Write my edge rows straight into my neighbours' halos.
  u.on(above).section(rows + 1).put(u.section(1));
  u.on(below).section(0).put(u.section(rows));
  world.sync();
  diffuse(u.local, next.local);
  [u, next] = [next, u];
}

const held = world.sum(heatIn(u.local)), given = world.sum(added);
if (image === 0) {
  console.log(`heat put in:       ${given.toFixed(3)}`);
  console.log(`heat in the plate: ${held.toFixed(3)}`);
}

function diffuse(from: Float64Array, to: Float64Array) {
  for (let i = 1; i <= rows; i++) {
    const first = i * width + 1, last = first + n - 1;
    from[first - 1] = from[last]; // The plate wraps around.
    from[last + 1] = from[first];
    for (let k = first; k <= last; k++) {
      to[k] = 0.2 * (from[k] + from[k - 1] + from[k + 1]
        + from[k - width] + from[k + width]);
    }
  }
}

function moveTorches(step: number) {
  for (let torch = 0; torch < 3; torch++) {
    const angle = step / 900 + torch * 2 * Math.PI / 3;
    const radius = n * (0.26 + 0.12 * Math.sin(step / 500));
    warm(n / 2 + radius * Math.sin(angle),
      n / 2 + radius * Math.cos(angle), 0.2);
  }
  const click = takeInput<{ row: number; column: number }>();
  if (click) warm(click.row, click.column, 200);
}

// Each image warms only the cells that it owns.
function warm(row: number, column: number, heat: number) {
  for (let k = 0; k < 25; k++) {
    const i = Math.round(row) + k % 5 - 2 - image * rows;
    const j = Math.round(column) + Math.floor(k / 5) - 2;
    if (i < 0 || i >= rows || j < 0 || j >= n) continue;
    u.local[(i + 1) * width + j + 1] += heat;
    added += heat;
  }
}

function heatIn(cells: Float64Array) {
  let total = 0;
  for (let i = 1; i <= rows; i++) {
    for (let j = 1; j <= n; j++) total += cells[i * width + j];
  }
  return total;
}
