import { describe, expect, test } from "vitest";
import { run } from "../job/support.js";
import { racesIn } from "./support.js";

const NAP = "const nap = (who) => image === who && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40);";

// Each line of the racy program is one race on a coarray of its own, so one job shows them all.
const RACY = (
  slow,
) => `${NAP} const make = (name, shape = 8) => { const a = world.allocate("f64", shape, { name }); nap(${slow}); return a; };
  { const a = make("puts"); if (image < 2) a.on(2).set(3, image); }
  { const a = make("get", [4, 4]); if (image === 0) a.on(2).section(null, 1).put(1);
    if (image === 1) a.on(2).section(2).get(); }
  { const a = make("store"); if (image === 0) a.on(1).at(5);
    if (image === 1) a.local[5] = 1; }
  { const a = make("overwritten"); if (image === 0) a.on(1).set(6, 2);
    if (image === 1) a.local[6] = 1; }
  { const a = make("mixed"); if (image === 0) a.on(2).accumulate("sum", 1);
    if (image === 1) a.on(2).scatter([7], 1); }
  { const a = make("source"), b = make("sink"); if (image === 0) b.on(2).put(a);
    if (image === 1) a.on(0).set(4, 1); }
  { const a = make("shared"), w = world.allocateWindow(8); w.lock(2, "shared"); if (image < 2) a.on(2).set(0, 1); w.unlock(2); }
  { const a = make("late"), e = world.event(); if (image === 0) { e.post(1); a.on(1).set(2, 1); }
    if (image === 1) { e.wait(); a.at(2); } }
  { const a = make("third"); if (image === 0) a.on(1).set(1, 1); if (image > 0) world.sync(3 - image);
    if (image === 1) a.at(1); }
  { const w = world.allocateWindow(16, { name: "w" }); w.fence(); nap(${slow}); if (image < 2) w.on(2, "i32", 8, 1).put(1); w.fence(); }
  world.sync();`;

const RACES = [
  "[3] of puts on 2: 0:2 1:2",
  "[2, 1] of get on 2: 0:3 1:4",
  "[5] of store on 1: 0:5 1:6",
  "[6] of overwritten on 1: 0:7 1:8",
  "[7] of mixed on 2: 0:9 1:10",
  "[4] of source on 0: 0:11 1:12",
  "[0] of shared on 2: 0:13 1:13",
  "[2] of late on 1: 0:14 1:15",
  "[1] of third on 1: 0:16 1:17",
  '[8] of window "w" on 2: 0:18 1:18',
].sort();

const ORDERED = `const a = world.allocate("i32", 12, { name: "a" }), flag = world.allocate("i32", 1);
  const event = world.event(), lock = world.lock(), channel = world.channel(), win = world.allocateWindow(8);
  /** Image 0 writes on image 2, and image 1 overwrites that once \`signal\` has met \`wait\`. */
  const handOver = (signal, wait) => {
    if (image === 0) { a.on(2).put(1); signal(); }
    if (image === 1) { wait(); a.on(2).put(2); }
    world.sync();
  };
  handOver(() => world.sync(1), () => world.sync(0));
  handOver(() => event.post(1), () => event.wait());
  handOver(() => flag.on(1).put(0, { notify: event }), () => event.wait());
  handOver(() => channel.send(1, null), () => channel.receive());
  handOver(() => flag.on(2).atomic(0).store(1), () => { while (flag.on(2).atomic(0).load() !== 1); });
  handOver(() => win.post([1]), () => win.start([0]));
  if (image === 1) win.complete(); else if (image === 0) win.wait();
  lock.acquire(0); a.on(0).set(0, a.on(0).at(0) + 1); lock.release(0);
  world.critical(() => a.on(0).set(1, a.on(0).at(1) + 1));
  win.lock(1); win.on(1, "i32", 0, 1).put(image); win.unlock(1);
  world.sync();
  a.on(0).section([image, 12, 3]).put(image);
  world.sync();
  a.on(1).accumulate("sum", 1); a.on(1).atomic(3).add(1); a.on(2).get();
  world.sync();
  a.local.fill(image + 5); world.sum(a); a.on((image + 1) % 3).get(); world.sync();
  a.on((image + 1) % 3).put(image); world.max(a.section([0, 12, 2])); a.on((image + 2) % 3).get(); world.sync();
  win.fence(); win.local[image] = 1; win.on((image + 1) % 3, "u8", 4 + image, 1).put(2); win.fence();
  win.on((image + 1) % 3, "u8", 0, 8).get(); win.fence();
  const pair = world.split(image >> 1);
  if (image === 0) a.on(2).put(3); pair.sync(); if (image === 1) a.on(2).get();
  world.sync();
  if (image === 0) { a.local[0] = 99; coarray.stop(); }
  while (world.status(0) === "running");
  console.log(a.on(0).at(0));`;

describe.each(["-n 3", "-n 3 --procs 3"])("--check, with %s", (placement) => {
  test.each([0, 1])("names each race and both its lines, when image %i comes late", async (slow) => {
    const { code, stderr } = await run(`${placement} --check`, RACY(slow));
    expect(racesIn(stderr)).toEqual(RACES);
    expect(code).toBe(1);
  });

  test("an in-place collective writes, and an accumulate orders no put to another image", async () => {
    const source = `const make = (name) => world.allocate("f64", 8, { name });
  { const a = make("collective"), team = world.split(image >> 1); if (image < 2) team.sum(a);
    if (image === 2) a.on(0).at(1); }
  { const a = make("unflushed"), flag = make("flag"); if (image === 0) { a.on(2).set(0, 1); flag.on(1).section([0, 1]).accumulate("sum", 1); }
    if (image === 1) { while (flag.atomic(0).load() < 1); a.on(2).at(0); } }
  world.sync();`;
    const { stderr } = await run(`${placement} --check`, source);
    expect(racesIn(stderr)).toEqual(["[0] of unflushed on 2: 0:4 1:5", "[1] of collective on 0: 0:2 2:3"]);
  });

  test("accepts accesses that are ordered, disjoint or atomic", async () => {
    expect(await run(`${placement} --check`, ORDERED)).toEqual({ code: 0, stdout: "99\n99\n", stderr: "" });
  });
});

test("a job that ends with an error still reports its races, and keeps its exit code", async () => {
  const { code, stderr } = await run(
    "-n 2 --check",
    `const a = world.allocate("i32", 1, { name: "a" });
    a.on(0).set(0, 1); world.sync(); coarray.errorStop(7);`,
  );
  expect([code, racesIn(stderr)]).toEqual([7, ["[0] of a on 0: 0:2 1:2"]]);
});

test("says so when a lost process leaves the rest of the job unchecked", async () => {
  const { stderr } = await run(
    "-n 2 --procs 2 --check",
    `world.sync();
    if (image === 1) process.kill(process.pid, "SIGKILL");
    try { world.sync(); } catch {}`,
  );
  expect(stderr).toContain("the check for races stopped early: process 1 was lost");
});

test("a strided put is one short record, and polling a count takes linear time", async () => {
  const source = `const a = world.allocate("f64", 16e6), event = world.event();
    if (image === 0) a.on(1).section([0, 16e6, 2]).put(1);
    if (image === 0) for (let k = 0; k < 20_000; k++) event.post(1);
    world.sync();
    while (event.count > 0) event.wait();
    console.log(a.local[2]);`;
  const { stdout, ...rest } = await run("-n 2 --procs 2 --check", source);
  expect([stdout.split("\n").sort(), rest]).toEqual([["", "0", "1"], { code: 0, stderr: "" }]);
});
