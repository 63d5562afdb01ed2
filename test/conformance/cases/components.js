import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { range, ring, tabulate } from "../kit/helpers.js";

export const { cases, test } = group("local allocations");

test("a local array is a section of zeros with a reference", (team, api) => {
  for (const kind of ["shared", "private", undefined]) {
    const a = api.allocateLocal("i16", [2, 3], { kind });
    equal([a.type, a.shape, a.local], ["i16", [2, 3], new Int16Array(6)]);
    ok(typeof a.ref === "bigint" && a.ref > 0n && a.ref < 2n ** 64n, `the reference is ${a.ref}`);
    a.section(null, 1).put([4, 5]);
    equal(
      [a.local, api.deref("i16", a.ref).get()],
      range(2, () => [0, 4, 0, 0, 5, 0]),
    );
    a.free();
  }
});

test("only the target has allocated what a peer reaches through deref", (team, api) => {
  const owner = team.size - 1;
  const pointer = team.allocate("u64", 1);
  const mine = team.image === owner ? api.allocateLocal("f64", [team.size, 3]) : null;
  mine?.put(0.5);
  if (mine) pointer.set(0, mine.ref);
  team.sync();
  const there = api.deref("f64", pointer.on(owner).at(0));
  equal([there.type, there.shape, there.at(team.image, 0)], ["f64", [team.size, 3], 0.5]);
  there.set(team.image, 0, team.image);
  there.section(null, 1).accumulate("sum", 1);
  there.atomic(team.image, 2).add(2);
  throws("OUT_OF_BOUNDS", () => there.at(team.size, 0));
  team.sync();
  if (mine) equal(mine.local, range(team.size, (image) => [image, team.size + 0.5, 2.5]).flat());
  mine?.free();
});

test("ragged arrays and linked lists span images", { crowd: true }, (team, api) => {
  const { me, n, right } = ring(team);
  const row = api.allocateLocal("i32", me % 5);
  row.put(tabulate("i32", row.length, (i) => me + i));
  const node = api.allocateLocal("u64", 2);
  node.put([row.ref, 0n]);
  const nodes = team.allGather(node.ref);
  if (me < n - 1) node.set(1, nodes[right]);
  team.sync();
  if (me === n >> 1) {
    const rows = [];
    for (let ref = nodes[0]; ref !== 0n; ref = api.deref("u64", ref).at(1)) {
      rows.push(api.deref("i32", api.deref("u64", ref).at(0)).get());
    }
    equal(
      rows,
      range(n, (image) => range(image % 5, (i) => image + i)),
    );
  }
  team.sync();
  row.free();
  node.free();
});

test("deref checks the type, and refuses null and what is no reference", (team, api) => {
  const a = api.allocateLocal("f64", 2);
  const ref = team.allGather(a.ref)[ring(team).right];
  for (const type of ["i64", "f32", "nonsense"]) throws("INVALID_ARGUMENT", () => api.deref(type, ref));
  for (const bad of [0n, 5, "1", undefined, -1n, 2n ** 64n]) throws("INVALID_ARGUMENT", () => api.deref("f64", bad));
  throws(["INVALID_ARGUMENT", "INVALID_IMAGE", "USE_AFTER_FREE"], () => api.deref("f64", 2n ** 64n - 1n));
  team.sync();
  a.free();
});

test("a private allocation is out of other images' reach", { min: 2 }, (team, api) => {
  const a = api.allocateLocal("i32", 2, { kind: "private" });
  const ref = team.allGather(a.ref)[ring(team).right];
  throws("NOT_SHARED", () => api.deref("i32", ref).get());
  throws("NOT_SHARED", () => api.deref("i32", ref).put(1));
  team.sync();
  equal(a.local, [0, 0]);
  a.free();
});

