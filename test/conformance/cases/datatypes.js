import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, isRemote, range, ring, settledStats, tabulate, TYPES } from "../kit/helpers.js";
import { Dice } from "../random/dice.js";
import { randomDatatype, sizeOf, typeMap } from "../random/datatypes.js";

export const { cases, test, job } = group("datatypes");

test("sizes, extents and offsets are those of MPI and C", (team, { datatype }) => {
  const measures = (type) => [type.size, type.lowerBound, type.extent];
  const pair = datatype.struct({ x: "f64", c: "i8" });
  equal([measures(pair), pair.offsets], [[9, 0, 16], { x: 0, c: 8 }]);
  equal(measures(datatype.vector(2, 3, 4, pair)), [54, 0, 112]);
  equal(measures(datatype.vector(3, 1, -2, pair)), [27, -64, 80]);
  equal(measures(datatype.indexed([3, 1], [4, 0], pair)), [36, 0, 112]);
  equal(measures(datatype.subarray([4, 5], [2, 2], [1, 3], "i32")), [16, 0, 80]);
  equal(measures(datatype.resized("i32", -3, 9)), [4, -3, 9]);
  equal(datatype.struct({ a: "u8", z: "c64", b: "i16", p: pair }).offsets, { a: 0, z: 4, b: 12, p: 16 });
  throws("INVALID_ARGUMENT", () => datatype.contiguous(2, "f128"), /datatype\.contiguous/);
  throws("INVALID_ARGUMENT", () => datatype.vector(-1, 1, 1, "f64"));
  throws("INVALID_ARGUMENT", () => datatype.vector(2 ** 40, 1, 2 ** 40, "f64"));
  throws("SHAPE_MISMATCH", () => datatype.indexed([1, 2], [0], "f64"));
  throws("OUT_OF_BOUNDS", () => datatype.subarray([4, 4], [2, 2], [3, 0], "f64"));
  throws("INVALID_ARGUMENT", () => datatype.struct({ a: "u8", b: "u8" }, { offsets: { a: 0 } }));
  throws("INVALID_ARGUMENT", () => datatype.struct(["u8"]));
});

test("explicit bounds get no padding, and an extent can be negative", (team, { datatype, overlay, allocateLocal }) => {
  const { me, left, right } = ring(team);
  const wide = datatype.resized("f64", 0, 12);
  const records = team.allocate(datatype.struct({ x: wide }), 3);
  records.on(right).field("x").put([me, 1, 2]);
  team.sync();
  equal([records.local.length, [...overlay(records.local, "f64", 24, 1).get()]], [36, [2]]);
  equal(records.get(), [{ x: left }, { x: 1 }, { x: 2 }]);
  // A field outside the explicit bounds still has room.
  equal(datatype.struct({ x: wide, n: "i8" }).extent, 16);

  const back = datatype.resized("i32", 0, -4);
  const win = team.allocateWindow(24, { dispUnit: 4 });
  win.fence();
  win.on(right, back, 2, 3).put([me, 1, 2]);
  win
    .on(right, datatype.struct({ n: back }), 5, [1, 3])
    .field("n")
    .accumulate("sum", [3, 4, 5]);
  throws("OUT_OF_BOUNDS", () => win.on(right, back, 1, 3), /bytes -4\.\.8/);
  win.fence();
  equal(overlay(win.local, "i32", 0, 6).get(), [2, 1, left, 5, 4, 3]);
  equal(overlay(win.local, back, 20, [2, 3]).section(null, 1).get(), [4, 1]);
  throws("INVALID_ARGUMENT", () => team.allocate(back, 2), /extent of -4/);
  throws("INVALID_ARGUMENT", () => allocateLocal(back, 2), /extent of -4/);
  throws("INVALID_ARGUMENT", () => datatype.struct({ a: back, b: "i32" }), /give the offsets/);
  win.free();
  records.free();
});

