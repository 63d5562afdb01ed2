import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, filled, isBig, MiB, range, ring, scalar, tabulate, TYPES } from "../kit/helpers.js";

export const { cases, test, job } = group("memory");

test("offsets are equal on all images and 64-byte aligned, whatever each allocated locally", (team, api) => {
  const locals = range(team.image % 4, (i) => api.allocateLocal("u8", 1000 * (i + team.image) + 1));
  const arrays = [1, 0, 65, 100_001, 3].map((length) => team.allocate("u8", length, { fill: length % 7 }));
  const offsets = arrays.map((array) => array.offset);
  equal(
    team.allGather(offsets),
    range(team.size, () => offsets),
  );
  ok(
    arrays.every((a) => a.offset % 64 === 0 && a.local.byteOffset % 64 === 0),
    `aligned: ${offsets}`,
  );
  ok(
    arrays.every((a) => a.local.every((value) => value === a.length % 7)),
    "no two overlap",
  );
  for (const array of [...arrays, ...locals]) array.free();
});

test("allocate fills, also where freed space is reused", (team) => {
  for (const type of team.size > 7 ? ["u8", "i64"] : TYPES) {
    const dirty = team.allocate(type, 1001, { fill: scalar(type, -3) });
    equal(dirty.on(ring(team).right).get(), new ARRAYS[type](1001).fill(scalar(type, -3)), type);
    dirty.free();
    const clean = team.allocate(type, 1001);
    equal(clean.on(ring(team).right).get(), new ARRAYS[type](1001), type);
    clean.free();
  }
  equal(team.allocate("f64", 1, { fill: -0 }).at(0), -0);
});

test("extents may be 0", (team) => {
  for (const shape of [0, [0], [3, 0, 2]]) {
    const a = team.allocate("f64", shape);
    equal([a.shape, a.length, a.local.length, a.on(ring(team).right).get()], [[shape].flat(), 0, 0, []]);
    a.free();
  }
});

test("a bad type, shape or option is INVALID_ARGUMENT", (team, api) => {
  for (const allocate of [(...given) => team.allocate(...given), api.allocateLocal]) {
    for (const type of ["f16", "constructor", undefined, Float64Array])
      throws("INVALID_ARGUMENT", () => allocate(type, 1));
    for (const shape of [-1, 1.5, NaN, "3", [2, -1], [-2, -2], [2, 0.5], undefined, null, 3n]) {
      throws("INVALID_ARGUMENT", () => allocate("f64", shape));
    }
    for (const shape of [2 ** 32, [2 ** 16, 2 ** 16], [2 ** 31, 2 ** 31, 4]]) {
      throws(["OUT_OF_MEMORY", "INVALID_ARGUMENT"], () => allocate("f64", shape));
    }
  }
  throws("INVALID_ARGUMENT", () => team.allocate("f64", 1, { fill: 1n }));
  throws("INVALID_ARGUMENT", () => team.allocate("i64", 1, { fill: 1 }));
  throws("INVALID_ARGUMENT", () => api.allocateLocal("f64", 1, { kind: "public" }));
  for (const coshape of [[team.size + 1], [], [-1, -team.size], [team.size, 0], [0.5, 2 * team.size]]) {
    if (coshape.length > 0 || team.size > 1) {
      throws(["INVALID_ARGUMENT", "SHAPE_MISMATCH"], () => team.allocate("f64", 1, { coshape }));
    }
  }
});

test("cosubscripts are row-major over the coshape", (team) => {
  const { me, n } = ring(team);
  const rows = range(n, (i) => i + 1).findLast((d) => n % d === 0 && d * d <= n);
  const columns = n / rows;
  const a = filled(team, "i32", 1, (_, image) => image, { coshape: [rows, 1, columns] });
  const place = (image) => [Math.floor(image / columns), 0, image % columns];
  equal([a.coshape, a.cosubscripts()], [[rows, 1, columns], place(me)]);
  for (const image of new Set([0, n >> 1, n - 1])) {
    equal([a.cosubscripts(image), a.imageIndex(place(image)), a.on(place(image)).at(0)], [place(image), image, image]);
  }
  for (const outside of [
    [rows, 0, 0],
    [0, 1, 0],
    [0, 0, columns],
    [0, 0, -1],
  ]) {
    equal(a.imageIndex(outside), null);
    throws("INVALID_IMAGE", () => a.on(outside));
  }
  throws(["SHAPE_MISMATCH", "INVALID_ARGUMENT", "INVALID_IMAGE"], () => a.on([0, 0]));
  throws("INVALID_IMAGE", () => a.cosubscripts(n));
  const flat = team.allocate("u8", 1);
  equal([flat.coshape, flat.cosubscripts()], [[n], [me]]);
});

