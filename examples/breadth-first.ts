// Breadth-first search of a graph whose vertices are dealt out to the images. One drain ends each level.
//   coarray run -n 4 breadth-first.ts [VERTICES]
import { errorStop, init } from "coarray";

const world = await init();
const n = Number(process.argv[2] ?? 1_000_000);
const successors = (vertex: number) => [(vertex + 1) % n, (2 * vertex) % n, (vertex * 31 + 7) % n];

const depths = new Map<number, number>();
let depth = 0, reached: number[] = [];
const visits = world.mailbox("i32", (vertices) => {
  for (const vertex of vertices) {
    if (depths.has(vertex)) continue;
    depths.set(vertex, depth);
    reached.push(vertex);
  }
});
if (world.image === 0) visits.send(0, 0);
visits.drain();
while (world.sum(reached.length) > 0) {
  const frontier = reached;
  [depth, reached] = [depth + 1, []];
  for (const vertex of frontier) for (const next of successors(vertex)) visits.send(next % world.size, next);
  visits.drain();
}

const expected = new Int32Array(n).fill(-1), queue = [(expected[0] = 0)];
for (const vertex of queue) {
  for (const next of successors(vertex)) {
    if (expected[next] >= 0) continue;
    expected[next] = expected[vertex] + 1;
    queue.push(next);
  }
}
if ([...depths].some(([vertex, found]) => found !== expected[vertex])) errorStop("breadth-first: a depth is wrong");
const count = world.sum(depths.size);
if (count !== n) errorStop(`breadth-first: reached ${count} of ${n} vertices`);
if (world.image === 0) console.log(`breadth-first: ${n} vertices in ${depth} levels`);
