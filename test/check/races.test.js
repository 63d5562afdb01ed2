import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, folderWith, ROOT, run } from "../job/support.js";

/** The reports in `text`, each as "element, then image:line of both sides". */
function racesIn(text) {
  const report = /data race: element (.+?) on image (\d+).*\n {2}image (\d+) .*:(\d+)\n {2}image (\d+) .*:(\d+)/g;
  return [...text.matchAll(report)]
    .map(([, element, owner, a, lineA, b, lineB]) => `${element} on ${owner}: ${a}:${lineA} ${b}:${lineB}`)
    .sort();
}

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

describe("the examples", () => {
  const source = (name) => readFileSync(join(ROOT, `examples/${name}.ts`), "utf8");
  const check = (text, args) =>
    cli(["run", "-n", 3, "--check", "main.ts", ...args], { cwd: folderWith({ "main.ts": text }) }).done;

  test.each([
    ["heat", [48, 20], /^const after = .*\n.*$/m],
    ["transpose", [30], /^world\.sync\(\);$/m],
    ["wavefront", [30], /^ *if \(me > 0\) arrived\.wait\(\);$/m],
    ["hash-table", [], /^ *lock\.(acquire|release)\(owner\);$/gm],
  ])("%s is clean as it is, and reported without its synchronisation", async (name, args, sync) => {
    expect(await check(source(name), args)).toMatchObject({ code: 0, stderr: "" });
    // The wavefront's last image could find its corner wrong, and end the job, before any other has put anything.
    const broken = source(name)
      .replace(sync, "")
      .replace(/^if \(me === images - 1\)/m, "world.sync(); $&");
    const { code, stderr } = await check(broken, args);
    expect(racesIn(stderr)).not.toEqual([]);
    expect(code).not.toBe(0);
  });

  test.each([
    ["histogram", []],
    ["matmul", [12]],
    ["ragged", []],
  ])("%s is clean", async (name, args) => {
    expect(await check(source(name), args)).toMatchObject({ code: 0, stderr: "" });
  });
});
