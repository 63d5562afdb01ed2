// Each cell depends on the cells above it and to its left. Each image owns a strip of columns,
// and can start a row as soon as its left neighbour has finished that row: a pipeline.
//   coarray run -n 4 wavefront.ts [SIZE]
import { block, errorStop, init } from "coarray";

const world = await init();
const { image: me, size: images } = world;
const n = Number(process.argv[2] ?? 500);
if (!Number.isInteger(n) || n < images) errorStop(`wavefront: SIZE must be a whole number from ${images} up`);

// Row 0 is given. So is column 0 on image 0; elsewhere it is the left neighbour's last column.
const [first, last] = block(n, images, me), columns = last - first, width = Math.ceil(n / images) + 1;
const grid = world.allocate("f64", [n + 1, width], { name: "grid" });
const arrived = world.event();
for (let j = 0; j <= columns; j++) grid.set(0, j, first + j);
if (me === 0) for (let i = 1; i <= n; i++) grid.set(i, 0, i);

function sweep(cells: Float64Array, start: number, columns: number, width: number, left: number): number {
  for (let k = start + 1; k <= start + columns; k++) cells[k] = left += cells[k - width] - cells[k - width - 1];
  return left;
}

for (let i = 1; i <= n; i++) {
  if (me > 0) arrived.wait();
  const edge = sweep(grid.local, i * width, columns, width, grid.local[i * width]);
  if (me < images - 1) grid.on(me + 1).section(i, [0, 1]).put(edge, { notify: arrived });
}

if (me === images - 1) {
  const corner = grid.at(n, columns);
  if (corner !== 2 * n) errorStop(`wavefront: the corner is ${corner}, not ${2 * n}`);
  console.log(`wavefront: ${n} x ${n}, corner ${corner}`);
}
