import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, range, ring, total, TYPES } from "../kit/helpers.js";
import { Dice } from "../random/dice.js";

export const { cases, test, job } = group("records");

const particleType = (datatype) =>
  datatype.struct({ id: "i32", position: datatype.contiguous(3, "f64"), wave: "c64", tag: "u8" });
const particle = (id) => ({ id, position: [id, id + 0.5, -id], wave: { re: id, im: 1 }, tag: id % 256 });

test("one field across an array of records is a section", (team, { datatype }) => {
  const { me, n, left, right } = ring(team);
  const a = team.allocate(particleType(datatype), [2, 3], { fill: particle(1) });
  const there = a.on(right);
  equal([a.shape, a.length, a.local.length, there.at(1, 2)], [[2, 3], 6, 6 * 48, particle(1)]);
  there.set(0, 1, particle(me + 7));
  there.section(1).field("id").put([me, 2, 3]);
  there.field("position").section(1, null, 2).accumulate("sum", 10);
  there.field("wave").field("im").set(1, 0, 4);
  equal([there.field("position").shape, there.field("id").atomic(0, 0).add(5)], [[2, 3, 3], 1]);
  team.sync();
  equal(a.field("id").get(), [6, left + 7, 1, left, 2, 3]);
  equal(a.transpose().at(0, 1), { id: left, position: [1, 1.5, 9], wave: { re: 1, im: 4 }, tag: 1 });
  team.sum(a.section(0).field("tag"));
  equal(a.field("tag").get(), [n, total(range(n, (image) => image + 7)) % 256, n, 1, 1, 1]);
  throws("INVALID_ARGUMENT", () => a.field("mass"), /no field "mass"/);
  throws("INVALID_ARGUMENT", () => team.sum(a), /one field at a time/);
  throws("OUT_OF_BOUNDS", () => a.at(2, 0));
  throws("SHAPE_MISMATCH", () => a.set(0, particle(1)));
  throws("SHAPE_MISMATCH", () => a.set(0, 0, { ...particle(1), position: [1] }));
  a.free();
  throws("USE_AFTER_FREE", () => there.field("id").get());
});

test("whole records are put, got, broadcast and packed", (team, { datatype }) => {
  const { me, left, right } = ring(team);
  const type = particleType(datatype),
    event = team.event();
  const a = team.allocate(type, 4),
    b = team.allocate(type, 4),
    alike = team.allocate(particleType(datatype), 2);
  const particles = (image, indices) => indices.map((k) => particle(10 * image + k + 1));
  a.put(particles(me, range(4)));
  b.on(right).put(a.section([3, -1, -1]), { notify: event });
  event.wait();
  equal(b.get(), particles(left, [3, 2, 1, 0]));
  b.on(right).section([0, 4, 2]).get(alike);
  equal(alike.startGet().wait(), particles(me, [3, 1]));
  a.section([1, 4]).put(a.section([0, 3]));
  equal(a.get(), particles(me, [0, 0, 1, 2]));
  ok(team.broadcast(a, 0) === a);
  equal(a.get(), particles(0, [0, 0, 1, 2]));
  equal(a.packedSize, 4 * 37);
  b.unpack(team.allGather(a.pack())[left]);
  equal(b.get(), a.get());
  throws("SHAPE_MISMATCH", () => a.put(alike));
  throws("SHAPE_MISMATCH", () => a.put(b.section([0, 3])));
  for (const item of [a, b, alike, event]) item.free();
});

test("images must agree on the record", { min: 2 }, (team, { datatype }) => {
  const type = datatype.struct(team.image === 0 ? { a: "i32", b: "f32" } : { a: "f32", b: "i32" });
  throws("COLLECTIVE_MISMATCH", () => team.allocate(type, 2), /struct \{ a: i32, b: f32 \}/);
  throws("COLLECTIVE_MISMATCH", () => (team.image === 0 ? team.allocate("c128", 2) : team.allocate("f64", [2, 2])));
  throws("INVALID_ARGUMENT", () => team.allocate(datatype.resized("f64", 0, 4), 2), /outside its extent/);
});

