import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { Layout } from "../../transport/copy/layout.ts";
import { Mover } from "../../transport/copy/mover.ts";
import { LocalBuffer } from "../../transport/copy/local-buffer.ts";
import { ARRAY, isComplex, isInteger, OpCode, SIZE, supports, TypeCode } from "../../transport/memory/types.ts";
import {
  convert,
  convertsNaN,
  encode,
  HEAP,
  LOCKS,
  newMemory,
  offsetsOf,
  operate,
  pick,
  randomLayout,
  seeded,
} from "./mover-model.js";

const AWKWARD = [
  0,
  -0,
  1,
  -1,
  0.5,
  -1.5,
  255.9,
  2 ** 31,
  -(2 ** 31) - 1,
  2 ** 32 + 5,
  2 ** 63,
  -(2 ** 63) - 2048,
  2 ** 64 + 4096,
  1e300,
  Infinity,
  -Infinity,
  NaN,
];

/** Arenas of `room` bytes in two memories and two buffers, each with the ways in which a span can name it. */
function createWorld(base, room) {
  const memories = [0, 1].map(() => newMemory(Math.ceil((base + room) / 2 ** 16)));
  const mover = new Mover(memories[0], (buffer) => memories.find((memory) => memory.buffer === buffer));
  const inArrays = (buffer, start) => [
    (layout) => LocalBuffer.inArray(new Float64Array(buffer, start, room / 8), layout),
    (layout) => LocalBuffer.inArray(new Uint8Array(buffer, start - 3, room + 3), layout.shifted(3)),
  ];
  const inSpaces = memories.map((memory) => {
    const direct = (layout) => LocalBuffer.inMemory(memory, base, layout);
    const stranger = inArrays(structuredClone(memory.buffer), base)[0];
    const spans = [direct, direct, direct, direct, ...inArrays(memory.buffer, base), stranger];
    return { bytes: memory.bytes.subarray(base, base + room), spans, direct };
  });
  const inBuffers = [new ArrayBuffer(room + 8), new SharedArrayBuffer(room + 8)].map((buffer) => {
    const again = buffer instanceof ArrayBuffer ? buffer : structuredClone(buffer);
    return { bytes: new Uint8Array(buffer, 8), spans: [...inArrays(buffer, 8), ...inArrays(again, 8)] };
  });
  return { mover, room, memories, arenas: [...inSpaces, ...inBuffers] };
}

