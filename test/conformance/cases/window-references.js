import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { pause, range, ring } from "../kit/helpers.js";

export const { cases, test, job } = group("windows by reference");

test("getAccumulate hands out every earlier value once", { max: 7 }, (team) => {
  const { n } = ring(team);
  const win = team.allocateWindow(1 + 3 * 8);
  const tickets = win.on(0, "f64", 1, 3);
  win.lockAll();
  const drawn = range(20, () => tickets.getAccumulate("sum", [1, 2, 4]));
  for (const [k, step] of [1, 2, 4].entries()) {
    const all = team
      .allGather(drawn.map((values) => values[k]))
      .flat()
      .sort((a, b) => a - b);
    equal(
      all,
      range(20 * n, (i) => i * step),
    );
  }
  equal(tickets.getAccumulate("keep", null), [20 * n, 40 * n, 80 * n]);
  win.unlockAll();
  throws("NO_EPOCH", () => tickets.getAccumulate("sum", 1));
  win.free();
});

test("getAccumulate swaps, takes sections on both sides, and changes nothing when refused", (team) => {
  const { me, right } = ring(team);
  const a = team.allocate("i32", 4, { fill: 3 }),
    b = team.allocate("f64", 8, { fill: 2 });
  const there = a.on(right),
    odd = b.on(right).section([1, 8, 2]);
  const buffer = Int32Array.of(me, 1, 2, 3);
  ok(there.getAccumulate("replace", buffer, buffer) === buffer);
  equal(buffer, [3, 3, 3, 3]);
  there.getAccumulate("prod", odd, odd);
  equal(
    [there.get(), odd.get()],
    [
      [2 * me, 2, 4, 6],
      [me, 1, 2, 3],
    ],
  );
  throws("SHAPE_MISMATCH", () => there.getAccumulate("sum", 1, new Int32Array(3)));
  throws("SHAPE_MISMATCH", () => there.getAccumulate("sum", 1, b));
  throws("INVALID_ARGUMENT", () => there.getAccumulate("mean", 1));
  throws("INVALID_ARGUMENT", () => there.getAccumulate("sum", null));
  equal(there.get(), [2 * me, 2, 4, 6]);
  a.free();
  b.free();
});

test("a dynamic window reaches attached memory of both kinds, in epochs", (team, { allocateLocal }) => {
  const { me, left, right } = ring(team);
  const win = team.dynamicWindow(),
    refs = team.allocate("u64", 2);
  const plain = new Float64Array(2 + me).fill(me),
    heap = allocateLocal("i32", 3);
  refs.put([win.attach(plain, { dispUnit: 8 }), win.attach(heap.local.subarray(1))]);
  team.sync();
  const [first, second] = refs.on(right).get();
  const { image, size, dispUnit } = win.query(first);
  equal(
    [image, size, dispUnit, win.coherentWith(first), win.coherentWith(refs.at(1))],
    [right, 16 + 8 * right, 8, false, true],
  );
  throws("NO_EPOCH", () => win.on(first, "f64", 0, 1).get());
  throws("OUT_OF_BOUNDS", () => win.on(second, "i32", 4, 2));
  plain[0] = -1;
  win.fence();
  equal(win.on(first, "f64", 0, 2).get(), [-1, right]);
  win.on(second, "i32", 4, 1).set(0, me + 1);
  win.fence();
  equal(heap.local, [0, 0, left + 1]);
  win.lock(right);
  win.on(first, "f64", 1, 1).accumulate("sum", 0.5);
  win.unlock(right);
  team.sync();
  win.detach(refs.at(0));
  equal(plain[1], me + 0.5, "after detach");
  win.free();
  throws("USE_AFTER_FREE", () => win.on(second, "i32", 0, 1));
  heap.free();
  refs.free();
});

