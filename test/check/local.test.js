import { describe, expect, test } from "vitest";
import { launch } from "../../dist/index.js";
import { overSockets } from "../abi/support.js";
import { cli, folderWith, job, PRELUDE, program, run } from "../job/support.js";
import { racesIn } from "./support.js";

/** Each touches element 5 of `v`, and is a store if marked so. */
const TOUCHES = [
  ["v[5]"],
  ["v.subarray(4)[1]"],
  ["({ inner: { v } }).inner?.v[5]"],
  ["new Uint8Array(v.buffer, v.byteOffset)[43]"],
  ["new DataView(v.buffer, v.byteOffset).getFloat64(40)"],
  ["v.at(-3)"],
  ["v.slice(5, 6)"],
  ["v.reduce((x, y) => x + y)"],
  ["[...v]"],
  ["Array.from(v)"],
  ["new Float64Array(v)"],
  ["new Float64Array(8).set(v)"],
  ["for (const x of v) void x"],
  ["const [, , , , , x] = v"],
  ["for (const x of size > 1 ? v : []) void x"],
  ["[...(function* () { yield* v; })()]"],
  ["(([, , , , , x]) => x)(v ?? [])"],
  ["v.indexOf(9, 5)"],
  ["v.findLast((x, k) => k === 5)"],
  ["coarray.fold('sum', (x) => x, a)"],
  ["b.on(0).put(v)"],
  ["v[5] = 0", true],
  ["v[5]++", true],
  ["v[5] += 2", true],
  ["[v[5]] = [1]", true],
  ["v.fill(1, 5, 6)", true],
  ["v.set([1], 5)", true],
  ["v.copyWithin(5, 0, 1)", true],
  ["v.sort()", true],
  ["a.assign((x) => x + 1, b)", true],
  ["b.on(0).get(v)", true],
];

/** A report has room for ten races. */
const BATCHES = [0, 9, 18, 27].map((first) => TOUCHES.slice(first, first + 9));

const lineOf = (touch, k, other, between) =>
  `{ const a = world.allocate("f64", 8, { name: "a${k}" }), b = world.allocate("f64", 8), v = a.local;` +
  ` if (image === 0) a.on(1).${other}; ${between} if (image === 1) { ${touch}; } }`;

describe.each(BATCHES.map((batch) => [batch[0][0], batch]))("accesses through local, from %s on", (_, batch) => {
  const source = (other, between = "") =>
    batch.map(([touch, stores], k) => lineOf(touch, k, other(stores), between)).join("\n");
  const rival = (stores) => (stores ? "at(5)" : "set(5, 1)");

  test("race with another image's, each at its line", async () => {
    const { code, stderr } = await run("-n 2 --check", source(rival));
    expect(racesIn(stderr)).toEqual(batch.map((_, k) => `[5] of a${k} on 1: 0:${k + 1} 1:${k + 1}`));
    expect(code).toBe(1);
  });

  test("do not after a sync, and nor do two loads", async () => {
    const loads = source((stores) => (stores ? "length" : "at(5)"));
    expect(await run("-n 2 --check", `${source(rival, "world.sync();")}\n${loads}`)).toMatchObject({
      code: 0,
      stderr: "",
    });
  });
});

test("the private copy of a separate window needs a publish after a store, and a refresh before a load", async () => {
  const remote = (call) => `if (image === 0) { w.lock(1); w.on(1, "i32", 4, 1).${call}; w.unlock(1); }`;
  const [put, get, sync] = [remote("put([0])"), remote("get()"), "world.sync();"];
  const [load, store, both] = ["void v[1];", "v[1] = 2;", "w.sync();"].map((it) => `if (image === 1) ${it}`);
  const racy = [
    [put, sync, load],
    [put, sync, store],
    [store, sync, get],
    [store, sync, both, get],
    [put, both, sync, load],
    [store, get],
  ];
  const ordered = [
    [put, sync, both, load, store],
    [store, both, sync, get],
    [get, sync, store],
    [load, sync, put],
    [load, get],
    [put, "if (image === 1) v[0] = v[2];"],
    ["w.fence();", store, "w.fence();", 'if (image === 0) w.on(1, "i32", 4, 1).put([0]);', "w.fence();", load],
  ];
  const lines = [...racy, ...ordered].map(
    (steps, k) =>
      `{ const v = new Int32Array(8).subarray(2), w = world.createWindow(v, { name: "w${k}", dispUnit: 1 });` +
      ` ${steps.join(" ")} w.free(); }`,
  );
  const { stderr } = await run("-n 2 --check", lines.join("\n"));
  expect(racesIn(stderr)).toEqual(racy.map((_, k) => `[4] of window "w${k}" on 1: 0:${k + 1} 1:${k + 1}`));
  expect(stderr).toContain("with no synchronisation of its private and public copies between");
});

