import { isDeepStrictEqual } from "node:util";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { adopt, pack, packAll, unpack } from "../../host/p2p/packed.ts";
import { deserialize, serialize } from "../../host/base/serialize.ts";
import { Views } from "../../transport/memory/views.ts";
import { ARRAYS, range } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const copy = (value) => deserialize(serialize(value));
const shared = new Views(new SharedArrayBuffer(2 ** 20));
function throughSharedMemory(packed, piece = Infinity) {
  const { byteLength } = packed;
  shared.bytes.fill(0xee, 0, byteLength + 32);
  for (let start = 0; start < byteLength; start += piece) {
    packed.writeTo(shared, 24 + start, start, Math.min(piece, byteLength - start));
  }
  expect([shared.bytes[23], shared.bytes[24 + byteLength]]).toEqual([0xee, 0xee]);
  const value = unpack(packed.tag, shared, 24, byteLength);
  shared.bytes.fill(0, 0, byteLength + 32);
  return value;
}
const refusal = (pattern) =>
  expect.objectContaining({ code: "INVALID_ARGUMENT", message: expect.stringMatching(pattern) });

/** All that a program can see of a value, as a list that has no cycles. */
function observe(root) {
  const objects = [];
  const name = (value) => {
    if (Object(value) !== value) return value;
    return { object: objects.includes(value) ? objects.indexOf(value) : objects.push(value) - 1 };
  };
  const seen = [name(root)];
  for (const object of objects) {
    seen.push(Object.getPrototypeOf(object).constructor.name);
    if (ArrayBuffer.isView(object)) seen.push(name(object.buffer), object.byteOffset, object.byteLength);
    else if (object instanceof ArrayBuffer)
      seen.push(new Uint8Array(object).join(), object.resizable, object.maxByteLength);
    else if (object instanceof Map || object instanceof Set) seen.push([...object.entries()].flat().map(name));
    else seen.push(object instanceof RegExp ? String(object) : name(object.valueOf()));
    if (ArrayBuffer.isView(object)) continue;
    const keys = Object.getOwnPropertyNames(object);
    for (const key of object instanceof Error ? keys.sort() : keys) {
      seen.push(key, name(object[key]), Object.getOwnPropertyDescriptor(object, key).enumerable);
    }
  }
  return seen;
}

const NUMBERS = [0, -0, 1, -1, 127, 128, 0.1, NaN, -Infinity, 2 ** 31, -(2 ** 31), 2 ** 32 - 1, 2 ** 32, 5e-324];
const STRINGS = ["", "a", "0", "7", "__proto__", "grüß 🌍", "\ud800", "\ufeff".repeat(70), "x".repeat(99) + "\udc00"];
const PRIMITIVES = [undefined, null, true, false, 0n, -5n, 2n ** 70n, ...NUMBERS, ...STRINGS];
const ERRORS = [
  Error,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
  class extends TypeError {},
];
const VIEWS = [...Object.values(ARRAYS), Uint8ClampedArray, DataView];

function randomValue(dice) {
  const made = [];
  const keep = (object) => (made.push(object), object);
  const some = (make) => range(dice.below(4), make);
  const withProperties = (object, next) => {
    const descriptor = () => ({ value: next(), enumerable: true, writable: true, configurable: true });
    some(() => Object.defineProperty(object, dice.pick(STRINGS), descriptor()));
    return object;
  };
  const buffer = (options) => {
    const made = new ArrayBuffer(8 * dice.below(24), options);
    new Uint8Array(made).set(dice.values("u8", made.byteLength));
    return made;
  };
  const view = (whole) => {
    const View = dice.pick(VIEWS);
    const [size, start] = [View.BYTES_PER_ELEMENT ?? 1, 8 * dice.between(0, whole.byteLength / 8)];
    return new View(whole, start, dice.between(0, (whole.byteLength - start) / size));
  };
  const leaves = [
    () => dice.pick(PRIMITIVES),
    () => dice.pick(made),
    () => keep(Object(dice.pick(PRIMITIVES.slice(2)))),
    () => keep(new Date(dice.pick([NaN, -1, 1e12]))),
    () => keep(Object.assign(dice.pick([/a\/[b]/giu, /(?:)/, /\n/dsy]), { lastIndex: 2 })),
    () => keep(buffer(dice.chance(0.5) ? { maxByteLength: 256 } : undefined)),
    () => keep(new (dice.pick(VIEWS))(buffer())),
    () =>
      ((whole) =>
        dice.shuffled([view(whole), dice.chance(0.5) ? whole : new DataView(whole), ...some(() => view(whole))]))(
        buffer(),
      ),
    () => keep(range(dice.between(60, 70), (k) => (dice.chance(0.99) ? k - 9 : dice.pick(PRIMITIVES)))),
    () => keep(range(65, () => dice.pick(NUMBERS))),
  ];
  const containers = [
    (next) => ((array) => (some(() => array.push(next())), array))(keep([])),
    (next) => withProperties(keep(dice.pick([[], [1, 2], new Array(1), new Array(3), range(64)])), next),
    (next) => withProperties(keep(dice.pick([{}, Object.create(null), new (class Point {})()])), next),
    (next) => ((map) => (some(() => map.set(next(), next())), map))(keep(new Map())),
    (next) => ((set) => (some(() => set.add(next())), set))(keep(new Set())),
    // The engine's own clone cannot read back a cause that refers to other objects.
    () => {
      const error = new (dice.pick(ERRORS))(
        dice.pick([undefined, ...STRINGS]),
        dice.pick([{}, { cause: dice.pick(PRIMITIVES) }]),
      );
      return Object.assign(error, dice.pick([{}, { code: 1 }, { name: "TypeError" }, { name: "Mine" }, { stack: 5 }]));
    },
  ];
  const value = (depth) =>
    depth === 0 || dice.chance(0.2) ? dice.pick(leaves)() : dice.pick(containers)(() => value(depth - 1));
  return value(dice.below(5));
}

