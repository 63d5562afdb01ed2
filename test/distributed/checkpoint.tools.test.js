// `save`, `load` and `--grace`. numpy.tools.test.js checks the format.

import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { cli, folderWith, PRELUDE, program, until } from "../job/support.js";

const run = (cwd, flags, ...args) => cli(["run", ...flags.split(" "), "main.ts", ...args], { cwd });

test("what any number of images saved, any number load, however little room the heap has", async () => {
  const cwd = program(`const [verb, type, room] = process.argv.slice(2);
    const shapes = [[0, 3], [1], [3001], [37, 41], [5, 2, 301]];
    const f = (...index) => index.reduce((sum, k) => sum * 31 + k, 1);
    const arrays = shapes.map((shape) => world.distribute(type, shape, { halo: 1, fill: -1 }));
    for (let bytes = 2 ** 20; room && bytes > 512; ) try { coarray.allocateLocal("u8", bytes); } catch { bytes /= 2; }
    arrays.forEach((a, k) => {
      if (verb === "save") return a.generate(f), a.save(k + ".npy", k === 1 ? undefined : { k, text: "é\\n" });
      const note = a.load(k + ".npy"), loaded = a.local.slice();
      a.local.fill(-1);
      a.generate(f);
      console.log(JSON.stringify(note), a.local.every((value, at) => value === loaded[at]));
    });`);
  for (const [saving, loading, ...args] of [
    ["-n 4", "-n 3 --procs 2 --transport websocket"],
    ["-n 3 --procs 3 --transport websocket --heap 1M", "-n 2 --procs 2 --heap 1M", "little"],
  ]) {
    expect(await run(cwd, saving, "save", "i32", ...args).done).toEqual({ code: 0, stdout: "", stderr: "" });
    const { stdout, stderr } = await run(cwd, loading, "load", "f64", ...args).done;
    const lines = [0, 1, 2, 3, 4].map((k) => `${k === 1 ? undefined : JSON.stringify({ k, text: "é\n" })} true`);
    expect(stderr).toBe("");
    expect(stdout.trim().split("\n").sort()).toEqual(lines.flatMap((line) => Array(+loading[3]).fill(line)).sort());
  }
  expect(readdirSync(cwd).filter((name) => !name.endsWith(".npy"))).toEqual(["main.ts"]);
});

test("the first format of checkpoints still loads", async () => {
  const cwd = program(`const a = world.distribute("i16", [2, 3]);
    const note = a.load(process.argv[2]);
    if (image === 0) console.log(a.get().join(), note.step);`);
  const { stdout } = await run(cwd, "-n 2", fileURLToPath(new URL("fixtures/first.npy", import.meta.url))).done;
  expect(stdout).toBe("0,-1,-2,10,9,8 12\n");
});

test("an unfit file gives every image the reason, and changes nothing", async () => {
  const cwd = program(`import * as fs from "node:fs";
    const a = world.distribute("f64", [3, 2], { fill: 1, name: "a" });
    const attempt = (call) => { try { call(); return "accepted"; } catch (error) { return error.message; } };
    const say = (call) => { const all = world.allGather(attempt(call).slice(9)); if (image === 0) console.log([...new Set(all)].join()); };
    const write = (bytes) => { if (image === 0) fs.writeFileSync("bad.npy", bytes); };
    for (const note of [{ step: 10 }, 1234]) {
      a.generate(() => 2);
      a.save("good.npy", note);
      a.generate(() => 1);
      const good = fs.readFileSync("good.npy");
      for (let length = 0; length < good.length; length++) {
        write(good.subarray(0, length));
        // With no note at all, it is a whole file.
        if (length !== 176 && !/truncated/.test(attempt(() => a.load("bad.npy")))) console.log("took", length);
      }
    }
    const edited = (from, to) => () => (write(Buffer.from(fs.readFileSync("good.npy", "latin1").replace(from, to), "latin1")), a.load("bad.npy"));
    [edited("(3, 2)", "(2, 3)"), edited(/<f8([^]*?\\n)\\0/, "<i8$1\\x01"), edited("<f8", "<U2"), edited("NUMPY", "NUMBY"), edited("Y\\x01", "Y\\x04"), edited("shape", "shade")].forEach(say);
    [() => a.load("none.npy"), () => a.load("."), () => a.save("."), () => a.save("no/x.npy"), () => a.save("good.npy", 1n), () => a.save(image + ".npy")].forEach(say);
    console.log(a.local.every((value) => value === 1) && a.load("good.npy"));`);
  const { stdout, stderr } = await run(cwd, "-n 2").done;
  expect(stderr).toBe("");
  expect(stdout.trim().split("\n")).toEqual([
    "load of a: cannot read bad.npy: it has shape [2, 3], and the array [3, 2] (SHAPE_MISMATCH)",
    ...[
      /element \[0, 0\] is 4611686018427387905, which does not fit f64/,
      /it holds elements of type '<U2'/,
      /it is not a .npy file/,
      /it has version 4.0/,
      /no valid 'shape'/,
      /cannot read none.npy: ENOENT/,
      /cannot read .: it is not a regular file/,
      /cannot write .: it is not a regular file/,
      /cannot write no\/x.npy: ENOENT/,
      /the note is not JSON/,
      /image 0 calls save .* 0.npy, but image 1 .*COLLECTIVE_MISMATCH/,
    ].map((pattern) => expect.stringMatching(pattern)),
    "1234",
    "1234",
  ]);
  expect(readdirSync(cwd).sort()).toEqual(["bad.npy", "good.npy", "main.ts"]);
});