test("complex numbers add and multiply", { max: 7 }, (team, { overlay }) => {
  const { me, n, right } = ring(team);
  const times = (a, b) => ({ re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re });
  const factor = (image) => ({ re: image + 1, im: 1 }),
    product = range(n, factor).reduce(times);
  const sum = { re: (n * (n + 1)) / 2, im: n };
  equal([team.sum(factor(me)), team.reduce(factor(me), "prod")], [sum, product]);
  for (const type of ["c64", "c128"]) {
    const z = team.allocate(type, 3, { fill: { re: 1, im: 0 } });
    z.on(0).section([0, 2]).accumulate("prod", factor(me));
    team.sync();
    equal([z.type, z.on(0).get()], [type, [product, product, { re: 1, im: 0 }]]);
    team.sync();
    z.on(right).put(Float64Array.of(right + 1, 1, 0, 2, right + 1, 1));
    team.sync();
    team.reduce(z.section([0, 1]), "prod");
    team.sum(z.section([1, 3]));
    equal(z.local, [product.re, product.im, 0, 2 * n, sum.re, sum.im]);
    equal(z.section([2, 3]).getAccumulate("sum", { re: 1, im: 1 }), [sum]);
    equal(z.field("re").get(), [product.re, 0, sum.re + 1]);
    throws("INVALID_ARGUMENT", () => team.max(z), /not defined for c/);
    throws("INVALID_ARGUMENT", () => z.put(1), /\{ re, im \}/);
    throws("SHAPE_MISMATCH", () => z.put(new Float64Array(3)));
    throws("SHAPE_MISMATCH", () => z.field("re").put(z));
    z.free();
  }
  const parts = Float64Array.of(me + 1, 1);
  team.reduce(overlay(parts, "c128", 0, 1), "prod");
  equal(parts, [product.re, product.im]);
});

test("a linked list of records spans the images", { max: 7 }, (team, { allocateLocal, datatype, deref }) => {
  const { me, n, right } = ring(team);
  const node = datatype.struct({ owner: "i32", items: "u64", next: "u64" });
  const items = allocateLocal("c128", me),
    own = allocateLocal(node, []);
  items.put({ re: me, im: 2 });
  const refs = team.allGather(own.ref);
  own.set({ owner: me, items: items.ref, next: refs[me + 1] ?? 0n });
  team.sync();
  const seen = [];
  for (let ref = refs[0]; ref !== 0n;) {
    const record = deref(node, ref).at();
    seen.push([record.owner, deref("c128", record.items).get()]);
    ref = record.next;
  }
  equal(
    seen,
    range(n, (image) => [image, range(image, () => ({ re: image, im: 2 }))]),
  );
  const kept = deref(node, refs[right]);
  throws("INVALID_ARGUMENT", () => deref("u8", refs[right]), /holds a derived type/);
  throws(
    "INVALID_ARGUMENT",
    () => deref(datatype.struct({ owner: "f32", items: "u64", next: "u64" }), refs[right]),
    /another derived type/,
  );
  const hidden = allocateLocal(node, 1, { kind: "private" }),
    theirs = team.allGather(hidden.ref)[right];
  if (n > 1) throws("NOT_SHARED", () => deref(node, theirs));
  team.sync();
  for (const array of [items, own, hidden]) array.free();
  team.sync();
  throws("USE_AFTER_FREE", () => kept.at());
});

