import { beforeEach, describe, expect, test } from "vitest";
import { compileKernels } from "../../transport/memory/kernels.ts";
import { LocalProcess } from "../../transport/shm/local-process.ts";
import { Placement } from "../../transport/memory/placement.ts";
import { createProcessMemory } from "../../transport/shm/process-memory.ts";
import { AtomicOp, OpCode, TypeCode } from "../../transport/memory/types.ts";
import { checkReplies } from "../../transport/net/protocol/decode.ts";
import { CHUNK, MAX_FRAME, ProtocolError, FrameBuffer } from "../../transport/net/protocol/records.ts";
import { Server } from "../../transport/net/target/server.ts";
import { pick, seeded } from "../transport/mover-model.js";
import {
  ACCUMULATE,
  ATOMIC,
  FETCH,
  FILL,
  QUIET,
  GET,
  hex,
  INDEXED,
  indexed,
  join,
  LOCK,
  MESSAGE,
  piece,
  PUT,
  reply,
  request,
  RUNS,
  runs,
  SERIES,
  SIGNAL,
  STRIDED,
  strided,
} from "./frames.js";

const { U8, I32, I64, F64, C128 } = TypeCode;
const GUARD = 0xa5;
const [REGION_AT, REGION_BYTES, WATCHED] = [4096, 256, 8192];
const placement = new Placement([0, 1, 2, 3]);
const process = new LocalProcess(createProcessMemory(placement, 1, 2 ** 20, compileKernels()), null);
const ends = { placement, here: 1, peer: 0 };
const { base } = process.slot(1);
const memory = process.memory(1).bytes.subarray(base, base + WATCHED);
const region = memory.subarray(REGION_AT, REGION_AT + REGION_BYTES);
const ints = new Int32Array(region.buffer, region.byteOffset, REGION_BYTES / 4);

const live = { slot: 0x20, generation: 0x33 };
const hidden = { slot: 0x21, generation: 0x33 };
const stale = { slot: 0x20, generation: 0x32 };
const large = { slot: 0x40, generation: 0x4c4c };
const segments = process.segments(1);
segments.open(live.slot, live.generation, base + REGION_AT, REGION_BYTES, false);
segments.open(hidden.slot, hidden.generation, base + REGION_AT + REGION_BYTES, REGION_BYTES, true);
segments.open(large.slot, large.generation, base + 2 ** 19, 2 ** 19, false);

let server, delivered, answered, room, stopped;

function reset() {
  memory.fill(GUARD);
  region.fill(0);
  delivered = [];
  room = Infinity;
}

beforeEach(() => {
  reset();
  const deliver = (to, envelope, fragment) => room-- > 0 && delivered.push([to, envelope, [...fragment]]) > 0;
  server = new Server(process, new Int32Array(2 * placement.images), deliver);
});

/** The frame lies at an odd address among other bytes, as it does behind a WebSocket header. */
function serve(...records) {
  const frame = join(...records);
  const buffer = new FrameBuffer(join(new Uint8Array(3), frame, new Uint8Array(64).fill(1)));
  answered = [];
  const port = { ready: () => room-- > 0, send: ({ bytes }, start, end) => answered.push(bytes.slice(start, end)) };
  stopped = server.serve(buffer, 3, 3 + frame.length, ends, port) - 3;
  return hex(join(...answered));
}

const int32 = { ...live, type: I32 };
const values = (...numbers) => Int32Array.from(numbers);
const nonZero = () => Object.fromEntries([...ints.entries()].filter(([, value]) => value !== 0));

describe("a run of single puts", () => {
  const single = (offset, value, region = int32) => request(PUT, { ...region, offset, count: 1 }, values(value));

  test("is applied in order, aligned or not, up to a record that differs", () => {
    serve(
      single(4, 1),
      single(8, 2),
      single(4, 3),
      single(17, 4),
      single(24, 5, { ...stale, type: I32 }),
      single(28, 6),
    );
    expect(nonZero()).toEqual({ 1: 3, 2: 2, 4: 4 << 8, 7: 6 });
  });

  test("leaves out one that lies outside the segment", () => {
    const replies = serve(
      single(REGION_BYTES, 9),
      single(4, 1),
      single(REGION_BYTES - 3, 2),
      single(8, 3),
      request(QUIET),
    );
    expect([replies, nonZero(), memory[REGION_AT + REGION_BYTES]]).toEqual([
      hex(reply(QUIET, { fault: 4 })),
      { 1: 1, 2: 3 },
      GUARD,
    ]);
  });
});