test("origin and target have different datatypes, and elements convert", (team, { datatype, overlay }) => {
  const { me, left, right } = ring(team);
  const a = team.allocate("f64", [3, 4]);
  const column = datatype.vector(3, 1, 4, "f64");
  const picked = overlay(
    tabulate("i32", 8, (i) => 10 * me + i),
    datatype.indexed([1, 2], [6, 0], "i32"),
    1,
    1,
  );
  overlay(a.on(right), column, 1, 1).put(picked);
  a.on(right).section(null, 3).put(picked);
  overlay(a.on(right), column, 3, 1).accumulate("sum", [1, 2, 3]);
  team.sync();
  const base = 10 * left;
  equal(a.local, [0, base + 7, 0, base + 8, 0, base + 1, 0, base + 3, 0, base + 2, 0, base + 5]);

  const transposed = new Float32Array(12);
  a.on(right).get(overlay(transposed, datatype.resized(datatype.vector(4, 1, 3, "f32"), 0, 4), 0, 3));
  equal(transposed, [...a.on(right).transpose().get()]);
  equal(overlay(a.on(right), column, 1, 1).get(), [[10 * me + 7, 10 * me + 1, 10 * me + 2]]);
  equal(overlay(a.on(right), column, 1, 1).getAccumulate("keep", null, new Int32Array(3)), [
    10 * me + 7,
    10 * me + 1,
    10 * me + 2,
  ]);
  a.free();
});

test("a transfer that does not fit is refused, and changes nothing", (team, { datatype, overlay }) => {
  const a = filled(team, "u8", 64, (i) => i);
  const there = a.on(ring(team).right),
    buffer = new Uint8Array(64);
  const target = overlay(there, datatype.struct({ n: "i32", x: "f32" }), 0, 2);
  const swapped = overlay(buffer, datatype.struct({ x: "f32", n: "i32" }), 0, 2);
  throws("SHAPE_MISMATCH", () => target.put(swapped), /type signatures differ/);
  throws("SHAPE_MISMATCH", () => target.put(new Uint32Array(4)), /type signatures differ/);
  throws("SHAPE_MISMATCH", () => there.section([0, 4]).put(swapped), /type signatures differ/);
  throws("SHAPE_MISMATCH", () => target.unpack(new Uint8Array(15)));
  throws("SHAPE_MISMATCH", () => overlay(there, datatype.vector(3, 1, 2, "u8"), 0, 1).put(new Uint8Array(4)));
  throws("INVALID_ARGUMENT", () => target.accumulate("sum", target), /one field at a time/);
  throws("INVALID_ARGUMENT", () => target.put([{ n: 1, x: 2 }, { n: 1 }]), /lacks its field "x"/);
  throws("OUT_OF_BOUNDS", () => overlay(there, datatype.vector(2, 1, 64, "u8"), 0, 1), /bytes 0\.\.65/);
  throws("OUT_OF_BOUNDS", () => overlay(buffer, datatype.vector(2, 1, -1, "u8"), 0, 1));
  throws("INVALID_ARGUMENT", () => overlay(there.section([0, 64, 2]), "u8", 0, 1), /side by side/);
  structuredClone(buffer, { transfer: [buffer.buffer] });
  throws("USE_AFTER_FREE", () => swapped.get());
  team.sync();
  equal(a.local, range(64));
  a.free();
  throws("USE_AFTER_FREE", () => target.get());
});

test(
  "an irregular datatype costs the messages of a contiguous put",
  { world: true, min: 2, max: 3 },
  (team, api, placement) => {
    const { datatype, stats } = api,
      last = team.size - 1;
    const win = team.allocateWindow(32 * 500);
    const records = datatype.vector(500, 1, 2, datatype.struct({ n: "i32", x: "f64" }));
    win.lockAll();
    team.sync();
    if (team.image === 0) {
      const before = settledStats(api, win.on(last, "u8", 0, 1)).messages;
      win.on(last, records, 0, 1).unpack(new Uint8Array(records.size));
      win.flush(last);
      const sent = stats().messages - before;
      ok(sent <= (isRemote(api, placement, last) ? 2 : 0), `${sent} messages, flush included`);
    }
    win.unlockAll();
    win.free();
  },
);