test("records and complex numbers are gathered and scattered", { max: 7 }, (team, { datatype, overlay }) => {
  const { me, left, right } = ring(team);
  const kinds = [
    ["c128", (k) => ({ re: k, im: -k - 1 })],
    [datatype.struct({ id: "i8", x: "f64" }), (k) => ({ id: k % 100, x: k / 2 })],
    [datatype.vector(2, 1, 3, "i32"), (k) => [k, 2 * k]],
  ];
  for (const [type, value] of kinds) {
    const a = team.allocate(type, [3, 4], { fill: value(0) });
    const far = a.on(right).transpose();
    const model = (image) => range(12, (k) => value({ 0: image + 4, 5: image + 2, 11: image + 3 }[k] ?? 0));
    far.scatter(
      [0, 5, 11, 0],
      range(4, (k) => value(me + k + 1)),
    );
    equal(
      far.gather(Int32Array.of(11, 0, 1, 11)),
      [11, 0, 1, 11].map((k) => model(me)[k]),
    );
    equal(far.startGather([5]).wait(), [model(me)[5]]);
    equal(far.gather([]), []);
    throws("OUT_OF_BOUNDS", () => far.scatter([1, 12], value(9)));
    throws("SHAPE_MISMATCH", () => far.scatter([1, 2], [value(9)]));
    team.sync();
    equal(a.transpose().get(), model(left));
    const copy = overlay(new Uint8Array(64), type, 0, 2);
    equal(a.transpose().gather([5, 0], copy).get(), [model(left)[5], model(left)[0]]);
    a.free();
  }

  const waves = team.allocate("c64", 3);
  waves.on(0).scatter([2, 0, 2], { re: 1, im: 2 }, { op: "sum" });
  team.sync();
  equal(waves.on(0).gather([2, 1], new Float32Array(4)), [2 * team.size, 4 * team.size, 0, 0]);
});

test("values are the same one at a time and in bulk, for any datatype", { max: 3 }, (team, api) => {
  const { right } = ring(team);
  const memory = filled(team, "u8", 2 ** 16, (i) => (i * 37 + (i >> 8)) % 127);
  for (let seed = 0; seed < 150; seed++) {
    const dice = new Dice(seed);
    const type = recordOf(api, dice, 3);
    const [first, length] = [dice.pick([0, 8, 3]), 20];
    if (type.extent * length > 2 ** 14) continue;
    const [from, to, all] = [0, 1, 2].map((k) => api.overlay(memory.on(right), type, first + k * 2 ** 14, length));
    // A single item's `get` takes the way that serves every type.
    const expected = range(length, (k) => from.section([k, k + 1]).get()[0]);
    equal([range(length, (k) => from.at(k)), from.get()], [expected, expected], `seed ${seed}`);
    expected.forEach((value, k) => to.set(k, value));
    all.put(expected);
    equal([to.pack(), all.pack()], [from.pack(), from.pack()], `seed ${seed}`);
  }
  memory.free();
});

function recordOf(api, dice, depth) {
  const { struct, contiguous, vector, indexed } = api.datatype;
  const inner = () => (depth > 1 && dice.chance(0.5) ? recordOf(api, dice, depth - 1) : dice.pick([...TYPES, "c64"]));
  return dice.pick([
    () => struct(Object.fromEntries(range(dice.between(1, 4), (k) => [`a "${k}"\\`, inner()]))),
    () => contiguous(dice.below(4), inner()),
    () => vector(2, 2, 3, inner()),
    () => indexed([1, 2], [4, 1], inner()),
  ])();
}

test("a record that is refused, or whose getter frees its array, stores nothing", (team, api) => {
  const type = api.datatype.struct({ x: "f64", v: api.datatype.contiguous(2, "i64") });
  const a = api.allocateLocal(type, 20);
  const good = { x: 1, v: [2n, 3n] };
  a.put(good);
  a.set(0, good);
  for (const bad of [
    null,
    5,
    { x: 9 },
    { x: 9, v: [9n] },
    { x: 9, v: [9n, 9] },
    { x: 9, v: { length: 2, 0: 9n, 1: 9n } },
  ]) {
    throws(["INVALID_ARGUMENT", "SHAPE_MISMATCH"], () => a.set(0, bad));
    throws(["INVALID_ARGUMENT", "SHAPE_MISMATCH"], () => a.put([...range(19, () => ({ ...good, x: 9 })), bad]));
  }
  equal(
    a.get(),
    range(20, () => good),
  );
  let heir;
  const freeing = {
    v: good.v,
    get x() {
      if (heir === undefined) a.free();
      heir ??= api.allocateLocal(type, 20);
      return 9;
    },
  };
  throws("USE_AFTER_FREE", () => a.set(0, freeing), /set of local array/);
  equal(heir.at(0), { x: 0, v: [0n, 0n] });
  heir.free();
});
