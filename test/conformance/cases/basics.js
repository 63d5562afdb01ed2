import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, range, scalar, TYPES } from "../kit/helpers.js";

export const { cases, test, job } = group("basics");

test("init returns the team of all images, numbered from 0", { world: true }, async (team, api, placement) => {
  equal(team.size, placement.images);
  equal(team.allGather(team.image), range(team.size));
  ok((await api.init()) === team, "a second init returns the same team");
});

test("block shares items out, and the first parts get the extras", (team, { block }) => {
  equal(
    range(3, (i) => block(10, 3, i)),
    [
      [0, 4],
      [4, 7],
      [7, 10],
    ],
  );
  equal(
    range(4, (i) => block(2, 4, i)),
    [
      [0, 1],
      [1, 2],
      [2, 2],
      [2, 2],
    ],
  );
  equal(block(0, 2, 1), [0, 0]);
  equal(block(2 ** 40, 2, 1), [2 ** 39, 2 ** 40]);
  for (const bad of [
    [-1, 2, 0],
    [4, 0, 0],
    [4, 2, 2],
    [4, 2, -1],
    [1.5, 2, 0],
    [NaN, 2, 0],
  ]) {
    throws(["INVALID_ARGUMENT", "OUT_OF_BOUNDS"], () => block(...bad));
  }
});

test("a coarray of each type has its shape, and starts as zeros", (team) => {
  for (const type of TYPES) {
    const a = team.allocate(type, [2, 3]);
    equal([a.type, a.shape, a.length], [type, [2, 3], 6]);
    equal(a.local, new ARRAYS[type](6));
    a.local.fill(scalar(type, 9));
    a.free();
  }
  equal(team.allocate("f64", 5).shape, [5]);
});