test("a kill during a save leaves the earlier file whole, and the next save clears up", async () => {
  const cwd = program(`const a = world.distribute("u8", 2 ** 25);
    const note = process.argv[2] ? a.load("link.npy") : 0;
    if (process.argv[2]) console.log(a.local.every((value) => value === note % 256)), a.save("link.npy");
    else for (let step = 1; ; step++) a.local.fill(step), a.save("u.npy", step);`);
  const partial = () => readdirSync(cwd).find((name) => name.endsWith(".partial"));
  const job = run(cwd, "-n 2");
  await until(() => readdirSync(cwd).includes("u.npy") && partial() && job.child.kill("SIGKILL"));
  await job.done;
  symlinkSync("u.npy", join(cwd, "link.npy"));
  expect(await run(cwd, "-n 1", "check").done).toEqual({ code: 0, stdout: "true\n", stderr: "" });
  expect([partial(), statSync(join(cwd, "u.npy")).size]).toEqual([undefined, 128 + 2 ** 25]);
});

test("an image that fails keeps the earlier file, and the survivors hear of it", async () => {
  const cwd = program(`const a = world.distribute("u8", 3, { fill: 1 });
    a.save("u.npy");
    if (image === 1) coarray.failImage();
    a.local.fill(2);
    try { a.save("u.npy"); } catch (error) { console.log(error.code); }`);
  expect((await run(cwd, "-n 3").done).stdout).toBe("FAILED_IMAGE\nFAILED_IMAGE\n");
  expect([[...readFileSync(join(cwd, "u.npy")).subarray(128)], readdirSync(cwd).length]).toEqual([[1, 1, 1], 2]);
});

const STOPPING = `${PRELUDE}if (image === 1) console.log("pid", process.pid);
  while (!world.stopRequested()) await new Promise((resolve) => setTimeout(resolve, 5));
  console.log("stopping");
  if (process.argv[2]) for (;;);`;

test.each([
  ["-n 2", "the launcher"],
  ["-n 2 --procs 2", "the launcher"],
  ["-n 2 --procs 2", "one process"],
  ["-n 2 --procs 2", "every process"],
])("with --grace, %s hears of SIGTERM to %s, and ends as it likes", async (flags, whom) => {
  const job = run(folderWith({ "main.ts": STOPPING }), `--grace 1m ${flags}`);
  const [, pid] = await job.seen(/pid (\d+)/);
  process.kill(
    { "the launcher": job.child.pid, "one process": +pid, "every process": -job.child.pid }[whom],
    "SIGTERM",
  );
  expect(await job.done).toEqual({ code: 0, stdout: `pid ${pid}\nstopping\nstopping\n`, stderr: "" });
});

test("a job that outlasts its grace is ended", async () => {
  const job = run(folderWith({ "main.ts": STOPPING }), "--grace 500ms -n 2 --procs 2", "stay");
  process.kill(+(await job.seen(/pid (\d+)/))[1], "SIGTERM");
  expect(await job.done).toMatchObject({
    code: 143,
    stderr: expect.stringMatching(/^SIGTERM: the grace of 0.5 s is over/),
  });
});