test("an invalid image is INVALID_IMAGE, and is named", (team, api) => {
  const a = team.allocate("f64", 1);
  for (const image of [team.size, -1, 2 ** 32]) {
    const error = throws("INVALID_IMAGE", () => a.on(image));
    ok(error instanceof api.CoarrayError && error instanceof Error, "the error's class");
    equal(error.image, image);
    throws("INVALID_IMAGE", () => team.status(image));
  }
  for (const image of [0.5, NaN, "0", null, undefined])
    throws(["INVALID_IMAGE", "INVALID_ARGUMENT"], () => a.on(image));
});

test("an error names the image, the coarray and the code", { world: true }, (team) => {
  const u = team.allocate("f64", [128, 64], { name: "velocity" });
  const { message } = throws("OUT_OF_BOUNDS", () => u.on(0).section([0, 130]));
  for (const part of [`image ${team.image}`, "velocity", "128", "OUT_OF_BOUNDS"]) ok(message.includes(part), message);
});

test("every use after free throws, and leaves the space's next owner alone", (team) => {
  const { right } = ring(team);
  const a = team.allocate("i32", 4);
  const [there, part, cell] = [a.on(right), a.on(right).section([0, 4, 2]), a.on(right).atomic(0)];
  there.put([1, 2, 3, 4]);
  part.put([1, 2]);
  a.free();
  const b = team.allocate("i32", 4, { fill: 8 });
  const uses = [
    () => a.free(),
    () => a.at(0),
    () => a.set(0, 1),
    () => a.get(),
    () => a.on(right).get(),
    () => a.local,
    () => there.put([1, 2, 3, 4]),
    () => there.put(1),
    () => there.set(0, 1),
    () => there.at(0),
    () => part.get(),
    () => part.put([1, 2]),
    () => part.startGet(),
    () => part.accumulate("sum", 1),
    () => part.gather([0]),
    () => part.scatter([0], 1),
    () => cell.add(1),
    () => cell.load(),
    () => b.put(there),
    () => b.get(there),
    () => team.sum(a),
    () => team.broadcast(a, 0),
  ];
  for (const use of uses) throws("USE_AFTER_FREE", use);
  team.sync();
  equal(b.local, [8, 8, 8, 8]);
});

test("a put just before free never lands in the next allocation", { max: 7 }, (team) => {
  const ones = new Float64Array(100_000).fill(1);
  for (let round = 0; round < 4; round++) {
    const a = team.allocate("f64", ones.length);
    equal(a.local.indexOf(1), -1);
    team.sync();
    a.on(ring(team).right).put(ones);
    a.free();
  }
});

test("freed events, locks and channels throw", (team) => {
  const [event, lock, channel] = [team.event(), team.lock(), team.channel()];
  const a = team.allocate("i32", 1);
  for (const thing of [event, lock, channel]) thing.free();
  const uses = [
    () => event.post(0),
    () => event.wait(),
    () => event.count,
    () => event.free(),
    () => a.put(1, { notify: event }),
    () => lock.acquire(0),
    () => lock.tryAcquire(0),
    () => lock.release(0),
    () => lock.free(),
    () => channel.send(0, 1),
    () => channel.receive(),
    () => channel.free(),
  ];
  for (const use of uses) throws("USE_AFTER_FREE", use);
  equal(a.local, [0]);
});

test("what has free can be disposed, also after free", (team, api) => {
  const make = () => [
    team.allocate("u8", 1),
    api.allocateLocal("u8", 1),
    team.event(),
    team.lock(),
    team.channel(),
    team.split(0),
  ];
  for (const thing of make()) {
    thing[Symbol.dispose]();
    throws("USE_AFTER_FREE", () => thing.free());
  }
  for (const thing of make()) {
    thing.free();
    thing[Symbol.dispose]();
  }
});

job("a full heap is OUT_OF_MEMORY on all, and freed space is reused", { images: 3, heap: "8M" }, (team, api) => {
  const { message } = throws("OUT_OF_MEMORY", () => team.allocate("u8", 9 * MiB), /raise .*heap/);
  ok(/9(\.0+)? ?Mi?B|9,?437,?184/.test(message) && /free/.test(message), `what was asked and is free: ${message}`);
  throws("OUT_OF_MEMORY", () => api.allocateLocal("u8", 9 * MiB), /raise .*heap/);

  const first = team.allocate("u8", 5 * MiB);
  const { offset } = first;
  first.free();
  const hog = team.image === 1 ? api.allocateLocal("u8", 5 * MiB) : null;
  hog?.put(7);
  throws("OUT_OF_MEMORY", () => team.allocate("u8", 5 * MiB));
  ok(!hog || hog.local.every((value) => value === 7), "the local allocation is untouched");
  hog?.free();

  const blocks = range(7, () => team.allocate("u8", MiB));
  throws("OUT_OF_MEMORY", () => team.allocate("u8", 2 * MiB));
  for (const i of [1, 5, 3, 0, 6, 2, 4]) blocks[i].free();
  const whole = team.allocate("u8", 7 * MiB);
  equal(whole.offset, offset, "after all was freed, the offset");

  // What needs working space must still give the right answer, or refuse.
  equal(team.sum(new Float64Array(MiB).fill(1)), new Float64Array(MiB).fill(3));
  whole.local.set([1, 2, 3]);
  whole.put(whole.section([7 * MiB - 1, -1, -1]));
  equal(whole.local.subarray(-3), [3, 2, 1]);
});

