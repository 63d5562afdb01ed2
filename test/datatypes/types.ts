// Never run: it must type-check, and each line after a @ts-expect-error must not.
import {
  allocateLocal,
  type Complex,
  datatype,
  deref,
  init,
  openWindow,
  overlay,
  type Section,
  type Value,
} from "coarray";

const world = await init();
const cell = datatype.struct({
  id: "i64",
  wave: "c128",
  corner: datatype.struct({ x: "f32" }),
  position: datatype.contiguous(3, "f64"),
});
const value: Value<typeof cell> = { id: 1n, wave: { re: 1, im: 0 }, corner: { x: 2 }, position: [1, 2, 3] };
const cells = world.allocate(cell, [4, 4], { fill: value });
const win = world.allocateWindow(64);
const column = datatype.vector(2, 1, 4, "f64");

cells.on(0).section(1).put(cells.section(null, 2));
cells.put(value);
cells.field("wave").accumulate("prod", { re: 0, im: 1 });
win.on(0, column, 0, 1).put(new Float64Array(2));
win.on(0, "f64", 0, 2).put(overlay(new Float64Array(8), column, 0, 1));
world.sum(cells.field("wave"));

export const inferred: [
  bigint,
  Section<"f64">,
  Section<"f32">,
  Section<"f64">,
  Complex,
  Float64Array,
  number[][],
  Section<"i32">,
  Float64Array,
] = [
  cells.on(0).at(0, 0).id,
  cells.field("position"),
  cells.field("corner").field("x"),
  deref(cell, allocateLocal(cell, 1).ref).field("wave").field("re"),
  world.sum(value.wave),
  world.allocate("c128", 2).local,
  win.on(0, column, 0, 1).get(),
  openWindow(1n).on("i32", 0, 1),
  win.on(0, "f64", 0, 2).getAccumulate("keep", null),
];

// @ts-expect-error there is no such field
cells.field("mass");
// @ts-expect-error an i64 takes a bigint
cells.field("id").set(0, 0, 1);
// @ts-expect-error fields are missing
cells.set(0, 0, { id: 1n });
// @ts-expect-error there is no such type
datatype.contiguous(2, "f128");
// @ts-expect-error a string is no source
win.on(0, "f64", 0, 2).put("1");