test("a view is followed into other modules of every kind", async () => {
  const cwd = folderWith({
    "main.ts": `${PRELUDE} import { one } from "./one.ts"; import { two } from "./two.mjs"; import three from "./three.cjs";
      const a = world.allocate("i32", 3, { name: "a" });
      if (image === 0) a.on(1).put(1); else one(a.local), two(a.local), three(a.local);`,
    "one.ts": "type View = Int32Array;\n\nexport const one = (v: View) => v[0];",
    "two.mjs": "export const two = (v) => v[1];",
    "three.cjs": "// Plain.\nmodule.exports = (v) => v[2];",
  });
  const { stderr } = await cli(["run", "-n", 2, "--check", "main.ts"], { cwd }).done;
  expect(stderr.match(/(?<= load {2}.*)\b\w+\.\w+:\d+$/gm).sort()).toEqual(["one.ts:3", "three.cjs:2", "two.mjs:1"]);
});

test("an instrumented program means the same, and its errors keep their places", async () => {
  const source = `const log = [], note = (x) => (log.push(x), x), none = null, o = { list: [[1, 2], [3]], f: [function () { return this.length; }] };
    note(o).list[note(0)][note(1)] += note(5)
    o.list[1][0]++
    note(none?.list[0].map(String)); note(o?.list
      .map((x) => x.join("+"))); note(o.missing?.[0][1]); note(o.f[0]()); note(o.list.slice((0), (1),)); note((o.list).slice());
    class A { #p = [7]; static K = [Map]; get() { return this.#p[0]; } }
    class B extends A { get() { return super["get"]() + [1][await_]; } } const await_ = 0;
    note(new B().get()); note(new A.K[0]().size); note(o.list[await 1][0]); note(delete o.list[1]);
    [o.list[0][0], o.list[0][1] = 4] = [o.list[0][1]]; for (o.list[2] of "ab") note(o.list[2]);
    o.list[3] ??= [1, , 3].map(/* ( */ (x) => x); note(Math.max(...o.list[0])); note(\`\${o.list[0]}\`);
    try { o.list[0][0].x[1].y; } catch (error) { note(error.name + /:\\d+(?=:\\d+)/.exec(error.stack)); }
    for (const f of [() => o?.b[0], () => o?.b.map(String), () => none?.b[0][1].c[2], () => o?.list[9][0], () => o?.list[0]?.x[1],
      () => o.f[1]?.()[0], () => o?.f[0]()[0], () => o?.[none?.a[0] ?? "b"][0], (v) => v[0] = 1]) {
      try { note(f([])); } catch (error) { note(error.message); }
      note(String(f));
    }
    const view = world.allocate("i32", 3, { fill: 2 }).local;
    console.log(view.entries(), [...view.entries()], view.reduceRight((x, y, k) => x + y * k), view.includes(2, -1));
    console.log(JSON.stringify([log, o]));`;
  const [plain, checked] = await Promise.all(["-n 1", "-n 1 --check"].map((flags) => run(flags, source)));
  expect(plain.stdout).toContain("TypeError:11");
  expect(checked).toEqual(plain);
});

test("a search or a loop that stops short of an element does not race with it", async () => {
  const stops = [
    "v.findIndex((x) => x === 4)",
    "v.indexOf(0, 6)",
    "v.includes(4)",
    "v.lastIndexOf(9, 4)",
    "v.at(-9)",
    "v.some((x) => x)",
    "for (const [k] of v.entries()) if (k === 4) break",
    "const [x, y] = v",
    "v.forEach((x, k) => k === 4 && world.sync())",
  ];
  const lines = stops.map((stop, k) => lineOf(`v[4] = 4; ${stop}`, k, "set(5, 1)", ""));
  expect(await run("-n 2 --check", `${lines.join("\n")} if (image === 0) world.sync();`)).toMatchObject({
    code: 0,
    stderr: "",
  });
});

