// Multigrid V-cycles for Poisson's equation on a square. The result has the same bits on any number of images.
//   coarray run -n 4 multigrid.ts [LEVELS]
import { errorStop, fold, init, type DistributedArray } from "coarray";

type Grid = DistributedArray<"f64">;

const world = await init();
const sides = Array.from({ length: Number(process.argv[2] ?? 8) }, (_, k) => 2 ** (k + 1) + 1);
const [u, f, r] = ["u", "f", "r"].map((name) => sides.map((n) => world.distribute("f64", [n, n], { name })));
/** Every `step`th point inside the edge, moved by i and j. */
const inner = (a: Grid, i = 0, j = 0, step = 1) => a.section([step + i, a.shape[0] - 1 + i, step], [step + j, a.shape[0] - 1 + j, step]);
const around = (a: Grid, step = 1) => [[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]].map(([i, j]) => inner(a, i, j, step));
const relax = (k: number) => inner(u[k]).assign((f, c, n, s, w, e) => 0.2 * (f + c + n + s + w + e), inner(f[k]), ...around(u[k]));

function cycle(k: number) {
  for (let sweep = 0; sweep < 3; sweep++) relax(k);
  if (k === 0) return;
  inner(r[k]).assign((f, c, n, s, w, e) => f - 4 * c + n + s + w + e, inner(f[k]), ...around(u[k]));
  inner(f[k - 1]).assign((c, n, s, w, e) => 2 * c + (n + s + w + e) / 2, ...around(r[k], 2));
  u[k - 1].assign(() => 0);
  cycle(k - 1);
  for (const [i, j] of [[0, 0], [0, 1], [1, 0], [1, 1]]) {
    const [n, fine] = [sides[k - 1], u[k].section([i, sides[k], 2], [j, sides[k], 2])];
    const corners = [0, i].flatMap((di) => [0, j].map((dj) => u[k - 1].section([di, n - i + di], [dj, n - j + dj])));
    fine.assign((x, a, b, c, d) => x + (a + b + c + d) / 4, fine, ...corners);
  }
  for (let sweep = 0; sweep < 3; sweep++) relax(k);
}

const top = sides.length - 1;
const exact = world.distribute("f64", u[top].shape);
exact.generate((i, j) => Math.sin((Math.PI * i) / (sides[top] - 1)) * Math.sin((3 * Math.PI * j) / (sides[top] - 1)));
inner(f[top]).assign((c, n, s, w, e) => 4 * c - n - s - w - e, ...around(exact));
for (let round = 0; round < 12; round++) cycle(top);
const error = world.max(fold("max", (a, b) => Math.abs(a - b), u[top].own(), exact.own()));
if (!(error < 1e-8)) errorStop(`multigrid: the solution is wrong by ${error}`);
if (world.image === 0) console.log(`multigrid: ${sides[top]} x ${sides[top]}, wrong by ${error}`);
