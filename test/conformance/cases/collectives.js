import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import {
  ARRAYS,
  filled,
  isBig,
  isRemote,
  OPS,
  opsOf,
  range,
  ring,
  settledStats,
  tabulate,
  total,
  TYPES,
} from "../kit/helpers.js";
import { alongTree, operator } from "../kit/operators.js";

export const { cases, test } = group("collectives");

/** What reducing `valueOf(image)` over the team must give. */
const reduced = (team, type, op, valueOf) => alongTree(range(team.size, valueOf), operator(type, op));

/** Numbers of such different sizes that any other order of addition gives other bits. */
const uneven = (image, i = 0) => (((image * 7919 + i * 104729) % 1013) - 500.1) * 3 ** ((image * 5 + i) % 23);

test("sum, min and max of numbers and bigints", (team) => {
  const { me, n } = ring(team);
  equal([team.sum(me + 0.5), team.min(3 - me), team.max(me * 2)], [(n * n) / 2, 4 - n, 2 * n - 2]);
  const big = 2n ** 55n;
  equal(team.sum(big + 1n), BigInt(n) * (big + 1n));
  equal([team.min(-big - BigInt(me)), team.max(BigInt(me) - big)], [-big - BigInt(n - 1), BigInt(n - 1) - big]);
});

test("reduce takes every operator, on numbers, bigints and booleans", (team) => {
  const { me, n } = ring(team);
  for (const op of OPS) {
    const valueOf = (image) => (op === "prod" ? (image % 9 === 1 ? -3 : 1) : 0x70 + ((image * 5) % 13));
    equal(team.reduce(valueOf(me), op), reduced(team, "i32", op, valueOf), op);
    equal(team.reduce(BigInt(valueOf(me)), op), BigInt(reduced(team, "i32", op, valueOf)), op);
  }
  const votes = [true, false, me === n - 1].flatMap((vote) => [team.reduce(vote, "and"), team.reduce(vote, "or")]);
  equal(votes, [true, true, false, false, n === 1, true]);
});

test("arrays of every type are reduced in place by every operator", { max: 7 }, (team) => {
  for (const type of TYPES) {
    const values = (image) =>
      ARRAYS[type].from(range(19), (i) => (isBig(type) ? BigInt(Math.round(uneven(image, i))) : uneven(image, i)));
    const all = range(team.size, values);
    for (const op of opsOf(type)) {
      const mine = values(team.image);
      ok(team.reduce(mine, op) === mine, "the array is returned");
      equal(
        mine,
        mine.map((_, i) => reduced(team, type, op, (image) => all[image][i])),
        `${op} of ${type}`,
      );
    }
  }
});

test("a plain array of numbers is reduced in place", (team) => {
  const { me, n } = ring(team);
  const values = [1, me, 0.5];
  ok(team.sum(values) === values, "the array is returned");
  equal([values, team.max([me, -1 - me]), team.min([me])], [[n, total(range(n)), n / 2], [n - 1, -1], [0]]);
});

test("a sum over every third element leaves the others alone", (team) => {
  const { me, n } = ring(team);
  const a = filled(team, "i32", 10, (i, image) => i + image);
  const third = a.section([0, 10, 3]);
  ok(team.sum(third) === third, "the section is returned");
  equal(
    a.local,
    range(10, (i) => (i % 3 ? i + me : n * i + total(range(n)))),
  );
});

test("images may reduce differently strided sections of one shape", (team) => {
  const a = team.allocate("f64", [4, 4]);
  const corner = team.image % 2 ? a.section([0, 3], [0, 2]) : a.section([3, 1, -1], [1, 4]).transpose();
  corner.put(range(6));
  team.sum(corner);
  equal([corner.get(), total(a.local)], [range(6, (i) => i * team.size), 15 * team.size]);
});

test("each element is reduced along one tree, whatever the size and the placement", { crowd: true }, (team) => {
  equal(
    team.sum(uneven(team.image)),
    reduced(team, "f64", "sum", (image) => uneven(image)),
  );
  const lengths = team.size > 7 ? [1, 5, 63, 5003] : [1, 2, 5, 8, 63, 513, 4099, 40_001, 300_007];
  for (const type of ["f64", "f32"]) {
    const period = range(101, (i) => reduced(team, type, "sum", (image) => ARRAYS[type].of(uneven(image, i))[0]));
    const own = range(101, (i) => uneven(team.image, i));
    for (const length of lengths) {
      const result = team.sum(tabulate(type, length, (i) => own[i % 101]));
      equal(
        result,
        tabulate(type, length, (i) => period[i % 101]),
        `${length} of ${type}`,
      );
    }
  }
});