test("random values arrive as structuredClone copies them", () => {
  for (let seed = 0; seed < 1500; seed++) {
    const value = randomValue(new Dice(seed));
    const expected = observe(structuredClone(value));
    expect(observe(copy(value)), `seed ${seed}`).toEqual(expected);
    expect(observe(throughSharedMemory(pack(value))), `seed ${seed}`).toEqual(expected);
  }
});

test.each(VIEWS)("a packed %o keeps every bit, whole or in pieces", (View) => {
  const dice = new Dice(1);
  for (const bytes of [0, 8, 64, 72, 1016, 1024, 5000]) {
    // Among these are signalling NaNs.
    const whole = Uint8Array.from(range(bytes + 16), () => dice.pick([0xff, 0x7f, 0xf1, 0x81, 3]));
    const view = new View(whole.buffer, 8, bytes / (View.BYTES_PER_ELEMENT ?? 1));
    const expected = observe(new View(whole.slice(8, -8).buffer));
    expect(observe(throughSharedMemory(pack(view)))).toEqual(expected);
    expect(observe(throughSharedMemory(pack(view), 48))).toEqual(expected);
    expect(observe(adopt(pack(view).tag, Uint8Array.from(pack(view).view()).buffer))).toEqual(expected);
  }
});

test("long lists and texts arrive as they are, whichever item ends their run", () => {
  const texts = ["x".repeat(9000), "é".repeat(5000), `${"x".repeat(8190)}🌍${"語".repeat(70)}`, "\udc00".repeat(3000)];
  const values = [...PRIMITIVES, { a: [1] }].flatMap((odd) =>
    [16, 17, 3000].flatMap((length) => {
      const list = range(length, (k) => (k === length - 2 ? odd : k - 9));
      return [list, new Map(list.entries())];
    }),
  );
  const packed = [...texts, ...values].map(pack);
  expect(
    isDeepStrictEqual(
      packed.map((each) => throughSharedMemory(each)),
      [...texts, ...values],
    ),
  ).toBe(true);
});

test("a getter cannot change a map that it lies in", () => {
  const map = new Map([[1, 2]]);
  map.set(3, Object.defineProperty({}, "a", { enumerable: true, get: () => map.clear() })).set(4, 5);
  expect([...copy(map)].flat()).toStrictEqual([1, 2, 3, { a: undefined }, 4, 5]);
});

test("a getter cannot change an array that was packed before it", () => {
  const array = Float64Array.of(1, 2);
  const meddler = Object.defineProperty({}, "a", { enumerable: true, get: () => array.fill(0).length });
  expect(packAll([array, meddler]).map((each) => throughSharedMemory(each))).toEqual([Float64Array.of(1, 2), { a: 2 }]);
});

test("so do the values of another realm, and subclasses", () => {
  const foreign = runInNewContext(`[new Map([[1, new Set([2])]]), new Date(5), /x/g, new RangeError("e"), Object(1n),
    new ArrayBuffer(2), Int16Array.of(3), { a: [4] }]`);
  class Tagged extends Map {
    [Symbol.toStringTag] = "Tagged";
  }
  const value = [foreign, new Tagged([[1, 2]]), new AggregateError([1], "all"), Buffer.alloc(3, 7), "ab".match(/b/)];
  expect(observe(copy(value))).toEqual(observe(structuredClone(value)));
});

test("the cause of an error is any plain data, the error itself included", () => {
  const error = new TypeError("outer", { cause: { inner: new Error("inner") } });
  error.cause.outer = error;
  expect(observe(copy([error, error.cause]))).toEqual(observe([error, error.cause]));
});

test("a lone view, or one of shared memory, brings only its own bytes", () => {
  const ones = new Uint8Array(new SharedArrayBuffer(1000)).fill(1);
  const views = [new Uint8Array(1000).fill(1).subarray(4, 6), ones.subarray(4, 6), new DataView(ones.buffer, 5, 2)];
  expect(serialize(views).length).toBeLessThan(30);
  expect(copy(views).map(({ buffer }) => buffer)).toEqual(Array(3).fill(Uint8Array.of(1, 1).buffer));
});