test("a view of an array that has been freed is reported, whatever has its memory now", async () => {
  const source = `const old = world.allocate("f64", 4, { name: "old" }), v = old.local, part = v.subarray(1); old.free();
    const fresh = world.allocate("f64", 4); fresh.local[0] = 1;
    v[0] = -1;
    part[0];
    [...v];
    v.fill(0);
    fresh.put(v);`;
  const { code, stderr } = await run("-n 1 --check", source);
  const lines = [...stderr.matchAll(/use after free: a view of old, which has been freed\n.*:(\d+)/g)].map(
    ([, line]) => +line,
  );
  expect([code, lines]).toEqual([1, [3, 4, 5, 6, 7]]);
});

test("a started get has its result until it is complete", async () => {
  const source = `const a = world.allocate("i32", 2, { name: "a" }), b = world.allocate("i32", 2, { name: "b" });
    if (image === 0) { const pending = a.on(1).startGet(b.local);
      b.local[1]; pending.wait(); b.local[0] = 1;
      a.on(1).startGet(b.local); }
    world.sync(); a.local[0] = b.local[0];`;
  const { stderr } = await run("-n 2 --check", source);
  expect(racesIn(stderr)).toEqual(["[1] of b on 0: 0:2 0:3"]);
  expect(stderr).toContain("before the transfer is complete");
});

describe.each([1, overSockets(3)])("a started get into the program's own array, in %s processes", (processes) => {
  const START = `const a = world.allocate("f64", 8), b = world.allocate("f64", 4);`;
  /** Case `k` is on line `k + 2`. */
  const check = (cases) => {
    const lines = cases.map((it) => `if (image === 0) { const v = new Float64Array(8); ${it}; } world.sync();`);
    return run(`-n 3 --procs ${processes} --check`, [START, ...lines].join("\n"));
  };
  const meanwhile = (touch) => `const get = a.on(1).startGet(v); ${touch}; get.wait()`;

  test("races with each use before it is complete", async () => {
    const { stderr } = await check([
      meanwhile("v[5]"),
      meanwhile("v[5] = 1"),
      meanwhile("v.subarray(5)[0]"),
      meanwhile("v.fill(0, 5)"),
      meanwhile("b.on(2).put(v.subarray(4))"),
      meanwhile("b.on(2).startGet(v.subarray(0, 4)).wait()"),
      "const get = b.on(1).startGather([3, 0], v.subarray(4, 6)); for (let k = 0; k < 8; k++) v[k]; get.wait()",
      // The expression has met the array before, and the get from the other image has ended.
      "const at = (k) => v[k], gets = [1, 2].map((p) => (at(p), b.on(p).startGet(v.subarray(4 * p - 4, 4 * p)))); " +
        "gets[0].wait(); at(3); at(6); gets[1].wait()",
      "const gets = [0, 4].map((k) => b.on(1).startGet(v.subarray(k, k + 4))); gets[0].wait(); v[3]; v[5]; gets[1].wait()",
    ]);
    const subscripts = [5, 5, 5, 5, 4, 0, 0, 2, 1];
    expect(racesIn(stderr).sort()).toEqual(
      subscripts.map((at, k) => `[${at}] of into on 0: 0:${k + 2} 0:${k + 2}`).sort(),
    );
  });

  test("leaves alone the rest of its buffer, and all once it is complete", async () => {
    const { code, stderr } = await check([
      "for (let k = 0; k < 3; k++) { v[k] = k; a.on(1).startGet(v).wait(); v[k]++; }",
      "const get = a.on(1).startGet(v); while (!get.test()); v.fill(1)",
      "const get = b.on(1).startGet(v.subarray(0, 4)); v.fill(1, 4); v[8] = v[4]; get.wait()",
      "for (const get of [1, 2].map((p) => b.on(p).startGet(v.subarray(4 * p - 4, 4 * p)))) get.wait(); [...v]",
      "[0, 4].map((k) => b.on(1).startGet(v.subarray(k, k + 4)))[1].wait(); [...v]",
      "a.on(1).startGet().wait().fill(1)",
      "a.on(1).startGet((globalThis.kept = v))",
      "kept.fill(1)",
      // The cases below leave image 0's block, so that all images take part.
      "} const win = world.allocateWindow(64); if (image === 1) win.post([0]), win.wait(); if (image === 0) { " +
        "const v = new Float64Array(8); win.start([1]); win.on(1, 'f64', 0, 8).startGet(v); win.complete(); v.fill(1)",
      "} const d = world.distribute('f64', 8), v = new Float64Array(8); { d.get(v); v.fill(1); d.get(v)",
    ]);
    expect([code, stderr]).toEqual([0, ""]);
  });
});