test("large coarrays and strided sections are reduced in place", { max: 7 }, (team) => {
  const { me, n } = ring(team);
  const a = filled(team, "i32", [100_003, 2], (i, image) => i + image);
  team.max(a.section([100_002, -1, -1], 1));
  equal(
    a.local,
    tabulate("i32", a.length, (i) => i + (i % 2 ? n - 1 : me)),
  );
  team.min(a);
  equal(
    a.local,
    tabulate("i32", a.length, (i) => i + (i % 2 ? n - 1 : 0)),
  );
  team.sum(a.local);
  equal(
    a.local,
    tabulate("i32", a.length, (i) => n * (i + (i % 2 ? n - 1 : 0))),
  );
  a.free();
});

test("with a root, that image gets the result, and the others keep their input", (team) => {
  const longest = team.size > 7 ? 2000 : 70_001;
  const a = team.allocate("f64", 2 * longest);
  const sums = range(3, (i) => reduced(team, "f64", "sum", (image) => uneven(image, i)));
  for (const root of new Set([0, team.size >> 1, team.size - 1])) {
    for (const length of [3, 200, longest]) {
      const input = tabulate("f64", length, (i) => uneven(team.image, i % 3));
      const expected = team.image === root ? input.map((_, i) => sums[i % 3]) : input;
      const values = input.slice();
      ok(team.sum(values, { root }) === values, "the array is returned");
      equal(values, expected, `root ${root}`);
      for (const section of [a.section([0, length]), a.section([0, 2 * length, 2])]) {
        section.put(input);
        equal(team.sum(section, { root }).get(), expected, `root ${root}`);
      }
    }
  }
  a.free();
});

test("images may bring different kinds of operand to one call, at every size", { max: 7 }, (team) => {
  const { me, n } = ring(team);
  const a = team.allocate("i16", 2 * 140_001);
  const kinds = [
    (length) => new Int16Array(length),
    (length) => a.section([1, 1 + length]),
    (length) => a.section([0, 2 * length, 2]),
  ];
  [3, 65, 300, 8193, 140_001].forEach((length, turn) => {
    const data = kinds[(me + turn) % 3](length);
    const values = (image) => tabulate("i16", length, (i) => (i % 1000) + image);
    const fill = () => (data.put ? data.put(values(me)) : data.set(values(me)));
    const read = () => data.get?.() ?? data;
    fill();
    team.max(data);
    equal(read(), values(n - 1), `max of ${length}`);
    for (const root of range(Math.min(n, 3))) {
      fill();
      team.broadcast(data, root);
      equal(read(), values(root), `broadcast of ${length} from ${root}`);
    }
  });
  a.free();
});

test("teams that overlap and interleave their images do not mix their data", { max: 7 }, (team) => {
  const { me, n } = ring(team);
  // The even images come first, so that neighbours in the tree lie in different processes.
  const order = range(n).sort((a, b) => (a % 2) - (b % 2));
  const [shuffled, alone] = [team.split(0, { key: me % 2 }), team.split(me)];
  const expected = reduced(team, "f64", "sum", (index) => uneven(order[index]));
  for (let turn = 0; turn < 10; turn++) {
    const part = (image) => new Int32Array(5000).fill(turn * n + image);
    const all = team.allGather(part(me));
    // These reuse the buffers that slower images may still be reading.
    for (const junk of [-1, -2]) alone.allGather(new Int32Array(5000).fill(junk));
    equal(all, range(n, part));
    equal(shuffled.sum(new Float64Array(20).fill(uneven(me))), new Float64Array(20).fill(expected));
  }
  for (const made of [shuffled, alone]) made.free();
});

