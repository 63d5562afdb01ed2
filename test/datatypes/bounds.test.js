import { expect, test } from "vitest";
import { datatype, init, overlay } from "coarray";

const { contiguous, indexed, resized, struct, subarray, vector } = datatype;
const BYTES = { bytes: true };

/** A struct of `[offset, type]` pairs. */
function placed(...fields) {
  const column = (k) => Object.fromEntries(fields.map((field, index) => [`f${index}`, field[k]]));
  return struct(column(1), { offsets: column(0) });
}

// What Open MPI 4.1.4 and MPICH 4.0.2 both give: the lower bound, the extent, and a hash of what MPI_Pack makes of two
// items in the middle of MEMORY.
const AGREED = [
  [contiguous(3, resized("i32", -5, -3)), -11, 3, 2446944982],
  [indexed([2], [2], resized("i8", 3, -1)), 0, 0, 7412210],
  [placed([-16, contiguous(1, resized("i16", -3, -14))]), -19, -14, 4405710],
  [placed([-3, indexed([3], [3], resized("f64", -6, 7))]), 12, 21, 2452161832],
  [placed([-3, resized("i32", -2, 23)]), -5, 23, 1745126685],
  [placed([-6, subarray([1, 2], [1, 1], [0, 0], resized("f64", 0, 23))]), -6, 46, 611039960],
  [placed([-8, resized(resized("i8", 6, 15), 8, -1)]), 0, -1, 6361],
  [placed([0, placed([16, resized("i8", -1, -5)])]), 15, -5, 3549],
  [placed([0, resized("f64", 6, 24)], [8, resized("f64", -1, -16)]), 6, 24, 2585294704],
  [placed([0, subarray([3, 3], [2, 2], [0, 1], resized("f64", -1, -3))]), 0, -27, 3850194369],
  [placed([0, subarray([3, 4], [2, 2], [0, 1], "i32")], [32, vector(1, 3, 2, "i16")]), 0, 48, 1795658202],
  [placed([18, subarray([4, 4], [2, 2], [1, 1], "i8")]), 18, 16, 1493836060],
  [placed([18, vector(3, 3, 16, resized("i16", -7, -14), BYTES)]), -17, 46, 2896727006],
  [placed([24, indexed([3], [-6], resized("i32", 7, -10), BYTES)]), 5, 10, 879558580],
  [placed([24, placed([16, resized("f64", 7, 1)])]), 47, 1, 1554268088],
  [placed([24, resized("i8", -6, -12)]), 18, -12, 5292],
  [placed([24, resized(resized("f64", -8, 3), 2, 9)]), 26, 9, 3236703160],
  [placed([40, resized("i16", 5, -15)], [-8, resized("i16", 4, -15)]), -4, 34, 2213261564],
  [placed([40, vector(1, 1, 40, resized("i32", -3, 17), BYTES)]), 37, 17, 1754460892],
  [placed([48, resized(resized("i8", 2, -1), -5, 2)]), 43, 2, 2574],
  [placed([8, resized(resized("i32", 8, -1), -5, -15)]), 3, -15, 972788380],
  [placed([9, subarray([4, 2], [2, 1], [1, 1], "i16")], [9, resized("f64", 1, -6)]), 9, 16, 2017695828],
  [resized("i16", -3, -2), -3, -2, 14446],
  [resized(contiguous(2, "i8"), 2, -6), 2, -6, 13550],
  [resized(indexed([1], [-1], "f64"), 3, -11), 3, -11, 765551800],
  [resized(placed([15, "i8"]), -5, -12), -5, -12, 3276],
  [resized(resized("f64", -2, -6), 5, -2), 5, -2, 304530712],
  [resized(resized("f64", -3, 22), -1, -10), -1, -10, 627974328],
  [resized(subarray([3, 2], [2, 1], [1, 1], "i16"), -1, -4), -1, -4, 2797187740],
  [resized(vector(1, 2, -2, "i32"), 3, -1), 3, -1, 3063771865],
  [subarray([2, 3], [2, 2], [0, 0], placed([21, "f64"])), 0, 48, 701496288],
  [subarray([3, 2], [2, 1], [1, 1], resized("i16", -5, -8)), 0, -48, 1365035292],
  [vector(2, 1, 3, resized("i16", 4, -5)), -11, 10, 2064123036],
];
const MEMORY = Uint8Array.from({ length: 2 ** 17 }, (_, i) => i * 7 + (i >> 8));

test("explicit bounds and negative extents nest as they do in MPI", async () => {
  await init();
  const ours = AGREED.map(([type]) => {
    const packed = overlay(MEMORY, type, MEMORY.length / 2, 2).pack();
    return [type.lowerBound, type.extent, packed.reduce((hash, byte) => (31 * hash + byte) >>> 0, 0)];
  });
  expect(ours).toEqual(AGREED.map((row) => row.slice(1)));
});
