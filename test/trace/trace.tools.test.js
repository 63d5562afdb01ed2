import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, linesOf, PLACEMENTS, program } from "../job/support.js";

async function traced(flags, body) {
  const cwd = program(body);
  const result = await cli(["run", ...flags.split(" "), "--trace", "t.json", "main.ts"], { cwd }).done;
  return { ...result, trace: JSON.parse(readFileSync(join(cwd, "t.json"), "utf8")) };
}

const slices = (trace, cat) => trace.traceEvents.filter((event) => event.ph === "X" && event.cat === cat);

test.each(PLACEMENTS)("a trace has lanes, waits and arrows, and --stats has the sums (%s)", async (placement) => {
  const { code, stderr, trace } = await traced(
    `${placement} --stats`,
    `const a = world.allocate("f64", 100, { name: "a" });
    if (image === 0) { await new Promise((done) => setTimeout(done, 300)); a.on(1).put(1); a.on(1).section([0, 3]).get(); }
    world.sync();`,
  );
  expect(code).toBe(0);
  expect(trace.otherData).toEqual({ generator: "coarray", version: 1, images: 2, droppedEvents: 0 });
  const lanes = trace.traceEvents.filter((event) => event.name === "thread_name");
  expect(lanes.map(({ tid, args }) => [tid, args.name])).toEqual([
    [1, "image 0"],
    [2, "image 1"],
  ]);
  expect(slices(trace, "transfer").map(({ tid, name, args }) => [tid, name, args])).toEqual([
    [1, "put into a[1]", { peer: 1, bytes: 800 }],
    [1, "get from a[1]", { peer: 1, bytes: 24 }],
  ]);
  const arrows = trace.traceEvents.filter((event) => event.ph === "s" || event.ph === "f");
  expect(arrows.map(({ ph, id, tid }) => `${ph} ${id} ${tid}`)).toEqual(["s 1 1", "f 1 2", "s 2 2", "f 2 1"]);
  expect(slices(trace, "wait").some(({ tid, name }) => tid === 2 && name === "sync of the world team")).toBe(true);
  expect(linesOf(stderr)).toEqual([
    expect.stringMatching(/^image +elapsed +communication +waiting +operations +bytes put +bytes got$/),
    expect.stringMatching(/^ +0 .* ms .* 2 +800 +24$/),
    expect.stringMatching(/^ +1 .* ms .* 0 +0 +0$/),
    ...(placement.includes("--procs") ? [expect.stringMatching(/^transport: /)] : []),
  ]);
});

test("a flood of events is dropped, with a word, and still counted", async () => {
  const { stderr, trace } = await traced(
    "-n 2 --stats",
    `const a = world.allocate("u8", 1).on(1);
    if (image === 0) for (let k = 0; k < 600_000; k++) a.set(0, 1);
    world.sync();`,
  );
  const { droppedEvents } = trace.otherData;
  expect(droppedEvents).toBeGreaterThanOrEqual(100_000);
  expect(stderr).toContain(`${droppedEvents} events were dropped from t.json`);
  expect(stderr).toMatch(/ 600000 +600000 +0\n/);
});

test("the trace of a deadlock is whole, and ends with the waits", async () => {
  const { code, trace } = await traced("-n 2", 'world.event({ name: "never" }).wait();');
  expect(code).toBe(1);
  expect(
    slices(trace, "wait")
      .filter(({ name }) => name === 'wait on event "never"')
      .map(({ tid }) => tid)
      .sort(),
  ).toEqual([1, 2]);
});

describe.each(PLACEMENTS)("an image that another's error ends (%s)", (placement) => {
  test.each([
    ["computes", "for (;;);"],
    ["awaits", "await new Promise((done) => setTimeout(done, 1e6));"],
  ])("while it %s loses no event, and is not shown waiting", async (_, rest) => {
    const { code, stderr, trace } = await traced(
      `${placement} --stats`,
      `const a = world.allocate("i32", 1, { name: "größe" });
      if (image === 1) await new Promise((done) => setTimeout(done, 20));
      world.sync();
      if (image === 0) { for (let k = 0; k < 5000; k++) a.on(1).set(0, k); world.sync(); ${rest} }
      world.sync();
      await new Promise((done) => setTimeout(done, 300));
      throw new Error("enough");`,
    );
    expect(code).toBe(1);
    expect(slices(trace, "transfer").map(({ name }) => name.includes("größe[1]"))).toEqual(Array(5000).fill(true));
    expect(stderr).toMatch(/ 5000 +20000 +0\n/);
    const lastPut = slices(trace, "transfer").at(-1).ts;
    const earlier = slices(trace, "wait").filter(({ tid, ts }) => tid === 1 && ts < lastPut);
    expect(earlier.filter(({ ts, dur }) => ts + dur > lastPut)).toEqual([]);
  });
});

test("a file that cannot be written is refused before the job starts", async () => {
  const { code, stdout, stderr } = await cli(["run", "--trace", "no/such/t.json", "main.ts"], {
    cwd: program("console.log(1)"),
  }).done;
  expect([code === 0, stdout]).toEqual([false, ""]);
  expect(stderr).toContain("cannot write the file of --trace");
});