test(
  "a small collective takes one exchange, or two on exposed data",
  { world: true, min: 2, max: 2 },
  (team, api, placement) => {
    const [a, own] = [team.allocate("f64", 8), new Float64Array(8)];
    const calls = [
      [1, () => team.sum(1)],
      [1, () => team.sum(own)],
      [1, () => team.broadcast(own, 1)],
      [1, () => team.broadcast("text", 0)],
      [1, () => team.allGather(own)],
      [1, () => team.allToAll([own, own])],
      [2, () => team.sum(a)],
      [2, () => team.broadcast(a, 1)],
    ];
    const other = team.allocate("u8", 1).on(1 - team.image);
    const sent = () => settledStats(api, other).messages;
    for (const [exchanges, call] of calls) {
      const before = sent();
      call();
      equal(sent() - before, isRemote(api, placement, 1) ? exchanges + 1 : 0, `${call}, and a get`);
    }
  },
);

test("min and max treat NaN as Math does, and NaN has the same bits everywhere", (team) => {
  const { me, n } = ring(team);
  for (const odd of new Set([0, n - 1])) {
    for (const op of ["min", "max"]) {
      equal(team[op](me === odd ? NaN : me), NaN);
      const valuesOf = (image) => (image === odd ? [NaN, -0, 0, 1] : [Infinity, 0, -0, 1]);
      const expected = range(4, (i) => Math[op](...range(n, (image) => valuesOf(image)[i])));
      for (const type of ["f32", "f64"]) equal(team[op](ARRAYS[type].from(valuesOf(me))), expected, op);
    }
  }
  for (const length of [1, 9001]) {
    const bits = new BigUint64Array(length).fill(0x7ff8000000000001n + BigInt(me) + (BigInt(me % 2) << 63n));
    team.sum(new Float64Array(bits.buffer));
    equal(new Set(team.allGather([bits[0], bits.at(-1)]).flat()).size, 1, "different NaNs");
  }
  equal(team.sum(-0), -0);
});

test("a user function reduces plain data in image order", { crowd: true }, (team) => {
  const { me, n } = ring(team);
  equal(
    team.reduce(`${me},`, (a, b) => a + b),
    `${range(n)},`,
  );
  equal(
    team.reduce([me], (a, b) => [...a, ...b]),
    range(n),
  );
  equal(
    team.reduce(uneven(me), (a, b) => a + b),
    reduced(team, "f64", "sum", (image) => uneven(image)),
  );
  const best = team.reduce({ score: me % 3, who: me }, (a, b) => (b.score > a.score ? b : a));
  equal(best, { score: Math.min(2, n - 1), who: Math.min(2, n - 1) });
  equal(
    team.reduce(new Set([me % 2]), (a, b) => new Set([...a, ...b])),
    new Set(range(Math.min(n, 2))),
  );
});

test("scan is inclusive, or exclusive from the operator's identity", (team) => {
  const { me } = ring(team);
  const identities = { sum: 0, prod: 1, min: Infinity, max: -Infinity, and: -1, or: 0, xor: 0 };
  for (const op of OPS) {
    const valueOf = (image) => (op === "prod" ? (image % 9 ? 1 : 2) : 0x30 + ((image * 5 + 3) % 13));
    const upTo = (count) => range(count, valueOf).reduce(operator("f64", op), identities[op]);
    equal(team.scan(valueOf(me), op), upTo(me + 1), op);
    equal(team.scan(valueOf(me), op, { exclusive: true }), upTo(me), `exclusive ${op}`);
  }
});

test("broadcast returns the root's data, from any root", (team) => {
  for (const root of new Set([0, team.size >> 1, team.size - 1])) {
    for (const value of [root + 0.5, 7n, "text", { list: [root] }, [1, 2], Uint8Array.of(1, 2), null, undefined]) {
      equal(team.broadcast(team.image === root ? value : undefined, root), value);
    }
    equal(team.broadcast(team.image, root), root);
    equal(team.broadcast({ from: team.image }, root), { from: root });
  }
});

test("broadcast fills a typed array or a section in place", (team) => {
  const root = team.size - 1;
  for (const length of [1, 1000, team.size > 7 ? 20_001 : 300_001]) {
    const values = tabulate("f32", length, (i) => i + team.image);
    ok(team.broadcast(values, root) === values, "the array is returned");
    equal(
      values,
      tabulate("f32", length, (i) => i + root),
    );
    const a = filled(team, "i32", [length, 2], (i, image) => i + image);
    team.broadcast(a.section(null, 1), root);
    equal(
      a.local,
      tabulate("i32", 2 * length, (i) => i + (i % 2 ? root : team.image)),
    );
    a.free();
  }
  const mixed = team.image === 0 ? Int16Array.of(4, 5) : team.image % 2 ? undefined : new Int16Array(2);
  equal(team.broadcast(mixed, 0), Int16Array.of(4, 5), "where only some images pass an array");
});

