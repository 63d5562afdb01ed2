import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { range, ring, tabulate, TYPES } from "../kit/helpers.js";

export const { cases, test } = group("plain data");

/** Each way to pass a value to another image. All images pass the same, and get it back. */
function carriers(team) {
  const { me, n, left, right } = ring(team);
  const channel = team.channel();
  return {
    channel: (value) => (channel.send(right, value), channel.receive().value),
    allGather: (value) => team.allGather(value)[left],
    allToAll: (value) => team.allToAll(range(n, () => value))[left],
    broadcast: (value) => team.broadcast(me === 0 || n === 1 ? [value] : undefined, 0)[0],
    reduce: (value) => team.reduce(value, (a) => a),
  };
}

const SAMPLES = [
  undefined,
  null,
  true,
  false,
  0,
  -0,
  NaN,
  -Infinity,
  0.1,
  2 ** 53,
  -(2 ** 31),
  0n,
  -(2n ** 200n),
  2n ** 64n,
  "",
  "plain",
  "gr\u00fc\u00df \u{1f30d}",
  "lone \ud800 surrogate",
  "\ufeffmark",
  "nul\0",
  "long".repeat(3000),
  [],
  [1, [2, [undefined]]],
  {},
  { a: 1, nested: { "": null, 5: "five" } },
  new Date(86_400_000),
  new Date(NaN),
  new Map([
    [{ key: 1 }, new Set([1n, "1"])],
    [NaN, 2],
  ]),
  new Set(),
  new Uint8ClampedArray([1, 255]),
  ...TYPES.map((type) => tabulate(type, 5, (i) => i - 2).subarray(1)),
];

test("every kind of plain data arrives as structuredClone would copy it", (team) => {
  for (const [name, carry] of Object.entries(carriers(team))) {
    equal(carry(team.size > 7 ? SAMPLES.slice(0, 20) : SAMPLES), team.size > 7 ? SAMPLES.slice(0, 20) : SAMPLES, name);
    if (team.size <= 3) for (const sample of SAMPLES) equal(carry(sample), sample, name);
  }
});

test("cycles, shared parts, holes and odd keys survive", { max: 7 }, (team) => {
  const shared = { n: 1 };
  const value = { first: shared, second: shared, holes: Object.assign(new Array(3), { 1: 5 }) };
  value.self = value;
  value.odd = JSON.parse('{ "__proto__": { "polluted": true } }');
  for (const [name, carry] of Object.entries(carriers(team))) {
    const copy = carry(value);
    ok(copy.self === copy && copy.first === copy.second, `${name} keeps identity`);
    equal([copy.holes.length, Object.keys(copy.holes)], [3, ["1"]], name);
    equal([Object.keys(copy.odd), copy.odd.polluted], [["__proto__"], undefined], name);
  }
});

test("errors, patterns, boxes and binary data arrive as from structuredClone", { max: 7 }, (team) => {
  const { buffer } = Uint8Array.from(range(16));
  const error = new RangeError("outer", { cause: new TypeError("inner") });
  const value = {
    error,
    stack: error.stack,
    pattern: /a.b/gsu,
    boxes: [1, "s", true, 2n].map(Object),
    views: [new Uint16Array(buffer, 2, 3), new DataView(buffer, 4, 8), buffer],
    bytes: globalThis.Buffer?.from("hi") ?? Uint8Array.of(104, 105),
  };
  const describe = ({ error, pattern, boxes, views: [shorts, view, whole], bytes }) => [
    [error instanceof RangeError, error.message, error.cause instanceof TypeError, error.cause.message],
    [pattern instanceof RegExp, String(pattern), ...boxes.map((box) => [typeof box, box.valueOf()])],
    [shorts, view.getUint8(0), view.byteLength, new Uint8Array(whole), shorts.buffer === whole, view.buffer === whole],
    bytes,
  ];
  for (const [name, carry] of Object.entries(carriers(team))) {
    const copy = carry(value);
    // The root keeps the value that it gave.
    if (name === "broadcast" && team.image === 0) continue;
    equal(describe(copy), describe(structuredClone(value)), name);
    equal(copy.error.stack, copy.stack, name);
  }
});

test("data of any depth arrives", { max: 3 }, (team) => {
  let list = null;
  for (let n = 0; n < 20_000; n++) list = { next: list };
  let length = 0;
  for (let copy = carriers(team).channel(list); copy !== null; copy = copy.next) length++;
  equal(length, 20_000);
});

test("a getter runs once, and may itself send data", { max: 7 }, (team) => {
  const carry = carriers(team);
  let calls = 0;
  const value = {
    before: 0.5,
    get inner() {
      return carry.allGather({ calls: ++calls });
    },
    after: "text",
  };
  equal([carry.channel(value), calls], [{ before: 0.5, inner: { calls: 1 }, after: "text" }, 1]);
});

test("a view of a coarray arrives as a copy, also on the image that sent it", (team) => {
  const a = team.allocate("i32", 3, { fill: 4 });
  const channel = team.channel();
  channel.send(team.image, a.local);
  const copies = [
    channel.receive().value,
    ...team.allGather(a.local),
    team.allToAll(range(team.size, () => a.local))[team.image],
  ];
  copies.push(...team.allGather([a.local, a.local.subarray(0)])[0]);
  a.local.fill(0);
  for (const copy of copies) equal([copy, copy.buffer.byteLength], [Int32Array.of(4, 4, 4), 12]);
});

test("anything else is INVALID_ARGUMENT, and nothing is sent", { max: 7 }, (team) => {
  const a = team.allocate("i32", 3);
  const { broadcast, ...others } = carriers(team);
  const refused = [() => 1, Symbol("s"), a, a.section([0, 1]), team, team.event(), Promise.resolve(), new WeakMap()];
  refused.push(a.local.buffer, Object(Symbol("boxed")), new URL("file:///"));
  for (const carry of Object.values(others)) {
    for (const value of refused) {
      throws("INVALID_ARGUMENT", () => carry(value));
      throws("INVALID_ARGUMENT", () => carry({ deep: [new Map([[1, value]])] }));
    }
    equal(carry("next"), "next");
  }
  equal(broadcast("next"), "next");
});

test(
  "JSON.stringify names an object of the runtime, and neither reads it nor follows it into memory",
  { max: 7 },
  (team) => {
    const a = team.allocate("i32", 3, { name: "a" });
    equal(JSON.stringify({ a }), `{"a":"<a[${team.image}]>"}`);
    for (const value of [team, team.event(), a.section(0), a.atomic(0), a.startGet()])
      ok(JSON.stringify(value).length < 200);
  },
);