/** Does one random call, to the mover and to the model, and compares every byte of every arena. */
function check({ mover, room, arenas, memories }, method, seed, counts) {
  const random = seeded(seed);
  const count = 1 + random(pick(random, counts));
  const type = random(3) === 0 ? TypeCode.F64 : random(12);
  const kindred = () => (random(3) > 0 ? type : isComplex(type) ? TypeCode.C64 + random(2) : random(10));
  const side = (arena, layout, whole) => {
    const length = whole ? count : count + random(layout.length - count + 1);
    const span = pick(random, arena.spans)(layout);
    return { arena, layout, span, first: length - count, offsets: offsetsOf(layout).slice(length - count, length) };
  };
  const layoutOf = (type, exact) => {
    for (;;) {
      const layout = randomLayout(random, type, count, room);
      if (!exact || layout.length === count) return layout;
    }
  };
  const locked = method === "accumulate";
  const target = side(arenas[random(locked ? 2 : 4)], layoutOf(type));
  if (locked) target.span = target.arena.direct(target.layout);
  const near = () => (random(2) === 0 ? target.arena : pick(random, arenas));
  const shift = pick(random, [0, 0, 1, 2, 8, 16, 24]);
  const twin = random(5) === 0 && target.layout.high + shift <= room && (!locked || target.layout.length === count);
  const source = side(near(), twin ? target.layout.shifted(shift) : layoutOf(kindred(), locked), locked);
  const fetched = locked && random(2) === 0 ? side(near(), layoutOf(kindred()), true) : null;
  let op = OpCode.Replace;
  if (method !== "copy")
    do op = random(9);
    while (!supports(type, op));

  for (const { arena, layout, offsets } of [target, source]) {
    const float = () => (random(4) === 0 ? pick(random, AWKWARD) : (random(2001) - 1000) / 7);
    for (const at of offsets) {
      if (!isInteger(layout.type) && seed % 2 === 0) {
        arena.bytes.set(encode(layout.type, isComplex(layout.type) ? [float(), float()] : [float()]), at);
      } else {
        for (let k = 0; k < SIZE[layout.type]; k++) arena.bytes[at + k] = random(4) === 0 ? 255 : random(256);
      }
    }
  }

  const model = new Map(arenas.map((arena) => [arena, arena.bytes.slice()]));
  const read = ({ arena, layout }, at) => model.get(arena).slice(at, at + SIZE[layout.type]);
  const values = source.offsets.map((at) => read(source, at));
  const old = target.offsets.map((at, k) => {
    const before = read(target, at);
    model.get(target.arena).set(operate(op, type, before, convert(type, source.layout.type, values[k])), at);
    return before;
  });
  fetched?.offsets.forEach((at, k) => model.get(fetched.arena).set(convert(fetched.layout.type, type, old[k]), at));
  // Only a NaN's payload is unspecified in a conversion, but a byte comparison cannot allow for that.
  const unspecified = (to, from, all) => all.some((bytes) => convertsNaN(to, from, bytes) && !isCanonical(from, bytes));
  if (op === OpCode.Replace && unspecified(type, source.layout.type, values)) return;
  if (fetched !== null && unspecified(fetched.layout.type, type, old)) return;

  if (method === "copy") mover.copy(target.span, target.first, source.span, source.first, count);
  else if (method === "combine") mover.combine(op, target.span, target.first, source.span, source.first, count);
  else mover.accumulate(op, LOCKS, target.span, target.first, source.span, fetched?.span ?? null);

  for (const arena of arenas) {
    if (Buffer.compare(arena.bytes, model.get(arena)) === 0) continue;
    const at = arena.bytes.findIndex((byte, k) => byte !== model.get(arena)[k]);
    const sides = [target, source, fetched].map((one) => one && [arenas.indexOf(one.arena), one.first, one.layout]);
    expect.fail(`seed ${seed}: byte ${at} is wrong after ${inspect({ op, count, sides }, { depth: 4 })}`);
  }
  for (const memory of memories) expect(Buffer.compare(memory.bytes.subarray(0, 4096), new Uint8Array(4096))).toBe(0);
}

function isCanonical(type, bytes) {
  return Buffer.compare(bytes, encode(type, [...new ARRAY[type](bytes.buffer)])) === 0;
}

describe.each(["copy", "combine", "accumulate"])("%s agrees with a naive model", (method) => {
  test("on small spans", { timeout: 120_000 }, () => {
    const world = createWorld(HEAP, 2 ** 14);
    for (let seed = 0; seed < 4000; seed++) check(world, method, seed, [3, 20, 60, 300]);
  });

  test("on spans of several stages", { timeout: 120_000 }, () => {
    const world = createWorld(HEAP, 2 ** 19);
    for (let seed = 10_000; seed < 10_080; seed++) check(world, method, seed, [12_000]);
  });

  test.each([2 ** 31 - 2 ** 13, 2 ** 32 - 2 ** 14])("at address %i", { timeout: 120_000 }, (base) => {
    const world = createWorld(base, 2 ** 14);
    for (let seed = 20_000; seed < 20_400; seed++) check(world, method, seed, [3, 20, 300]);
  });
});

