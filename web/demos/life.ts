// @draw board halo=1 colors=owner range=0..1
import { init } from "coarray";

const world = await init();
const n = 96, generations = 300;

// Arrange the images in a grid, as square as it can be.
let high = Math.floor(Math.sqrt(world.size));
while (world.size % high !== 0) high--;
const wide = world.size / high;
const rows = Math.ceil(n / high), columns = Math.ceil(n / wide);
const board = world.allocate("u8", [rows + 2, columns + 2], {
  name: "board", coshape: [high, wide],
});
const [p, q] = board.cosubscripts();
const neighbour = (down: number, right: number) =>
  board.on([(p + down + high) % high, (q + right + wide) % wide]);

// The same soup, however the board is shared out.
forEachCell((i, j) => {
  const cell = (p * rows + i - 1) * n + q * columns + j - 1;
  board.set(i, j, (cell * cell * 31 + cell) % 1009 < 350 ? 1 : 0);
});

for (let generation = 0; generation < generations; generation++) {
  // A column is strided in memory, and still one put.
  const inner = [1, rows + 1] as const;
  neighbour(0, -1).section(inner, columns + 1)
    .put(board.section(inner, 1));
  neighbour(0, 1).section(inner, 0)
    .put(board.section(inner, columns));
  world.sync();
  // Whole rows carry the corners along.
  neighbour(-1, 0).section(rows + 1).put(board.section(1));
  neighbour(1, 0).section(0).put(board.section(rows));
  world.sync();
  live(board.get());
  world.sync();
  await new Promise((wake) => setTimeout(wake, 25));
}

let alive = 0;
forEachCell((i, j) => (alive += board.at(i, j)));
console.log(`${alive} cells live in tile [${p}, ${q}]`);
const total = world.sum(alive);
if (world.image === 0) console.log(`population: ${total}`);

function live(old: Uint8Array) {
  const w = columns + 2;
  forEachCell((i, j) => {
    const k = i * w + j;
    const around = old[k - w - 1] + old[k - w] + old[k - w + 1]
      + old[k - 1] + old[k + 1]
      + old[k + w - 1] + old[k + w] + old[k + w + 1];
    board.local[k] = around === 3 ? 1 : around === 2 ? old[k] : 0;
  });
}

function forEachCell(visit: (i: number, j: number) => void) {
  for (let i = 1; i <= rows; i++) {
    for (let j = 1; j <= columns; j++) visit(i, j);
  }
}
