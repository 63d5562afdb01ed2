import { expect, test } from "vitest";
import { datatype } from "../../host/datatypes/constructors.ts";
import { Layout } from "../../transport/copy/layout.ts";
import { TypeCode } from "../../transport/memory/types.ts";

const { contiguous, indexed, resized, struct, subarray, vector } = datatype;
const layoutOf = (type, count = 1, padded = false) => type.layout([count], [type.extent], padded);

test.each([
  ["a vector", vector(4096, 1, 32, "f64"), 1, [0, [4096], [256]]],
  ["a subarray", subarray([8, 8, 8], [2, 8, 3], [1, 0, 2], "f64"), 1, [528, [16, 3], [64, 8]]],
  ["a vector with no gaps", vector(5, 3, 3, contiguous(2, "f64")), 2, [0, [60], [8]]],
  ["evenly spaced blocks", indexed(2, [9, 6, 3], "f64"), 1, [72, [3, 2], [-24, 8]]],
  ["resized columns", resized(vector(3, 1, 4, "f64"), 0, 8), 4, [0, [4, 3], [8, 32]]],
  ["a struct of one type", struct({ a: "f64", b: contiguous(2, "f64") }), 5, [0, [15], [8]]],
])("%s has the layout of the equivalent section", (_, type, count, section) => {
  expect(layoutOf(type, count)).toEqual(Layout.strided(TypeCode.F64, ...section));
});

test("an irregular datatype is flattened once, with touching runs merged", () => {
  const type = indexed([1, 2, 1, 1], [0, 1, 7, 5], "i32");
  const { index, ends } = layoutOf(type);
  expect([[...index], [...ends]]).toEqual([
    [0, 28, 20],
    [3, 4, 5],
  ]);
  expect(layoutOf(type)).toBe(layoutOf(type));
});

test.each([
  ["single elements", () => indexed(1, [4, 0, 7, 2], "i32"), [4, 0, 7, 2]],
  ["runs", () => resized(indexed([2, 1], [1, 5], "i32"), 0, 32), [1, 2, 5]],
  ["runs that reach the next item", () => indexed([1, 2], [0, 3], "i32"), [0, 3, 4]],
  ["items that go backwards", () => resized(indexed([1, 2], [0, 3], "i32"), 0, -24), [0, 3, 4]],
])("any count of %s has its own elements, whatever counts came before", (_, make, elements) => {
  const type = make();
  for (const count of [9, 3, 1, 8, 0, 2, 5, 7, 12, 4, 9]) {
    const layout = layoutOf(type, count);
    const expected = Array.from({ length: count }, (_, k) => elements.map((at) => 4 * at + k * type.extent)).flat();
    const places = [...(layout.index ?? [])].flatMap((start, run) => {
      const length = layout.ends === null ? 1 : layout.ends[run] - (layout.ends[run - 1] ?? 0);
      return Array.from({ length }, (_, k) => layout.offset + start + 4 * k);
    });
    expect([layout.length, places]).toEqual([expected.length, expected]);
    if (count > 0) expect([layout.low, layout.high]).toEqual([Math.min(...expected), Math.max(...expected) + 4]);
  }
});

test("records with their padding are one block", () => {
  expect(layoutOf(struct({ n: "i32", x: "f64" }), 1e6, true)).toEqual(Layout.contiguous(TypeCode.U32, 0, 4e6));
});
