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

test("records with their padding are one block", () => {
  expect(layoutOf(struct({ n: "i32", x: "f64" }), 1e6, true)).toEqual(Layout.contiguous(TypeCode.U32, 0, 4e6));
});