test("a stale reference changes nothing, and throws by the next completion", (team, api) => {
  const a = api.allocateLocal("i32", 4);
  const ref = team.allGather(a.ref)[ring(team).right];
  const there = api.deref("i32", ref);
  const cell = there.atomic(0);
  there.put([1, 2, 3, 4]);
  team.sync();
  a.free();
  const b = api.allocateLocal("i32", 4);
  team.sync();
  ok(b.ref !== a.ref, "a new allocation has a new reference");
  const reads = [
    () => api.deref("i32", ref),
    () => there.get(),
    () => there.at(0),
    () => there.gather([0]),
    () => cell.add(1),
    () => there.startGet().wait(),
    () => b.put(there),
    () => a.free(),
    () => a.get(),
  ];
  for (const read of reads) throws("USE_AFTER_FREE", read);
  const writes = [
    () => there.put([1, 2, 3, 4]),
    () => there.put(1),
    () => there.set(0, 1),
    () => there.accumulate("sum", 1),
    () => there.scatter([0], 1),
  ];
  for (const write of writes) throws("USE_AFTER_FREE", () => [write(), api.flush()]);
  api.flush();
  team.sync();
  equal(b.local, [0, 0, 0, 0]);
  b.free();
});

test("a reference stays stale however often its place is reused", { max: 2 }, (team, api) => {
  const first = api.allocateLocal("u8", 1);
  first.free();
  for (let i = 0; i < 70_000; i++) {
    const next = api.allocateLocal("u8", 1);
    if (next.ref === first.ref) ok(false, `the reference came back after ${i} allocations`);
    next.free();
  }
  throws("USE_AFTER_FREE", () => api.deref("u8", first.ref));
});

test("100,000 live allocations keep their data, and are freed in any order", { max: 2, world: true }, (team, api) => {
  if (team.image !== 0) return;
  const arrays = range(100_000, (i) => api.allocateLocal("i32", 1 + (i % 40)));
  arrays.forEach((array, i) => array.local.fill(i));
  for (let k = 0; k < arrays.length; k++) {
    const i = (k * 7919) % arrays.length;
    if (arrays[i].local.some((value) => value !== i)) ok(false, `allocation ${i} was overwritten`);
    arrays[i].free();
  }
  equal(api.allocateLocal("i32", 40).local, new Int32Array(40));
});

test("a get that was given up never lands in memory that has been freed", { max: 3 }, (team, api) => {
  const far = team.allocate("f64", 2 ** 18, { fill: 7 }).on(ring(team).right);
  for (const allocate of [api.allocateLocal, (type, shape) => team.allocate(type, shape)]) {
    const buffer = allocate("f64", far.length);
    const pending = far.startGet(buffer.local);
    buffer.free();
    const heir = allocate("f64", far.length);
    api.flush();
    ok(pending.test() && heir.local.every((value) => value === 0));
    heir.free();
  }
});

test("a get whose array is transferred meanwhile fails alone, if at all", { max: 3 }, (team) => {
  const far = team.allocate("f64", 2 ** 18, { fill: 7 }).on(ring(team).right);
  const into = new Float64Array(far.length);
  const [lost, kept] = [far.startGet(into), far.startGet()];
  const moved = structuredClone(into, { transfer: [into.buffer] });
  equal(far.at(0), 7);
  team.sync();
  equal(kept.wait().at(-1), 7);
  if (moved.at(-1) !== 7) throws("USE_AFTER_FREE", () => lost.wait(), /transferred/);
  else lost.wait();
});

test("a reference to something else is the caller's error alone", (team, api) => {
  const { right } = ring(team);
  const [window, array] = [api.allocateLocalWindow(8), api.allocateLocal("u8", 0)];
  const [windowRef, arrayRef] = team.allGather([window.ref, array.ref])[right];
  // The window's 8 bytes of data lie in the slot after its record's, and are shorter than any header.
  const shortRef = windowRef - (1n << 23n);
  for (const ref of [windowRef, shortRef]) throws(["INVALID_ARGUMENT", "USE_AFTER_FREE"], () => api.deref("i32", ref));
  for (const ref of [arrayRef, shortRef]) throws(["INVALID_ARGUMENT", "USE_AFTER_FREE"], () => api.openWindow(ref));
  equal(team.sum(1), team.size);
});
