// k-means of the rows of a NumPy file. With no file it writes one, of points around K known centres.
//   coarray run -n 4 k-means.ts [K] [FILE]
import { tmpdir } from "node:os";
import { allocateLocal, errorStop, fold, init, random } from "coarray";

const world = await init();
const [k, file] = [Number(process.argv[2] ?? 5), process.argv[3] ?? `${tmpdir()}/k-means.npy`];
if (process.argv[3] === undefined) {
  const made = world.distribute("f32", [20_000, 3]);
  made.generate((i, j) => 10 * (i % k) + random(1, i, j) - 0.5);
  made.save(file);
}
const points = world.load(file, "f64", { grid: [0, 1] });
const [rows, d] = points.own().shape;
const X = points.own().reshape([rows, 1, d]);
const [centres, sums, sizes] = [d, d, 1].map((columns) => allocateLocal("f64", [k, columns]));
const [distances, labels] = [k, 1].map((columns) => allocateLocal("f64", [rows, columns, 1]));
const clusters = allocateLocal("i32", [k, 1]);
clusters.put([...Array(k).keys()]);
points.section([0, k]).get(centres);

let [steps, error, earlier] = [0, Number.MAX_VALUE, Infinity];
for (; error < earlier; steps++) {
  distances.fold("sum", (x, c) => (x - c) ** 2, X, centres);
  labels.fold("argmin", (distance) => distance, distances);
  sums.fold("sum", (x, label, cluster) => (label === cluster ? x : 0), X, labels, clusters);
  sizes.fold("sum", (label, cluster) => +(label === cluster), labels, clusters);
  centres.assign((sum, size, old) => (size > 0 ? sum / size : old), world.sum(sums), world.sum(sizes), centres);
  labels.fold("min", (distance) => distance, distances);
  [earlier, error] = [error, world.sum(fold("sum", (distance) => distance, labels))];
}

sums.assign((centre, cluster) => Math.abs(centre - 10 * cluster), centres, clusters);
if (process.argv[3] === undefined && !(fold("max", (x) => x, sums) < 0.1)) errorStop("k-means: a centre is wrong");
if (world.image === 0) console.log(`k-means: ${steps} steps, clusters of ${sizes.get().join(", ")}`);