describe("the mover", () => {
  const memory = newMemory(2 ** 16 - 1);
  const mover = new Mover(memory, (buffer) => (buffer === memory.buffer ? memory : undefined));
  const f64 = (...values) => LocalBuffer.whole(Float64Array.from(values), TypeCode.F64);

  test.each([1, -1])("takes a stride of %i times 3 GiB", (sign) => {
    const far = 3 * 2 ** 30;
    const start = sign > 0 ? 0 : far;
    const row = LocalBuffer.inMemory(memory, HEAP, Layout.row(TypeCode.F64, start, 2, sign * far));
    const plane = LocalBuffer.inMemory(memory, HEAP, Layout.strided(TypeCode.F64, start, [2, 2], [sign * far, 16]));
    const near = LocalBuffer.inMemory(memory, 2 * HEAP, Layout.contiguous(TypeCode.F64, 0, 4));
    mover.copy(near, 0, f64(1, 2, 3, 4), 0, 4);
    mover.copy(plane, 0, near, 0, 4);
    mover.accumulate(OpCode.Sum, LOCKS, row, 0, f64(10, 20), null);
    const at = (offset) => memory.of(TypeCode.F64)[(HEAP + offset) / 8];
    expect([at(start), at(start + 16), at(far - start), at(far - start + 16)]).toEqual([11, 2, 23, 4]);
  });

  test.each([TypeCode.U8, TypeCode.I16, TypeCode.F32, TypeCode.F64])("transposes type %i, either way round", (type) => {
    const [rows, columns, size] = [267, 531, SIZE[type]];
    const [a, b, c] = [1, 2, 3].map((k) => new ARRAY[type](memory.buffer, k * 2 ** 21, rows * columns));
    a.forEach((_, k) => (a[k] = k % 30011));
    const crosswise = (array, m, n) => LocalBuffer.inArray(array, Layout.strided(type, 0, [m, n], [size, m * size]));
    mover.copy(LocalBuffer.whole(b, type), 0, crosswise(a, columns, rows), 0, a.length);
    mover.copy(crosswise(c, rows, columns), 0, LocalBuffer.whole(a, type), 0, a.length);
    const expected = (k) => a[(k % rows) * columns + Math.floor(k / rows)];
    expect(b.findIndex((value, k) => value !== expected(k) || c[k] !== value)).toBe(-1);
  });

  test("combines one repeated element as it would a row of copies", () => {
    const random = seeded(1),
      count = 301;
    for (let type = 0; type < TypeCode.C64; type++) {
      const element = () => convert(type, TypeCode.F64, encode(TypeCode.F64, [pick(random, AWKWARD)]));
      for (const op of [OpCode.Sum, OpCode.Prod, OpCode.Min, OpCode.Max, OpCode.And, OpCode.Or, OpCode.Xor]) {
        if (!supports(type, op)) continue;
        const before = Array.from({ length: count + 1 }, element),
          value = element();
        memory.bytes.set(
          [...before, value].flatMap((bytes) => [...bytes]),
          HEAP,
        );
        const source = LocalBuffer.inMemory(memory, HEAP, Layout.row(type, (count + 1) * SIZE[type], count, 0));
        mover.accumulate(
          op,
          LOCKS,
          LocalBuffer.inMemory(memory, HEAP, Layout.contiguous(type, 0, count)),
          0,
          source,
          null,
        );
        const expected = before.flatMap((bytes, k) => [...(k < count ? operate(op, type, bytes, value) : bytes)]);
        expect([...memory.bytes.subarray(HEAP, HEAP + expected.length)], `type ${type}, op ${op}`).toEqual(expected);
      }
    }
  });

  test("follows an array that has been resized", () => {
    const buffer = new ArrayBuffer(2, { maxByteLength: 8 });
    const array = new Uint8Array(buffer);
    const source = LocalBuffer.whole(Uint8Array.of(1, 2, 3, 4), TypeCode.U8);
    mover.copy(LocalBuffer.whole(array, TypeCode.U8), 0, source, 0, 2);
    buffer.resize(4);
    mover.copy(LocalBuffer.whole(array, TypeCode.U8), 0, source, 0, 4);
    expect([...array]).toEqual([1, 2, 3, 4]);
  });

  test("knows a shared memory by its buffers from before and after it has grown", () => {
    const grown = new WebAssembly.Memory({ initial: 1, maximum: 2, shared: true });
    const before = new Float64Array(grown.buffer, 0, 100);
    grown.grow(1);
    const after = new Float64Array(grown.buffer, 0, 100);
    const reversed = Layout.strided(TypeCode.F64, 8 * 99, [100], [-8]);
    before.set([...before.keys()]);
    mover.copy(LocalBuffer.inArray(after, reversed), 0, LocalBuffer.whole(before, TypeCode.F64), 0, 100);
    expect([...after]).toEqual([...before.keys()].reverse());
  });

  test("refuses what has no meaning, and changes nothing", () => {
    const target = f64(1, 2);
    expect(() => mover.combine(OpCode.Xor, target, 0, f64(3, 4), 0, 2)).toThrow(/not defined/);
    expect(() => mover.copy(target, 0, LocalBuffer.whole(new Float64Array(4), TypeCode.C128), 0, 2)).toThrow(/complex/);
    expect(() => mover.copy(target, 1, LocalBuffer.whole(new Int8Array(2), TypeCode.I8), 0, 2)).toThrow(/do not fit/);
    expect([...target.array]).toEqual([1, 2]);
  });
});
