// One transfer, written in several ways: a column of a matrix on image 1 gets a ramp from image 0.
import { type Coarray, datatype, flush, overlay } from "coarray";
import { measure, names, type Row, world } from "./timing.ts";

const COLUMNS = 32;

/** Rows of one height share their arrays: where a column falls in the cache changes its time by a third. */
const arrays = new Map(
  [16, 4096].map((height) => [height, [world.allocate("f64", [height, COLUMNS]), world.allocate("f64", height)]]),
);

/** `prepare` does what a program would do before its loop, and returns the loop. */
function column(height: number, prepare: (a: Coarray<"f64">, x: Coarray<"f64">) => Row["run"]): Row {
  const [a, x] = arrays.get(height)!;
  a.put(0);
  x.local.set(x.local.map((_, k) => k + 1));
  return {
    run: prepare(a, x),
    verify: () => a.local.every((value, k) => value === (world.image === 1 && k % COLUMNS === 0 ? k / COLUMNS + 1 : 0)),
  };
}

const kept = (height: number) =>
  column(height, (a, x) => {
    const target = a.on(1).section(null, 0);
    return (count) => {
      for (let i = 0; i < count; i++) {
        target.put(x);
        flush(1);
      }
    };
  });

const described = (height: number) =>
  column(height, (a, x) => {
    const target = overlay(a.on(1), datatype.vector(height, 1, COLUMNS, "f64"), 0, 1);
    return (count) => {
      for (let i = 0; i < count; i++) {
        target.put(x);
        flush(1);
      }
    };
  });

const rows: Record<string, () => Row> = {
  kept16: () => kept(16),
  kept4096: () => kept(4096),
  datatype16: () => described(16),
  datatype4096: () => described(4096),
  inloop16: () =>
    column(16, (a, x) => (count) => {
      for (let i = 0; i < count; i++) {
        a.on(1).section(null, 0).put(x);
        flush(1);
      }
    }),
};

for (const name of names) measure(name, rows[name]());
