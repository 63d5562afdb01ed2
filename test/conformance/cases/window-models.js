import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { processOf, range, ring } from "../kit/helpers.js";

export const { cases, test, job } = group("window models");

const HANDS_OFF = { noLoad: true, noStore: true };

test("each image has its own size and displacement unit", (team) => {
  const { me, n, left, right } = ring(team);
  const win = team.allocateWindow(16 * (me + 1), { dispUnit: me + 1 });
  equal([win.model, win.local.length], ["unified", 16 * (me + 1)]);
  equal(
    range(n, (image) => [win.query(image).size, win.query(image).dispUnit]),
    range(n, (i) => [16 * (i + 1), i + 1]),
  );
  win.fence();
  win.on(right, "f64", 3, 1).put([me + 0.5]);
  win.fence();
  equal(new DataView(win.local.buffer, win.local.byteOffset).getFloat64(3 * (me + 1), true), left + 0.5);
  equal(win.on(right, "u8", 16, 0).get(), []);
  throws("OUT_OF_BOUNDS", () => win.on(right, "u8", 16, 1), /takes bytes \d+\.\.\d+, and window\[\d+\] has/);
  throws("OUT_OF_BOUNDS", () => win.on(right, "u8", -1, 1));
  throws("INVALID_ARGUMENT", () => win.on(right, "u8", 0.5, 1));
  throws("INVALID_IMAGE", () => win.on(n, "u8", 0, 1));
  win.free();
});

test("query gives direct memory just where the window is coherent", { world: true }, (team, api, placement) => {
  const { me, n } = ring(team);
  const win = team.allocateWindow(4),
    apart = team.createWindow(new Uint8Array(4));
  win.local[0] = me + 1;
  win.fence();
  for (let image = 0; image < n; image++) {
    const near = processOf(api, placement, image) === processOf(api, placement, me);
    equal(
      [win.coherentWith(image), win.query(image).memory && [...win.query(image).memory]],
      [near, near ? [image + 1, 0, 0, 0] : null],
    );
    equal([apart.coherentWith(image), apart.query(image).memory === null], [false, image !== me]);
  }
  win.free();
  apart.free();
});

test(
  "sameSize and sameDispUnit skip an exchange, and a false promise is a mismatch",
  { min: 2, max: 7 },
  (team, { stats }) => {
    const cost = (options) => {
      const before = stats().wireBytes;
      // The counter lags by a message or so, which several rounds outweigh.
      for (let round = 0; round < 5; round++) {
        const win = team.allocateWindow(64, options);
        equal([win.query(team.size - 1).size, win.query(0).dispUnit], [64, 8]);
        win.free();
      }
      return team.sum(stats().wireBytes - before);
    };
    const plain = cost({ dispUnit: 8 }),
      promised = cost({ dispUnit: 8, sameSize: true, sameDispUnit: true });
    ok(plain === 0 ? promised === 0 : promised < plain, `${promised} bytes with the promises, ${plain} without`);
    throws("COLLECTIVE_MISMATCH", () => team.allocateWindow(8 + team.image, { sameSize: true }), /8 bytes each/);
    throws("COLLECTIVE_MISMATCH", () => team.allocateWindow(8, { dispUnit: 1 + team.image, sameDispUnit: true }));
  },
);

test("the model that is provided", (team, api) => {
  const a = team.allocate("f64", 4),
    plain = new Float64Array(4),
    first = team.image === 0;
  const model = (win) => {
    win.free();
    return win.model;
  };
  const unified = { required: "unified" };
  equal(model(team.createWindow(plain)), "separate");
  equal(model(team.createWindow(a.local, unified)), "unified");
  equal(model(team.createWindow(new Uint8Array(0), unified)), "unified");
  throws("INVALID_ARGUMENT", () => team.createWindow(plain, unified), /unified model is required/);
  throws("INVALID_ARGUMENT", () =>
    team.createWindow(first ? plain : a.local, team.image === team.size - 1 ? unified : {}),
  );
  throws("INVALID_ARGUMENT", () => api.createLocalWindow(plain, unified), /unified model is required/);
  const dynamic = team.dynamicWindow();
  throws("INVALID_ARGUMENT", () => dynamic.attach(plain, unified), /unified model is required/);
  dynamic.free();
  if (team.size > 1) {
    throws("COLLECTIVE_MISMATCH", () => team.allocateWindow(8, first ? unified : { required: "separate" }));
  }
  equal(model(team.createWindow(a.local)), "unified");
  equal(model(team.createWindow(a.local, { required: "separate" })), "separate");
  equal(model(team.allocateWindow(8, { required: "separate" })), "separate");
  equal(model(team.createWindow(first ? plain : a.local)), "separate");
  equal(model(team.createWindow(first ? a.local : new Uint8Array(0))), "unified");
  for (const bad of [{ dispUnit: 0 }, { required: "both" }, { sameSize: 1 }, { size: 8 }]) {
    throws("INVALID_ARGUMENT", () => team.allocateWindow(8, bad));
  }
  throws("INVALID_ARGUMENT", () => team.allocateWindow(-1));
  throws("INVALID_ARGUMENT", () => team.createWindow([1, 2]));
  a.free();
});