describe("a series", () => {
  const series = (kind, fields, ...pieces) =>
    request(kind, { ...int32, shape: SERIES, offset: 4, count: 1, ...fields }, values(1, 0), ...pieces);

  test("is applied piece by piece, in order", () => {
    serve(series(PUT, {}, piece(8, values(2, 3, 4)), piece(12, values(5))));
    expect(nonZero()).toEqual({ 1: 1, 2: 2, 3: 5, 4: 4 });
    serve(series(ACCUMULATE, { op: OpCode.Sum }, piece(4, values(10, 20)), piece(4, values(100))));
    expect(nonZero()).toEqual({ 1: 112, 2: 22, 3: 5, 4: 4 });
  });

  test("leaves out a piece that lies outside the segment", () => {
    const pieces = [piece(REGION_BYTES - 4, values(8, 9)), piece(8, values(3))];
    expect(serve(series(PUT, {}, ...pieces), request(QUIET))).toBe(hex(reply(QUIET, { fault: 4 })));
    expect([nonZero(), memory[REGION_AT + REGION_BYTES]]).toEqual([{ 1: 1, 2: 3 }, GUARD]);
  });
});

test.each([
  ["a reply", request(QUIET)],
  ["a message", request(MESSAGE, { context: 2 })],
])("a frame is served up to %s that cannot be passed on", (_, blocked) => {
  const put = (offset) => request(PUT, { ...int32, offset, count: 1 }, values(7));
  room = 0;
  expect([serve(put(0), blocked, put(4)), stopped, delivered, nonZero()]).toEqual(["", 40, [], { 0: 7 }]);
});

describe("a request", () => {
  test("has the bytes that the specification shows", () => {
    const put = "01090000 28000000 00000000 01000000 20000000 33000000 08000000 01000000 000000000000f03f";
    const flush = "09000000 20000000 00000000 01000000 00000000 00000000 00000000 00000000";
    expect(serve(Buffer.from((put + flush).replaceAll(" ", ""), "hex"))).toBe("89000000100000000100000000000000");
    expect(hex(region.subarray(0, 24))).toBe("0000000000000000000000000000f03f0000000000000000");
  });

  test.each([
    ["contiguous", { offset: 8 }, [], { 2: 7, 3: 8, 4: 9 }],
    ["strided", { shape: STRIDED, offset: 40 }, [strided(1, [2, 64], [2, -8])], { 8: 7, 26: 8, 24: 9 }],
    ["indexed", { shape: INDEXED }, [indexed(252, 0, 16)], { 63: 7, 0: 8, 4: 9 }],
    ["in runs", { shape: RUNS }, [runs([40, 2], [4, 3])], { 10: 7, 11: 8, 1: 9 }],
  ])("%s puts, gets and accumulates", (_, shape, description, expected) => {
    const fields = { ...int32, ...shape, count: 3 };
    expect(serve(request(PUT, fields, ...description, values(7, 8, 9)))).toBe("");
    expect(nonZero()).toEqual(expected);
    const replies = serve(
      request(ACCUMULATE, { ...fields, op: OpCode.Sum, shape: fields.shape | FILL }, ...description, values(10)),
      request(FETCH, { ...fields, op: OpCode.Max }, ...description, values(0, 50, 0)),
      request(GET, fields, ...description),
    );
    expect(replies).toBe(hex(join(reply(FETCH, {}, values(17, 18, 19)), reply(GET, {}, values(17, 50, 19)))));
  });

  test("does an atomic, a signal, a lock step and a message", () => {
    const replies = serve(
      request(ATOMIC, { ...live, type: I64, op: AtomicOp.Add, offset: 8 }, BigInt64Array.of(-2n, 0n)),
      request(ATOMIC, { ...int32, op: AtomicOp.CompareExchange, offset: 8 }, Float64Array.of(5, -2)),
      request(SIGNAL, { ...live, offset: 4 }),
      request(MESSAGE, { context: 2 ** 40, tag: 5, epoch: 6, offset: 9, count: 3 }, Uint8Array.of(1, 2, 3)),
    );
    expect(replies).toBe(hex(join(reply(ATOMIC, {}, BigInt64Array.of(0n)), reply(ATOMIC, {}, Float64Array.of(-2)))));
    expect(nonZero()).toEqual({ 1: 1, 2: 5, 3: -1 });
    expect(delivered).toEqual([[1, { context: 2 ** 40, from: 0, tag: 5, epoch: 6, total: 9 }, [1, 2, 3]]]);
    const acquire = (actor) => request(LOCK, { ...live, offset: 64, count: actor });
    expect(serve(acquire(0), acquire(2), request(LOCK, { ...live, offset: 64, op: 3 }))).toBe(
      hex(
        join(reply(LOCK, {}, values(0, -1, 0)), reply(LOCK, {}, values(2, 0, 0)), reply(LOCK, {}, values(3, -1, 0, 2))),
      ),
    );
  });

  test.each([
    ["stale", stale, 2],
    ["private", hidden, 3],
  ])("to a %s region changes nothing", (_, name, fault) => {
    const before = hex(memory);
    const fields = { ...name, type: I32, count: 1 };
    const replies = serve(
      request(PUT, fields, values(1)),
      request(SIGNAL, name),
      request(GET, fields),
      request(QUIET),
      request(QUIET),
    );
    expect(replies).toBe(hex(join(reply(GET, { fault }), reply(QUIET, { fault }), reply(QUIET))));
    expect(hex(memory)).toBe(before);
  });

  test("gets its replies in frames that are short enough", () => {
    serve(...Array(5).fill(request(GET, { ...large, count: CHUNK })));
    const back = { placement, here: 0, peer: 1 };
    expect(answered.map((frame) => checkReplies(new FrameBuffer(frame).view, 0, frame.length, back))).toEqual([
      1, 1, 1, 1, 1,
    ]);
  });
});

