import { expect, test } from "vitest";
import { Allocator } from "../../transport/memory/allocator.ts";
import { HEAP, newMemory, pick, seeded } from "./mover-model.js";

function startsOf(used, count) {
  const starts = [];
  for (let unit = 0, run = 0; unit < used.length; unit++) {
    run = used[unit] ? 0 : run + 1;
    if (run >= count) starts.push(unit + 1 - count);
  }
  return starts;
}

test.each([1, 5, 63, 64, 65, 128, 200, 1000, 4096, 5003])("%i units behave as a naive bitmap does", (units) => {
  const random = seeded(units);
  const memory = newMemory(8);
  const allocator = new Allocator(memory, HEAP, units);
  const used = new Uint8Array(units);
  for (let step = 0; step < 1500; step++) {
    const count = 1 + random(pick(random, [2, 10, 100, units + 1]));
    const from = random(2) * random(units + 1);
    const starts = startsOf(used, count);
    const low = starts.find((start) => start >= from) ?? -1;
    const high = starts.at(-1) ?? -1;
    expect([allocator.lowest(count, from), allocator.highest(count)]).toEqual([low, high]);
    const start = pick(random, [low, high, -1]);
    const taken = used.indexOf(1, random(units));
    if (start >= 0) {
      allocator.claim(start, count);
      used.fill(1, start, start + count);
    } else if (taken >= 0) {
      let end = taken + 1;
      while (used[end] && end < taken + count) end++;
      allocator.release(taken, end - taken);
      used.fill(0, taken, end);
    }
    const runs = used
      .join("")
      .split("1")
      .map((run) => run.length);
    expect([allocator.free, allocator.largest]).toEqual([runs.reduce((a, b) => a + b), Math.max(...runs)]);
  }
  const outside = [memory.bytes.subarray(0, HEAP), memory.bytes.subarray(HEAP + Allocator.treeBytes(units))];
  expect(outside.map((bytes) => bytes.some((byte) => byte !== 0))).toEqual([false, false]);
});

test("100,000 blocks of the largest heap coalesce, in a tree above 2 GiB", () => {
  const units = 2 ** 26;
  const allocator = new Allocator(newMemory(2 ** 15 + 1024), 2 ** 31 + 64, units);
  const starts = Array.from({ length: 100_000 }, (_, k) => {
    const start = k % 2 === 0 ? allocator.lowest(600, 0) : allocator.highest(600);
    allocator.claim(start, 600);
    return start;
  });
  expect(allocator.largest).toBe(units - 60_000_000);
  for (let k = 0; k < starts.length; k++) allocator.release(starts[(k * 7919) % starts.length], 600);
  expect([allocator.free, allocator.largest, allocator.lowest(units, 0)]).toEqual([units, units, 0]);
});

test("a wrong claim or release is refused, and changes nothing", () => {
  const allocator = new Allocator(newMemory(8), HEAP, 1000);
  allocator.claim(100, 200);
  expect(() => allocator.claim(0, 101)).toThrow(/not all free/);
  expect(() => allocator.claim(900, 101)).toThrow(/not all free/);
  expect(() => allocator.release(100, 201)).toThrow(/not all in use/);
  expect([allocator.free, allocator.largest, allocator.lowest(101, 0)]).toEqual([800, 700, 300]);
  expect([allocator.lowest(2 ** 32 + 1, 0), allocator.highest(2 ** 32 + 1)]).toEqual([-1, -1]);
});