test("a window over part of a coarray is that memory, and knows which elements are aligned", (team) => {
  const { me, left, right } = ring(team);
  const a = team.allocate("i32", 5);
  const win = team.createWindow(a.local.subarray(1), { dispUnit: 4, sameSize: true, sameDispUnit: true });
  win.fence();
  win.on(right, "i32", 0, 1).set(0, me + 1);
  equal(win.on(right, "i64", 1, 1).atomic(0).add(7n), 0n);
  throws("INVALID_ARGUMENT", () => win.on(right, "i64", 0, 1).atomic(0), /aligned/);
  win.fence();
  equal(a.local, [0, left + 1, 7, 0, 0]);
  win.free();
  equal(a.local[2], 7);
  a.free();
});

test("a separate window has a real public copy", (team) => {
  const { me, left, right } = ring(team);
  const own = Int32Array.of(5, 0, 0);
  const win = team.createWindow(own, { dispUnit: 4 });
  const there = win.on(right, "i32", 0, 3);
  win.lockAll();
  own[1] = me + 1;
  team.sync();
  equal(there.get(), [5, 0, 0], "before the owner publishes");
  there.set(2, me + 100);
  win.flush();
  team.sync();
  equal(own, [5, me + 1, 0], "before the owner refreshes");
  win.sync();
  equal(own, [5, me + 1, left + 100]);
  team.sync();
  equal(there.get(), [5, right + 1, me + 100]);
  team.sync();
  own[1] = -1;
  there.set(0, 6);
  win.unlockAll();
  team.sync();
  win.lock(right, "shared", HANDS_OFF);
  equal(there.at(1), -1, "after the closing copy");
  win.unlock(right);
  equal(own[0], 5, "closing does not refresh");
  win.free();
  equal(own, [6, -1, left + 100], "after free");
});

test("no store and no remote update to the next byte is lost, at any alignment", (team) => {
  const { me, left, right } = ring(team);
  for (const offset of [0, 3]) {
    const own = new Uint8Array(new ArrayBuffer(80), offset, 67);
    const win = team.createWindow(own);
    for (let round = 1; round <= 3; round++) {
      win.fence();
      for (let at = round % 2; at < 67; at += 2) own[at] = 100 + round;
      win
        .on(right, "u8", 0, 67)
        .section([1 - (round % 2), 67, 2])
        .put(me + round);
      win.fence();
      const expected = (from) => range(67, (at) => (at % 2 === round % 2 ? 100 + round : from + round));
      equal(own, expected(left));
      equal(win.on(right, "u8", 0, 67).get(), expected(me));
    }
    win.free();
  }
});

test("noStore skips the closing copy, and with noLoad the opening one", (team, { stats }) => {
  const { me } = ring(team);
  const win = team.createWindow(new Uint8Array(100)),
    unified = team.allocateWindow(100);
  const copied = (action) => {
    const before = stats().windowCopyBytes;
    action();
    return stats().windowCopyBytes - before;
  };
  for (const [asserts, opening, closing] of [
    [{}, 100, 100],
    [{ noLoad: true }, 100, 100],
    [{ noStore: true }, 100, 0],
    [HANDS_OFF, 0, 0],
  ]) {
    equal([copied(() => win.lock(me, "shared", asserts)), copied(() => win.unlock(me))], [opening, closing], "lock");
    equal([copied(() => win.lockAll(asserts)), copied(() => win.unlockAll())], [opening, closing], "lockAll");
    equal([copied(() => win.post([], asserts)), copied(() => win.wait())], [opening, 100], "post");
    equal([copied(() => win.fence(asserts)), copied(() => win.fence(HANDS_OFF))], [2 * opening, closing], "fence");
  }
  equal(
    copied(() => [unified.fence(), unified.sync(), unified.free()]),
    0,
  );
  throws("INVALID_ARGUMENT", () => win.fence({ noPut: true }));
  win.free();
});