const one = { ...int32, count: 1 };
const shaped = (shape, count, description, offset = 0) => request(GET, { ...int32, shape, count, offset }, description);
const operands = new Float64Array(2);

const BAD = {
  "an unknown kind": request(10),
  "kind 0": request(0),
  "a length below the header's": request(QUIET, { length: 24 }),
  "a length beyond the frame": request(PUT, { ...one, length: 48 }, values(1)),
  "a length that wraps": request(PUT, { ...one, length: 2 ** 32 - 8 }, values(1)),
  "half a header": new Uint8Array(16).fill(1),
  "no padding": request(PUT, one, values(1)).subarray(0, 36),
  "too many bytes": join(...Array(MAX_FRAME / 32).fill(request(QUIET))),
  "another process's image as sender": request(QUIET, { from: 2 }),
  "the target's own image as sender": request(QUIET, { from: 1 }),
  "a target elsewhere": request(QUIET, { to: 2 }),
  "an unknown type": request(GET, { ...one, type: 12 }),
  "an operator on a put": request(PUT, { ...one, op: 1 }, values(1)),
  "an unknown operator": request(ACCUMULATE, { ...one, op: 9 }, values(1)),
  "xor of floats": request(ACCUMULATE, { ...one, type: F64, op: OpCode.Xor }, Float64Array.of(1)),
  "the least of complex numbers": request(FETCH, { ...one, type: C128, op: OpCode.Min }, operands),
  "an unknown shape": request(GET, { ...one, shape: 5 }),
  "a series of gets": request(GET, { ...one, shape: SERIES }),
  "a series that fills": request(PUT, { ...one, shape: SERIES | FILL }, values(1, 0)),
  "a piece cut short": request(PUT, { ...one, shape: SERIES }, values(1, 0, 8, 3, 1, 2)),
  "an empty piece": request(PUT, { ...one, shape: SERIES }, values(1, 0, 8, 0)),
  "a piece whose count wraps": request(PUT, { ...one, shape: SERIES }, values(1, 0, 8, 2 ** 30 + 1, 1, 0)),
  "a reply among requests": reply(QUIET, {}, operands),
  "a get that fills": request(GET, { ...one, shape: FILL }),
  "no elements": request(GET, int32),
  "more than a chunk": request(GET, { ...large, type: U8, count: CHUNK + 1 }),
  "more than the window": join(...Array(257).fill(request(GET, { ...large, count: CHUNK }))),
  "too little data": request(PUT, { ...int32, count: 2 }, values(1)),
  "too much data": request(PUT, one, values(1, 2)),
  "a count that wraps": request(PUT, { ...int32, shape: FILL, count: 2 ** 30 + 1 }, values(1)),
  "a stride that wraps": shaped(STRIDED, 2, strided(0, [2, 2 ** 32])),
  "half a stride": shaped(STRIDED, 2, strided(0, [2, 0.5])),
  "a stride that is no number": shaped(STRIDED, 2, strided(0, [2, NaN])),
  "an empty axis": shaped(STRIDED, 1, strided(0, [0, 4], [2, 4])),
  "an endless axis": shaped(STRIDED, 1, strided(0, [2 ** 600, 0], [2 ** 600, 0])),
  "no axes": shaped(STRIDED, 1, strided(0)),
  "17 axes": shaped(STRIDED, 1, strided(0, ...Array(17).fill([1, 4]))),
  "elements beyond the axes": shaped(STRIDED, 2, strided(3, [4, 8])),
  "axes cut short": shaped(STRIDED, 1, Uint32Array.of(2, 0)),
  "an index cut short": shaped(INDEXED, 3, indexed(0, 4)),
  "an index with an offset": shaped(INDEXED, 1, indexed(0), 4),
  "runs that do not rise": shaped(RUNS, 1, runs([0, 2], [8, 1])),
  "runs of another count": shaped(RUNS, 2, runs([0, 1], [8, 3])),
  "no runs": shaped(RUNS, 1, runs()),
  "an atomic on bytes": request(ATOMIC, { ...live, type: U8 }, operands),
  "an atomic or of floats": request(ATOMIC, { ...live, type: F64, op: AtomicOp.Or }, operands),
  "an unknown atomic": request(ATOMIC, { ...int32, op: 7 }, operands),
  "an atomic without operands": request(ATOMIC, int32),
  "a lock for no image": request(LOCK, { ...live, count: 3 }),
  "an unknown lock verb": request(LOCK, { ...live, op: 5 }),
  "a message that poses as a reply": request(MESSAGE, { context: 0 }),
  "half a context": request(MESSAGE, { context: 2.5 }),
  "a fragment longer than its message": request(MESSAGE, { context: 2, offset: 3, count: 4 }, values(1)),
  "a wildcard for a tag": request(MESSAGE, { context: 2, tag: -1 }),
  "a message without its tag and epoch": request(MESSAGE, { slot: 0, generation: 0x40000000 }),
  "a quiet with a body": request(QUIET, {}, values(1)),
};

