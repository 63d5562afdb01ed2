// Conjugate gradients for Poisson's equation on a square, with a right side whose solution is known.
//   coarray run -n 4 conjugate-gradients.ts [SIZE]
import { errorStop, fold, init, type DistributedArray } from "coarray";

type Field = DistributedArray<"f64">;

const world = await init();
const n = Number(process.argv[2] ?? 256);
const [exact, x, r, p, q] = ["exact", "x", "r", "p", "q"].map((name) => world.distribute("f64", [n, n], { halo: 1, name }));
const dot = (a: Field, b: Field) => world.sum(fold("sum", (a, b) => a * b, a.own(), b.own()));
/** Sets `to` to a + factor * b. */
const combine = (to: Field, a: Field, factor: number, b: Field) => to.own().assign((a, k, b) => a + k * b, a.own(), factor, b.own());

function laplacian(to: Field, u: Field) {
  u.exchange({ corners: false });
  to.own().assign((c, n, s, w, e) => 4 * c - n - s - w - e, u.own(), u.own(-1, 0), u.own(1, 0), u.own(0, -1), u.own(0, 1));
}

exact.generate((i, j) => Math.sin(i / 3) * Math.cos((i * j) / n));
laplacian(r, exact);
p.own().put(r.own());
let steps = 0;
for (let square = dot(r, r), enough = 1e-24 * square; square > enough && steps < n * n; steps++) {
  laplacian(q, p);
  const alpha = square / dot(p, q), before = square;
  combine(x, x, alpha, p);
  combine(r, r, -alpha, q);
  square = dot(r, r);
  combine(p, r, square / before, p);
}

const error = world.max(fold("max", (a, b) => Math.abs(a - b), x.own(), exact.own()));
if (!(error < 1e-7)) errorStop(`conjugate gradients: the solution is wrong by ${error}`);
if (world.image === 0) console.log(`conjugate gradients: ${n} x ${n}, solved in ${steps} steps`);
