import { equal, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, range, ring } from "../kit/helpers.js";

export const { cases, test, job } = group("arguments");

/** Gives `later` in place of each of its properties, once that has been read. */
function fickle(value, later) {
  const read = new Set();
  const get = (target, key) => (key in later && read.has(key) ? later[key] : (read.add(key), target[key]));
  return new Proxy(value, { get });
}

/** Makes `call` whenever a property is read. */
const calling = (value, call) => new Proxy(value, { get: (target, key) => (call(), target[key]) });

test("are read once", (team) => {
  const { me, n, left, right } = ring(team);
  const [x, guard] = [team.allocate("i32", 2), team.allocate("i32", 32)];
  const far = x.on(right);
  far.section(fickle([0, 2, 1], { 0: 16, 1: 30, 2: 8 })).put(9);
  far.put(fickle([1, 2], { length: 20, 0: "a" }));
  far.scatter(fickle([1], { 0: 17, length: 3 }), [me]);
  equal(x.on(fickle([right], { 0: n })).at(0), 1);
  team.sync(fickle(range(n), { 0: n, length: n + 1 }));
  equal([x.local, guard.local], [Int32Array.of(1, left), new Int32Array(32)]);
  equal(
    team.allToAll(fickle(range(n), { length: n + 1 })),
    range(n, () => me),
  );
  equal(team.allocate("i32", fickle([2, 3], { 0: 1e9, length: 5 })).shape, [2, 3]);
  equal(team.sum(fickle({ re: 1, im: 2 }, { re: "a", im: null })), { re: n, im: 2 * n });
});

test("may make calls of their own", (team, api) => {
  const { right } = ring(team);
  const other = filled(team, "i32", 200, (i) => i).on(right);
  const z = api.allocateLocal("i32", 200);
  for (const count of [2, 100]) {
    const nested = () => {
      other.gather(Int32Array.from(range(count), (k) => 199 - k));
      api.allocateLocal("i32", 2).put(-1);
    };
    const positions = range(count);
    const expected = Int32Array.from(range(200), (k) => (k < count ? k + 1 : 0));
    const values = range(count, (k) => k + 1);
    for (const put of [
      () => z.scatter(Int32Array.from(positions), calling(values, nested)),
      () => z.scatter(calling(positions, nested), values),
      () => z.scatter(positions, values, calling({}, nested)),
      () => z.section([0, count]).put(calling(values, nested), calling({}, nested)),
    ]) {
      z.put(0);
      put();
      equal(z.local, expected, String(put));
    }
    z.scatter(calling(positions, nested), 7);
    equal(z.at(count - 1), 7);
  }
  const nestedSum = {
    get total() {
      return team.sum(1);
    },
  };
  equal(
    team.allGather(nestedSum),
    range(team.size, () => ({ total: team.size })),
  );
});

test("an error names the outer call, and what a nested call freed stays untouched", (team, api) => {
  const a = api.allocateLocal("i32", 2);
  throws("OUT_OF_BOUNDS", () => a.scatter(calling([0, 2], api.stats), 1), /scatter into local array/);
  throws("OUT_OF_BOUNDS", () => a.section(calling([0, 3], api.stats)), /section of local array/);
  throws("INVALID_ARGUMENT", () => api.datatype.indexed(1, calling([0.5], api.stats), "f64"), /datatype\.indexed:/);
  throws("INVALID_ARGUMENT", () => api.datatype.struct(calling({ x: "f65" }, api.stats)), /datatype\.struct:/);
  let heir;
  const source = {
    length: 2,
    0: 1,
    get 1() {
      a.free();
      heir = api.allocateLocal("i32", 2);
      return 2;
    },
  };
  throws("USE_AFTER_FREE", () => a.put(source), /put into local array/);
  equal(heir.local, [0, 0]);
});

job(
  "an error that leads to a free which nobody joins is in the report",
  { images: 3, exitCode: 1, output: [/index 8 does not fit shape \[8\]/] },
  (team) => {
    const [event, a] = [team.event(), team.allocate("f64", 8)];
    try {
      if (team.image === 0) a.set(8, 1);
      event.wait();
    } finally {
      a.free();
    }
  },
);