test.each(Object.keys(BAD))("a frame with %s is refused, and its sound records with it", (name) => {
  const before = hex(memory);
  const sound = [request(PUT, one, values(1)), request(GET, one), request(MESSAGE, { context: 2 })];
  expect(() => serve(...sound, BAD[name])).toThrow(ProtocolError);
  expect([hex(memory), delivered, answered]).toEqual([before, [], []]);
});

const OUT_OF_BOUNDS = {
  "one byte past the end": request(PUT, { ...one, offset: REGION_BYTES - 3 }, values(1)),
  "an offset that wraps": request(PUT, { ...one, offset: 2 ** 32 - 4 }, values(1)),
  "a stride past the end": shaped(STRIDED, 1, strided(0, [2, REGION_BYTES])),
  "a stride below the start": shaped(STRIDED, 2, strided(0, [2, -8]), 4),
  "an index past the end": shaped(INDEXED, 2, indexed(0, REGION_BYTES - 3)),
  "a negative index": shaped(INDEXED, 2, indexed(0, -4)),
  "a run past the end": shaped(RUNS, 3, runs([0, 1], [REGION_BYTES - 4, 3])),
  "an atomic that is not aligned": request(ATOMIC, { ...live, type: I64, offset: 4 }, operands),
  "an atomic past the end": request(ATOMIC, { ...int32, offset: REGION_BYTES }, operands),
  "a signal that is not aligned": request(SIGNAL, { ...live, offset: 2 }),
  "a signal past the end": request(SIGNAL, { ...live, offset: REGION_BYTES }),
  "a lock that ends past the end": request(LOCK, { ...live, offset: REGION_BYTES - 40 }),
  "an accumulate past the end": request(ACCUMULATE, { ...int32, op: OpCode.Sum, offset: 252, count: 2 }, values(1, 2)),
  "a fill past the end": request(PUT, { ...int32, shape: FILL, count: 65 }, values(1)),
};

test.each(Object.keys(OUT_OF_BOUNDS))("a request with %s meets a fault alone, and changes nothing", (name) => {
  const before = hex(memory);
  const [kind] = OUT_OF_BOUNDS[name];
  const deferred = kind === PUT || kind === ACCUMULATE;
  const own = deferred || kind === SIGNAL ? [] : [reply(kind, { fault: 4 })];
  expect(serve(OUT_OF_BOUNDS[name], request(GET, one), request(QUIET), request(QUIET))).toBe(
    hex(join(...own, reply(GET, {}, values(0)), reply(QUIET, { fault: deferred ? 4 : 0 }), reply(QUIET))),
  );
  expect(hex(memory)).toBe(before);
});