job("one put of more than 2 GiB arrives whole", { images: 2, heap: "2100M", node: true, slow: true }, (team) => {
  const length = 2 ** 31 + 4096;
  const huge = team.allocate("u8", length);
  const places = [0, 2 ** 30 + 1, 2 ** 31 - 1, 2 ** 31, length - 1];
  huge.scatter(places, team.image === 0 ? [1, 2, 3, 4, 5] : 9);
  if (team.image === 1) huge.set(length - 2, 9);
  team.sync();
  if (team.image === 0) huge.on(1).put(huge);
  team.sync();
  equal(huge.gather([...places, length - 2]), [1, 2, 3, 4, 5, 0]);
});

job("offsets above 2 GiB work", { images: 2, heap: "3G", node: true }, (team, api) => {
  const { left, me, right } = ring(team);
  const huge = team.allocate("u8", 2 ** 31 + 4096);
  const a = team.allocate("f64", [4, 4]);
  const event = team.event();
  ok(a.offset > 2 ** 31, `the offset is ${a.offset}`);
  a.on(right)
    .transpose()
    .put(
      tabulate("i32", 16, (i) => i + me),
      { notify: event },
    );
  event.wait();
  equal(a.section(0).get(), [left, 4 + left, 8 + left, 12 + left]);
  equal(a.on(right).atomic(3, 3).add(1), 15 + me);
  team.sync();
  equal(team.sum(a).at(3, 3), 33);

  const there = huge.on(right);
  there.set(2 ** 31 + 1, 5);
  there.section([2 ** 31 - 2, 2 ** 31 + 1]).put([1, 2, 3]);
  there.section([2 ** 31 + 2, 0, -(2 ** 31)]).accumulate("sum", [6, 7]);
  there.scatter([2 ** 31 + 3, 3], [8, 9]);
  equal(there.gather([2 ** 31 + 1, 2]), [5, 7]);
  team.sync();
  equal(
    [huge.local.subarray(2 ** 31 - 2, 2 ** 31 + 4), huge.local.subarray(2, 4)],
    [
      [1, 2, 3, 5, 6, 8],
      [7, 9],
    ],
  );
  const local = api.allocateLocal("i32", 2);
  local.put([me, 1]);
  equal(api.deref("i32", team.allGather(local.ref)[right]).get(), [right, 1]);
  ok(process.memoryUsage().rss < 1024 * MiB, "untouched heap costs no RAM");
});

job("every call is right at a stride above 2 GiB", { images: 2, heap: "3200M", node: true }, (team, api) => {
  const { me, right } = ring(team);
  const block = team.allocate("u8", 3 * 2 ** 30);
  for (const type of TYPES) {
    const size = ARRAYS[type].BYTES_PER_ELEMENT;
    const n = (2.5 * 2 ** 30) / size;
    const view = new ARRAYS[type](block.local.buffer, block.local.byteOffset, n + 1);
    const of = (...values) => values.map((value) => scalar(type, value));
    const ends = (memory, step) => api.overlay(memory, type, 0, n + 1).section(step > 0 ? [0, n + 1, n] : [n, -1, -n]);
    for (const step of [1, -1]) {
      const [far, own, bare] = [ends(block.on(right), step), ends(block, step), ends(view, step)];
      const raw = () => (step > 0 ? [view[0], view[n]] : [view[n], view[0]]);
      far.put(of(1, 2));
      far.accumulate("sum", of(10, 20));
      far.scatter([1, 0], of(3, 4), { op: "sum" });
      equal([far.get(), far.gather([1, 0]), far.at(1)], [of(15, 25), of(25, 15), ...of(25)], type);
      team.sync();
      equal([raw(), bare.get()], [of(15, 25), of(15, 25)], type);
      bare.put(of(me + 1, me + 3));
      team.sum(own);
      equal(raw(), of(3, 7), type);
      if (!isBig(type)) {
        own.assign((x, y) => x + 2 * y, own, ends(block, -step));
        equal([raw(), api.fold("sum", (x) => x, own)], [[17, 13], 30], type);
      }
      team.sync();
    }
  }

  // An array of the program's own can be longer than any memory.
  const vast = new Float64Array(2 ** 29 + 2 ** 10);
  const a = team.allocate("f64", 200).on(right);
  const far = (first, length) => api.overlay(vast, "f64", 2 ** 29 + first, length);
  vast.set(range(200), 2 ** 29);
  far(1, 200).put(far(0, 200));
  a.put(vast.subarray(2 ** 29 + 1, 2 ** 29 + 201));
  a.section([199, -1, -1]).get(far(300, 200));
  equal([a.get(), vast.subarray(2 ** 29 + 300, 2 ** 29 + 500)], [range(200), range(200).reverse()]);
  throws("INVALID_ARGUMENT", () => api.overlay(vast, "f64", 0, vast.length), /4 GiB/);
});