test("empty arrays pass through every collective, and keep their place", (team) => {
  const { me, n } = ring(team);
  const empty = team.allocate("f64", [3, 0]);
  equal([team.broadcast(new Float64Array(0), 0), team.broadcast([], n - 1)], [new Float64Array(0), []]);
  equal([team.sum(new Int32Array(0)), team.sum([]), team.max(empty).length], [[], [], 0]);
  team.broadcast(empty, 0);
  const part = (image) => tabulate("i32", image % 3, () => image);
  equal(team.allGather(part(me)), range(n, part));
  equal(
    team.allToAll(range(n, (to) => part(me + to))),
    range(n, (from) => part(from + me)),
  );
});

test("allGather and allToAll give one value for each image, of any size", { crowd: true }, (team) => {
  const { me, n } = ring(team);
  equal(
    team.allToAll(range(n, (to) => `${me} to ${to}`)),
    range(n, (from) => `${from} to ${me}`),
  );
  const part = (from, to) => new Uint8Array(from % 4 === 1 ? 3 : n > 7 ? 300 : 250_000 + to).fill(from + 2 * to);
  equal(
    team.allGather(part(me, 0)),
    range(n, (from) => part(from, 0)),
  );
  equal(
    team.allToAll(range(n, (to) => part(me, to))),
    range(n, (from) => part(from, me)),
  );
});

test("collectives back to back do not mix, with fast and slow images", (team) => {
  const { me, n } = ring(team);
  for (let step = 0; step < (n > 7 ? 8 : 150); step++) {
    equal(team.broadcast(step * n + me, step % n), step * n + (step % n));
    equal(team.sum(step), step * n);
    equal(team.max(Int32Array.of(step, me)), [step, n - 1]);
    if (step % 3 === 0)
      equal(
        team.allGather(step + me),
        range(n, (image) => step + image),
      );
  }
});

test("a collective synchronises: earlier puts are there after it", (team) => {
  const { me, n, right } = ring(team);
  const a = team.allocate("i32", 20);
  const calls = [
    () => team.sum(1),
    () => team.sum([1], { root: 0 }),
    () => team.broadcast(1, 0),
    () => team.scan(1, "sum"),
    () => team.allGather(0),
    () => team.allToAll(range(n)),
    () => team.reduce(0, Math.max),
    () => team.event(),
    () => team.lock(),
    () => team.channel(),
    () => team.allocate("u8", 0),
    () => team.split(0),
    () => team.broadcast(new Uint8Array(0), n - 1),
    () => team.sum(new Uint8Array(0)),
  ];
  calls.forEach((call, i) => {
    if (me === i % n) for (const begun = Date.now(); Date.now() < begun + 3;);
    a.on(right).set(i, 1);
    call();
    equal(a.local[i], 1, String(call));
  });
});

test("bad arguments to a collective, on all images, throw and change nothing", (team) => {
  const { n, right } = ring(team);
  const values = Float64Array.of(1, 2);
  const a = team.allocate("f64", 2);
  for (const root of [n, -1, 0.5]) {
    throws("INVALID_IMAGE", () => team.sum(values, { root }));
    throws("INVALID_IMAGE", () => team.broadcast(values, root));
  }
  for (const op of ["mean", "xor", undefined]) throws("INVALID_ARGUMENT", () => team.reduce(values, op));
  for (const value of ["1", null, undefined, {}, true, [1, "2"]]) throws("INVALID_ARGUMENT", () => team.sum(value));
  throws("INVALID_ARGUMENT", () => team.sum(Object.freeze([1, 2])));
  throws("INVALID_ARGUMENT", () => team.scan(1, "mean"));
  throws(["INVALID_ARGUMENT", "SHAPE_MISMATCH"], () => team.allToAll(range(n + 1)));
  if (n > 1) throws("INVALID_ARGUMENT", () => team.sum(a.on(right)));
  equal([values, team.sum(1)], [[1, 2], n]);
});
