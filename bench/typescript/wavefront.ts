// Synch_p2p: a pipeline over strips of columns, with one message for each row. The last corner feeds the first.
import { measure, world } from "./timing.ts";

const N = 2048;
const { image: me, size: images } = world;
const columns = N / images,
  width = columns + 1,
  last = me === images - 1;
const grid = world.allocate("f64", [N + 1, width]),
  arrived = world.event();
const next = grid.on((me + 1) % images);
for (let j = 0; j <= columns; j++) grid.set(0, j, me * columns + j);
if (me === 0) for (let i = 1; i <= N; i++) grid.set(i, 0, i);

function sweep(cells: Float64Array, start: number, width: number): number {
  let left = cells[start];
  for (let k = start + 1, end = start + width; k < end; k++) cells[k] = left += cells[k - width] - cells[k - width - 1];
  return left;
}

function send(row: number, value: number) {
  next.set(row, 0, value);
  arrived.post((me + 1) % images);
}

measure("wavefront", {
  collective: true,
  run(count) {
    for (let step = 0; step < count; step++) {
      for (let i = 1; i <= N; i++) {
        if (me > 0) arrived.wait();
        const edge = sweep(grid.local, i * width, width);
        if (!last) send(i, edge);
      }
      if (last) send(0, -grid.at(N, columns));
      if (me === 0) arrived.wait();
    }
  },
  verify: (total) => !last || grid.at(N, columns) === total * 2 * N,
});