test("under both asserts, local and remote puts share an epoch, and an earlier store waits", (team) => {
  const { me, left, right } = ring(team);
  const own = new Float64Array(3);
  const win = team.createWindow(own, { dispUnit: 8 });
  own[2] = 9;
  win.fence(HANDS_OFF);
  win.on(me, "f64", 0, 1).put(me + 1);
  win.on(right, "f64", 1, 1).put(me + 2);
  win.fence(HANDS_OFF);
  equal(own, [0, 0, 9]);
  equal(win.on(me, "f64", 0, 3).get(), [me + 1, left + 2, 0]);
  win.fence();
  equal(
    [own, win.on(me, "f64", 0, 3).get()],
    [
      [me + 1, left + 2, 9],
      [me + 1, left + 2, 9],
    ],
  );
  win.free();
});

test("a window that one image has no room for is made on none, and freed ones leak nothing", { max: 7 }, (team) => {
  throws(
    "OUT_OF_MEMORY",
    () => team.allocateWindow(team.image === 0 ? 2 ** 33 : 8),
    /no room on image 0.*raise .*heap/,
  );
  for (let round = 0; round < 30; round++) team.allocateWindow(2 ** 26).free();
});

test("the end of run frees a window, and refreshes it", (team) => {
  const { me, left, right } = ring(team);
  const own = new Int32Array(1);
  const [win, kept] = team.run(() => {
    const made = team.createWindow(own);
    const section = made.on(right, "i32", 0, 1);
    made.fence();
    section.put(me + 1);
    return [made, section];
  });
  equal(own, [left + 1]);
  throws("USE_AFTER_FREE", () => kept.at(0));
  for (const call of ["fence", "sync", "free", "lockAll", "flush"]) throws("USE_AFTER_FREE", () => win[call]());
  throws("USE_AFTER_FREE", () => win.on(0, "u8", 0, 1));
  throws("USE_AFTER_FREE", () => win.local);
});

for (const required of ["unified", "separate"]) {
  test(`a ${required} window over an array that is freed leaves the next array alone`, (team, api) => {
    const { right } = ring(team);
    const makers = {
      coarray: () => team.allocate("f64", 4),
      "local array": () => api.allocateLocal("f64", 4),
      "distributed array": () => team.distribute("f64", 4 * team.size),
      window: () => team.allocateWindow(32),
    };
    for (const [kind, make] of Object.entries(makers)) {
      const first = make();
      const stale = first.local;
      const win = team.createWindow(stale.subarray(0), { required });
      win.fence();
      const kept = win.on(right, "f64", 0, 1);
      kept.set(0, 1);
      team.sync();
      first.free();
      throws("USE_AFTER_FREE", () => api.createLocalWindow(stale), /has been freed/);
      const next = make();
      team.sync();
      throws("USE_AFTER_FREE", () => win.local);
      throws("USE_AFTER_FREE", () => win.on(right, "f64", 0, 1));
      throws("USE_AFTER_FREE", () => (required === "unified" ? kept.set(0, 99) : win.sync()));
      win.free();
      ok(
        next.local.every((value) => value === 0),
        kind,
      );
      next.free();
    }
  });
}

test("another image cannot put through a window into memory that its owner has freed", { min: 2 }, (team, api) => {
  const first = team.image === 0;
  const a = api.allocateLocal("f64", 4);
  const [win, dynamic, local] = [team.createWindow(a.local), team.dynamicWindow(), api.createLocalWindow(a.local)];
  const [attached, ref] = team.broadcast([dynamic.attach(a.local), local.ref], 0);
  const opened = api.openWindow(ref);
  const sections = [win.on(0, "f64", 0, 1), dynamic.on(attached, "f64", 0, 1), opened.on("f64", 0, 1)];
  win.fence();
  dynamic.fence();
  if (first) a.free();
  const next = api.allocateLocal("f64", 4);
  team.sync();
  if (team.image === 1) {
    opened.lock();
    for (const section of sections) {
      throws("USE_AFTER_FREE", () => section.get());
      throws("USE_AFTER_FREE", () => (section.put(99), api.flush()));
    }
    opened.unlock();
  }
  team.sync();
  equal(next.local, [0, 0, 0, 0]);
  if (first) dynamic.detach(attached);
  for (const made of [win, dynamic, local, next, ...(first ? [] : [a])]) made.free();
});

test("a store that meets an update which no refresh has brought in is an error", (team) => {
  const memory = new Float64Array(3);
  const win = team.createWindow(memory, { dispUnit: 8 });
  win.lockAll();
  team.sync();
  win.on(ring(team).right, "f64", 0, 3).put([Math.PI, Math.PI, Math.PI]);
  team.sync();
  memory[1] = 2.5;
  throws("NO_EPOCH", () => win.sync(), /stored to byte 1[0-5] /);
  memory[1] = 3.5;
  win.sync();
  equal(
    [memory, win.on(team.image, "f64", 0, 3).get()],
    range(2, () => [Math.PI, 3.5, Math.PI]),
  );
  win.unlockAll();
  win.free();
});
