import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { compileKernels } from "../../transport/memory/kernels.ts";
import { SCRATCH_BYTES, STRIPE_LOCK_BYTES } from "../../transport/memory/wasm-memory.ts";
import { ARRAY, AtomicOp, isBigInt, SIZE, TypeCode } from "../../transport/memory/types.ts";
import { HEAP, LOCKS, newMemory, OWNER, seeded } from "./mover-model.js";

const HIGH = 3 * 2 ** 30;
const memory = newMemory(2 ** 16);
const locked = () => memory.bytes.subarray(LOCKS, LOCKS + STRIPE_LOCK_BYTES).some((byte) => byte !== 0);

describe("atomic", () => {
  test.each([0, 1, 2, 3, 4, 5, 6, 7])("on integer type %i does as Atomics does", (type) => {
    const random = seeded(type);
    const model = new ARRAY[type](3);
    const cells = new ARRAY[type](memory.buffer, HIGH, 3).fill(model[0]);
    const word = () => random(2 ** 32) - random(2 ** 31);
    const draw = isBigInt(type) ? () => BigInt(word()) * BigInt(word()) : word;
    for (let step = 0; step < 300; step++) {
      const op = random(7);
      const value = draw();
      const expected = random(2) === 0 ? model[1] : draw();
      const name = ["load", "exchange", "add", "and", "or", "xor", "compareExchange"][op];
      const old = Atomics[name](model, 1, ...(op === AtomicOp.CompareExchange ? [expected, value] : [value]));
      expect(memory.atomic(op, type, LOCKS, HIGH + SIZE[type], value, expected)).toBe(old);
      expect([...cells]).toEqual([...model]);
    }
  });

  test.each([TypeCode.F32, TypeCode.F64])("on float type %i adds, and compares bits", (type) => {
    const round = type === TypeCode.F32 ? Math.fround : Number;
    const atomic = (op, value = 0, expected = 0) => memory.atomic(op, type, LOCKS, HIGH, value, expected);
    atomic(AtomicOp.Exchange, 0.1);
    expect(atomic(AtomicOp.Add, 0.7)).toBe(round(0.1));
    expect(atomic(AtomicOp.Exchange, -0)).toBe(round(round(0.1) + round(0.7)));
    expect(atomic(AtomicOp.CompareExchange, 5, 0)).toBe(-0);
    expect(atomic(AtomicOp.CompareExchange, NaN, -0)).toBe(-0);
    expect(atomic(AtomicOp.CompareExchange, 6, NaN)).toBe(NaN);
    expect(atomic(AtomicOp.Load)).toBe(6);
  });

  test("refuses what it cannot do, and leaves no lock taken", () => {
    expect(() => memory.atomic(AtomicOp.Add, TypeCode.I32, LOCKS, HEAP + 2, 1, 0)).toThrow(/not aligned/);
    expect(() => memory.atomic(AtomicOp.Or, TypeCode.F64, LOCKS, HEAP, 1, 0)).toThrow(/not defined/);
    expect(locked()).toBe(false);
  });
});

test("zero clears exactly its range", () => {
  const random = seeded(3);
  const bytes = memory.bytes.subarray(HIGH, HIGH + 20_000);
  for (let round = 0; round < 200; round++) {
    bytes.fill(round % 4 === 0 ? 9 : 0);
    for (let k = 0; k < 6; k++) bytes[random(bytes.length)] = 1;
    const [start, length] = [random(5000), random(random(15_000))];
    const expected = bytes.slice().fill(0, start, start + length);
    memory.zero(HIGH + start, length);
    expect(Buffer.compare(bytes, expected)).toBe(0);
  }
});

describe("threads", () => {
  const entry = fileURLToPath(new URL("adding-worker.js", import.meta.url));
  const [{ text }] = buildSync({ entryPoints: [entry], bundle: true, platform: "node", write: false }).outputFiles;
  // The row crosses from the last stripe to the first.
  const address = HIGH + 2 ** 20 - 800;
  const row = new Float64Array(memory.buffer, address, 200);

  /** Starts a worker for each way of adding, with its number of rounds. Resolves when all have ended. */
  function run(plan) {
    row.fill(0);
    const threads = Object.keys(plan).length;
    const gate = new Int32Array(new SharedArrayBuffer(8));
    const job = { wasm: memory.wasm, kernels: compileKernels(), locks: LOCKS, address, count: row.length, gate };
    return Promise.all(
      Object.entries(plan).map(([way, rounds], thread) => {
        const workerData = { ...job, way, rounds, threads, scratch: HEAP + thread * SCRATCH_BYTES };
        return once(new Worker(text, { eval: true, workerData }), "exit");
      }),
    );
  }

  test.each(["row", "reversed", "atomic"])("sleep on a stripe that is taken, and wake holding it: %s", async (way) => {
    memory.lockStripe(LOCKS, address);
    const ended = run({ [way]: 1 });
    await expect.poll(() => Atomics.load(memory.words, (LOCKS + 15 * 64) / 4), { timeout: 30_000 }).toBe(OWNER | 1);
    await setTimeout(50);
    expect(new Set(row)).toEqual(new Set([0]));
    memory.unlockStripe(LOCKS, address);
    await ended;
    expect(new Set(row)).toEqual(new Set([1]));
    expect([locked(), memory.words[0]]).toEqual([false, 0]);
  });

  test("lose no update when they mix accumulates and atomics", async () => {
    await run({ row: 150_000, reversed: 50_000, indexed: 50_000, atomic: 10_000, swap: 5000 });
    expect(new Set(row)).toEqual(new Set([265_000]));
    expect(locked()).toBe(false);
  });
});