test.each([
  ["a kind that has no reply", reply(PUT)],
  ["an unknown fault", reply(GET, { fault: 5 })],
  ["data beside a fault", reply(GET, { fault: 2 }, values(1))],
  ["more than a chunk", reply(GET, {}, new Uint8Array(CHUNK + 1))],
  ["a third process's image", reply(GET, { from: 2 })],
  ["a target elsewhere", reply(GET, { to: 2 })],
  ["its end missing", reply(GET, {}, values(1, 2, 3)).subarray(0, 24)],
])("a reply with %s is refused", (_, frame) => {
  expect(() => checkReplies(new FrameBuffer(frame).view, 0, frame.length, { placement, here: 0, peer: 1 })).toThrow(
    ProtocolError,
  );
});

describe("fuzzing", () => {
  const SOUND = [
    request(PUT, { ...int32, offset: 244, count: 3 }, values(1, 2, 3)),
    request(PUT, { ...live, type: U8, shape: FILL, count: 200 }, Uint8Array.of(9)),
    request(PUT, { ...int32, shape: STRIDED, offset: 64, count: 3 }, strided(1, [2, 128], [3, -32]), values(1, 2, 3)),
    request(ACCUMULATE, { ...int32, op: OpCode.Sum, shape: INDEXED, count: 2 }, indexed(252, 0), values(1, 2)),
    request(FETCH, { ...int32, op: OpCode.Xor, shape: RUNS, count: 3 }, runs([248, 2], [0, 3]), values(1, 2, 3)),
    request(GET, { ...live, type: C128, shape: STRIDED, count: 4 }, strided(0, [2, 224], [2, 16])),
    request(GET, { ...int32, offset: 240, count: 4 }),
    request(ATOMIC, { ...live, type: F64, op: AtomicOp.Add, offset: 248 }, Float64Array.of(1, 0)),
    request(PUT, { ...int32, shape: SERIES, count: 2 }, values(1, 2), piece(248, values(3, 4)), piece(4, values(5))),
    request(SIGNAL, { ...live, offset: 252 }),
    request(LOCK, { ...live, offset: 212 }),
    request(MESSAGE, { context: 7, offset: 4, count: 4 }, values(1)),
    request(QUIET),
  ];
  const guard = Buffer.alloc(REGION_AT, GUARD);
  const leak = Buffer.alloc(4, GUARD);
  const isGuard = (bytes) => guard.subarray(0, bytes.length).equals(bytes);

  /** Returns whether the frame was taken. Either way nothing outside the region may be written or read. */
  function probe(frame) {
    reset();
    let taken = true;
    try {
      serve(frame);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw new Error(`${hex(frame)}: ${error.stack}`, { cause: error });
      taken = false;
    }
    const contained = isGuard(memory.subarray(0, REGION_AT)) && isGuard(memory.subarray(REGION_AT + REGION_BYTES));
    const untouched = region.every((byte) => byte === 0) && delivered.length + answered.length === 0;
    const leaked = !frame.includes(GUARD) && Buffer.from(join(...answered)).includes(leak);
    if (!contained || leaked || (!taken && !untouched)) throw new Error(`${hex(frame)} reached beyond its region`);
    return taken;
  }

  test("every bit of every kind of record, and every cut", () => {
    for (const record of SOUND) {
      expect(probe(record)).toBe(true);
      for (let at = 0; at < record.length; at++) {
        for (let bit = 1; bit < 256; bit *= 2) probe(record.with(at, record[at] ^ bit));
        if (at > 0) expect(probe(record.subarray(0, at))).toBe(false);
      }
    }
  });

  test("seeded mutations of whole frames", () => {
    const rounds = Number(globalThis.process.env.FUZZ_ROUNDS ?? 20_000);
    const WORDS = [0, 1, 2, 3, 4, 8, 16, 32, 248, 252, 255, 256, 257, CHUNK, 2 ** 30, 2 ** 31, -1, -4, -256];
    const DOUBLES = [...WORDS, 0.5, NaN, Infinity, -0, 2 ** 32, -(2 ** 32), 2 ** 53];
    let taken = 0;
    for (let seed = 0; seed < rounds; seed++) {
      const random = seeded(seed);
      const frame = join(...Array.from({ length: 1 + random(3) }, () => pick(random, SOUND)));
      const { view } = new FrameBuffer(frame);
      for (let edits = 1 + random(3); edits > 0; edits--) {
        const at = random(frame.length);
        const way = random(4);
        if (way === 0) frame[at] = random(256);
        else if (way === 1) frame[at] += random(9) - 4;
        else if (way === 2) view.setInt32(at & ~3, pick(random, WORDS), true);
        else view.setFloat64(at & ~7, pick(random, DOUBLES), true);
      }
      if (probe(frame)) taken++;
    }
    expect(taken / rounds).toBeGreaterThan(0.1);
    expect(taken / rounds).toBeLessThan(0.9);
  }, 600_000);
});
