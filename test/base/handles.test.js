// How the runtime's objects look to a test runner.

import assert from "node:assert";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { allocateLocal, allocateLocalWindow, datatype, init } from "../../dist/index.js";

const world = await init();
const array = (length, fill) => world.allocate("f64", length, { fill });
const MAKERS = {
  coarray: (k) => array(4, k),
  "a long section": (k) => {
    const long = array(1000, 0);
    long.set(999, k);
    return long.section();
  },
  "a local array of records": (k) => allocateLocal(datatype.struct({ x: "i64" }), k),
  "a distributed array": (k) => world.distribute("f64", 4, { fill: k }),
  atomic: (k) => array(4, 0).atomic(k),
  datatype: (k) => datatype.vector(2, 1, 2, k === 1 ? "i32" : "f32"),
  team: () => world.split(0),
  event: () => world.event(),
  lock: () => world.lock(),
  channel: () => world.channel(),
  mailbox: () => world.mailbox(() => {}),
  window: () => world.allocateWindow(8),
  "a dynamic window": () => world.dynamicWindow(),
  "a local window": () => allocateLocalWindow(8),
};

test.each(Object.keys(MAKERS))("%s differs from another, and shows nothing of the runtime", (kind) => {
  expect(MAKERS[kind](1)).not.toEqual(MAKERS[kind](2));
  assert.notDeepStrictEqual(MAKERS[kind](1), MAKERS[kind](2));
  const whole = inspect(MAKERS[kind](1), { customInspect: false, getters: true, depth: Infinity });
  expect(whole.length).toBeLessThan(500);
  expect(whole).not.toMatch(/target|segment|group|block|storage|definition/);
});

test("sections that show all their values compare by them, and still work", () => {
  const [a, b] = [array(4, 1), array(8, 1).section([0, 4])];
  expect(a).toEqual(b);
  expect(a).toMatchObject({ summary: { type: "f64", shape: [4], values: [1, 1, 1, 1] } });
  b.set(3, 2);
  expect(a).not.toEqual(b);
  expect([b.at(3), b.length]).toEqual([2, 4]);
});