test("an index outside local is reported once", async () => {
  const source = `const v = world.allocate("f64", 4, { name: "u" }).local;
    for (let k = 0; k < 9; k++) v[k] = 1;
    v[-1];`;
  const { code, stderr } = await run("-n 2 --check", source);
  expect(stderr.match(/index out of range.*\n.*/g)).toEqual([
    expect.stringMatching(/\[4\] in a view of u that has 4 elements\n {2}image \d +store +main.ts:2/),
    expect.stringMatching(/\[-1\] .*\n.* load +main.ts:3/),
  ]);
  expect(code).toBe(1);
});

test("Atomics on local wait for a flag", async () => {
  const source = `const a = world.allocate("i32", 2);
    if (image === 0) { a.on(1).set(1, 7); a.on(1).atomic(0).store(1); }
    else { while (Atomics.load(a.local, 0) === 0); console.log(a.local[1]); }`;
  expect(await run("-n 2 --check", source)).toEqual({ code: 0, stdout: "7\n", stderr: "" });
});

test("a clean run names what it could not see", async () => {
  const cwd = folderWith({
    "main.ts": `${PRELUDE} import fill from "@some/filler"; import "./other.cjs"; fill(eval("1"));`,
    "other.cjs": 'require("node:os"); require("plain");',
    "node_modules/@some/filler/index.js": "module.exports = () => require('inner');",
    "node_modules/plain/index.js": "",
    "node_modules/inner/index.js": "",
  });
  expect(await cli(["run", "-n", 2, "--check", "main.ts"], { cwd }).done).toMatchObject({
    code: 0,
    stderr:
      "no race found, but the check cannot see loads and stores in: code from eval, the package @some/filler, the package plain\n",
  });
});

const RACE = 'const a = world.allocate("i32", 1, { name: "a" }); if (image === 0) a.on(1).set(0, 1);';

test.each(["while (a.local[0] < 2);", "a.local[0]; setInterval(() => 0, 1000);"])(
  "a race is printed while the job runs: %s",
  async (rest) => {
    const running = job("-n 2 --check", `${RACE}\n${rest}`);
    await running.seen(/data race.*\n.*\n.*\n/);
    expect(racesIn(running.stderr)).toEqual(["[0] of a on 1: 0:1 1:2"]);
  },
);

test("an aborted call leaves no signal behind that would make later calls seem to race", async () => {
  const cwd = program(`const win = world.allocateWindow(8), other = 1 - image;
    await coarray.serve((fails) => {
      win.post([other]); win.start([other]);
      win.on(other, "u8", 0, 1).put([7]);
      if (fails && image === 1) throw new Error("bad request");
      win.complete(); win.wait();
      return win.local[0];
    });`);
  const lines = [];
  const served = await launch(`${cwd}/main.ts`, { images: 2, check: true, onOutput: (_, line) => lines.push(line) });
  for (let round = 0; round < 5; round++) {
    await expect(served.call(true)).rejects.toThrow("bad request");
    expect(await served.call(false)).toEqual([7, 7]);
  }
  expect([(await served.close()).exitCode, lines]).toEqual([0, []]);
});

test("launch gives the whole report as its error, and prints it once", async () => {
  const lines = [];
  const options = { images: 2, check: true, onOutput: (_, line) => lines.push(line) };
  const { exitCode, error } = await (await launch(`${program(`${RACE} a.local[0];`)}/main.ts`, options)).done;
  expect([exitCode, racesIn(error).length, racesIn(lines.join("\n")).length]).toEqual([1, 1, 1]);
});