test("views of one buffer bring only the bytes that they cover, and overlap as they did", () => {
  const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  for (let seed = 0; seed < 300; seed++) {
    const dice = new Dice(seed);
    const whole = new Uint8Array(4096).fill(0xff);
    const views = range(dice.between(2, 6), () => {
      const View = dice.pick(VIEWS);
      const size = View.BYTES_PER_ELEMENT ?? 1;
      return new View(whole.buffer, 2048 * dice.below(2) + size * dice.below(64 / size), dice.below(6));
    });
    for (const view of views) bytesOf(view).forEach((_, k, bytes) => (bytes[k] = dice.below(200)));
    const copies = copy(views);
    expect(new Set(copies.map(({ buffer }) => buffer)).size).toBe(1);
    expect(new Uint8Array(copies[0].buffer)).not.toContain(0xff);
    expect(copies[0].buffer.byteLength).toBeLessThanOrEqual(views.reduce((sum, view) => sum + view.byteLength + 7, 0));
    views.forEach((view, k) => {
      expect(copies.map(bytesOf), `seed ${seed}`).toEqual(views.map(bytesOf));
      for (const written of [view, copies[k]]) bytesOf(written).fill(200 + k);
    });
  }
});

test("a long buffer travels apart, and arrives as a buffer of its own", () => {
  const [value, apart] = [new Uint8Array(20_000).fill(7).buffer, []];
  const bytes = serialize(value, Infinity, undefined, apart);
  expect([bytes.length < 10, deserialize(bytes, apart)]).toEqual([true, value]);
  expect(deserialize(bytes, [new Uint8Array(30_000).fill(7).subarray(10_000)])).toEqual(value);
});

test("what cannot cross to another process is refused", () => {
  const detached = new ArrayBuffer(8);
  const gone = [detached, new Uint8Array(detached), new DataView(detached)];
  structuredClone(detached, { transfer: [detached] });
  for (const value of [...gone, gone]) expect(() => pack(value)).toThrow(refusal(/has been transferred/));
  const memory = new WebAssembly.Memory({ initial: 0 });
  for (const value of [
    new SharedArrayBuffer(1),
    memory,
    new WeakRef({}),
    new Blob([]),
    [].keys(),
    Math.abs,
    Symbol(),
  ]) {
    expect(() => serialize(new Error("", { cause: value }))).toThrow(refusal(/is not plain data/));
  }
});

test("bytes that are cut short are refused", () => {
  const bytes = serialize([0.5, "x".repeat(70), new Map([[1n, new Uint16Array(3)]]), range(65), "end"]);
  for (let length = 0; length < bytes.length; length++) {
    expect(() => deserialize(bytes.subarray(0, length))).toThrow("cut short");
  }
});

describe("getters", () => {
  test("run once, in objects and arrays, and may serialize", () => {
    let calls = 0;
    const property = { enumerable: true, get: () => copy([++calls + 0.5, "inner"])[0] };
    const holders = [
      [{ a: 0.25 }, "b"],
      [[0.25], 1],
      [range(70), 69],
      [new Array(3), 1],
      [[0.25], "b"],
    ];
    const copies = copy(holders.map(([holder, key]) => Object.defineProperty(holder, key, property)));
    expect([calls, copies.map((each, k) => each[holders[k][1]])]).toEqual([5, [1.5, 2.5, 3.5, 4.5, 5.5]]);
  });

  test("may delete a later property, and their errors pass through", () => {
    const value = {
      get first() {
        return delete this.second;
      },
      second: 2,
    };
    expect(copy(value)).toStrictEqual({ first: true });
    const get = () => JSON.parse("{");
    expect(() => serialize(Object.defineProperty({}, "a", { enumerable: true, get }))).toThrow(SyntaxError);
  });
});

describe.each([
  ["arrays", (inner) => [inner], (outer) => outer[0]],
  ["objects", (inner) => ({ inner }), (outer) => outer.inner],
  ["maps", (inner) => new Map([[inner, 1]]), (outer) => [...outer.keys()][0]],
  ["sets", (inner) => new Set([inner]), (outer) => [...outer][0]],
  ["errors", (cause) => Object.assign(new Error("", { cause }), { stack: "" }), (outer) => outer.cause],
])("nested %s", (_, wrap, unwrap) => {
  const nest = (depth) => range(depth).reduce(wrap, "core");

  test("do not overflow the stack", () => {
    let [value, depth] = [copy(nest(10_000)), 0];
    for (; value !== "core"; value = unwrap(value)) depth++;
    expect(depth).toBe(10_000);
  });

  test("are refused just past a limit", () => {
    expect(serialize([nest(9), nest(9)], 10)).toEqual(serialize([nest(9), nest(9)]));
    expect(() => serialize([nest(9), nest(10)], 10)).toThrow(refusal(/nested more than 10 deep/));
  });
});