test("random datatypes move just the bytes of their type maps", { max: 3 }, (team, { datatype, overlay }) => {
  const { me, right } = ring(team);
  const SIZE = 4096,
    MIDDLE = 1500;
  const win = team.allocateWindow(SIZE);
  const whole = win.on(right, "u8", 0, SIZE);
  win.lockAll();
  for (let seed = 1000 * me, done = 0; done < 120; seed++) {
    const dice = new Dice(seed),
      below = (n) => dice.below(n);
    const model = randomDatatype(datatype, below, below(2) === 0 ? TYPES : [TYPES[below(TYPES.length)]], 1 + below(4));
    const [count, start] = [below(4), MIDDLE + below(8)];
    const map = typeMap(model, count);
    const picked = map.flatMap(({ type, at }) => range(sizeOf(type), (k) => start + at + k));
    if (map.length > 300 || picked.some((at) => at < 0 || at >= SIZE)) continue;
    done++;
    equal([model.type.lowerBound, model.type.extent], [model.low, model.high - model.low], `seed ${seed}: bounds`);
    const memory = tabulate("u8", SIZE, (i) => i * 7 + (i >> 8) + seed);
    whole.put(memory);
    const there = win.on(right, model.type, start, count);
    equal(
      there.pack(),
      picked.map((at) => memory[at]),
      `seed ${seed}: pack`,
    );
    equal(
      overlay(memory, model.type, start, count).pack(),
      picked.map((at) => memory[at]),
      `seed ${seed}: pack of an array`,
    );
    const repeats = new Set(picked).size < picked.length;

    // The origin has the same signature, spelt out element by element, with gaps of its own.
    let end = 0;
    const places = map.map(({ type }) => (end += below(3) + sizeOf(type)) - sizeOf(type));
    const byName = (values) => Object.fromEntries(values.map((value, k) => [`e${k}`, value]));
    const spelt = datatype.struct(byName(map.map(({ type }) => type)), { offsets: byName(places) });
    const source = tabulate("u8", end, () => below(256)),
      back = new Uint8Array(end),
      expected = new Uint8Array(end);
    map
      .flatMap(({ type }, k) => range(sizeOf(type), (i) => places[k] + i))
      .forEach((at, k) => (memory[picked[k]] = expected[at] = source[at]));
    there.put(overlay(source, spelt, 0, 1));
    equal(whole.get(), memory, `seed ${seed}: put`);
    // Where a byte is named twice the last value stays, so a get does not give all of the source back.
    if (repeats) continue;
    there.get(overlay(back, spelt, 0, 1));
    equal(back, expected, `seed ${seed}: get`);
  }
  win.unlockAll();
  win.free();
});

test("an overlay of `local` is as atomic as the coarray", { max: 7 }, (team, api) => {
  const a = team.allocate("i32", 2048);
  const through = team.image === 0 ? api.overlay(a.local.subarray(1), "i32", 0, 2047) : a.on(0).section([1, 2048]);
  for (let k = 0; k < 300; k++) through.accumulate("sum", 1);
  through.getAccumulate("sum", 1);
  through.atomic(7).add(1);
  team.sync();
  const expected = range(2048, (k) => (k === 0 ? 0 : team.size * (k === 8 ? 302 : 301)));
  equal(a.on(0).get(), expected);
  throws("INVALID_ARGUMENT", () =>
    api.overlay(new Uint8Array(a.local.buffer, a.local.byteOffset + 2, 8), "i32", 0, 1).atomic(0),
  );
  a.free();
});

test("an overlay of `local` ends with its array, whatever its size", (team, api) => {
  for (const length of [1, 8, 9, 15, 16, 17, 1000, 2 ** 14 + 1, 2 ** 20 - 1]) {
    const [before, a, after] = [3, length, 5].map((n) => api.allocateLocal("f64", n));
    const view = a.local;
    const ends = [0, length - 1].map((k) => api.overlay(view.subarray(k), "f64", 0, 1));
    before.free();
    after.free();
    for (const end of ends) end.put(7);
    a.free();
    throws("USE_AFTER_FREE", () => api.overlay(view, "f64", 0, 1));
    const next = api.allocateLocal("f64", length + 8);
    for (const end of ends) throws("USE_AFTER_FREE", () => end.put(9));
    for (const end of ends) throws("USE_AFTER_FREE", () => next.section([0, 1]).put(end));
    next.free();
  }
});