test("detached memory refuses access, through kept sections too", (team, { allocateLocal }) => {
  const { right } = ring(team);
  const win = team.dynamicWindow(),
    other = team.dynamicWindow();
  const array = allocateLocal("i32", 2);
  const mine = [win.attach(array.local), win.attach(array.local)];
  const [used, unused] = team.allGather(mine)[right];
  const kept = win.on(used, "i32", 0, 2);
  throws("INVALID_ARGUMENT", () => other.on(used, "i32", 0, 1), /not the reference of memory attached to this window/);
  throws("INVALID_ARGUMENT", () => win.on(array.ref, "i32", 0, 1));
  throws("INVALID_ARGUMENT", () => other.detach(mine[0]));
  if (team.size > 1) throws("INVALID_ARGUMENT", () => win.detach(used), /only it can detach/);
  win.lockAll();
  equal(kept.at(0), 0);
  team.sync();
  for (const ref of mine) win.detach(ref);
  const again = win.attach(array.local);
  team.sync();
  throws("USE_AFTER_FREE", () => kept.at(0), /detached/);
  throws("USE_AFTER_FREE", () => [kept.put(9), win.flush()], /detached/);
  throws("USE_AFTER_FREE", () => win.on(unused, "i32", 0, 1), /detached/);
  throws("USE_AFTER_FREE", () => win.detach(mine[0]), /detached/);
  win.unlockAll();
  team.sync();
  equal(array.local, [0, 0]);
  win.detach(again);
  win.free();
  other.free();
  array.free();
});

test("a local window is opened by the images that get its reference", { max: 7 }, (team, api) => {
  const { me, n } = ring(team);
  for (const model of ["unified", "separate"]) {
    const counts = new Int32Array(2);
    const make = () =>
      model === "unified"
        ? api.allocateLocalWindow(8, { dispUnit: 4 })
        : api.createLocalWindow(counts, { dispUnit: 4 });
    const own = me === 0 ? make() : null;
    const win = api.openWindow(team.broadcast(own?.ref, 0));
    equal([win.model, win.query().size, win.coherent], [model, 8, model === "unified" && win.query().memory !== null]);
    const count = win.on("i32", 1, 1);
    throws("NO_EPOCH", () => count.at(0));
    throws("NO_EPOCH", () => win.unlock());
    for (let round = 0; round < 20; round++) {
      win.lock();
      count.set(0, count.at(0) + 1);
      win.unlock();
    }
    team.sync();
    if (own !== null) {
      own.lock("shared");
      equal(new DataView(own.local.buffer, own.local.byteOffset).getInt32(4, true), 20 * n);
      throws("LOCKED", () => win.lock("shared"));
      throws("NO_EPOCH", () => own.free());
      own.unlock();
      own.free();
      throws("USE_AFTER_FREE", () => own.free());
    }
    team.sync();
    throws("USE_AFTER_FREE", () => win.lock(), /freed/);
    throws("USE_AFTER_FREE", () => api.openWindow(win.ref), /its owner has freed it/);
  }
  const array = api.allocateLocal("f64", 20);
  throws("INVALID_ARGUMENT", () => api.openWindow(array.ref), /not the reference of a local window/);
  throws("OUT_OF_MEMORY", () => api.allocateLocalWindow(2 ** 33), /raise .*heap/);
  array.free();
});

test("freeing a local window waits for its holder, and leaves no waiter behind", { min: 3, max: 7 }, (team, api) => {
  const memory = new Int32Array(1);
  const own = team.image === 0 ? api.createLocalWindow(memory) : null;
  const win = api.openWindow(team.broadcast(own?.ref, 0));
  if (team.image === 1) win.lock();
  team.sync();
  if (own !== null) {
    own.free();
    equal(memory, [7]);
  } else if (team.image === 1) {
    pause(60);
    win.on("i32", 0, 1).put(7);
    win.unlock();
  } else {
    pause(20);
    try {
      win.lock("shared");
      equal(win.on("i32", 0, 1).get(), [7], "where the owner was slower to ask");
      win.unlock();
    } catch (error) {
      equal(error.code, "USE_AFTER_FREE");
    }
  }
});
